"""Size and speed of the report for a simulated road of 50 cameras, in Python and in Chromium.

python benchmarks/report.py [--tracks 33000] [--keep report.html]

The road has no video, so each end of each track is given a blotchy 64×128 crop.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from onward import stitch, write_report
from onward.evaluation.simulated_network import simulate_network
from onward.io.crop_lists import Crop
from onward.stitching.sightings import ENTRY, EXIT

# Milliseconds from a change of one field until the new list is laid out.
SEARCH = """([name, value]) => {
  const field = document.getElementById("search").elements[name], started = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;
  return performance.now() - started;
}"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tracks", type=int, default=33_000)
parser.add_argument("--keep", type=Path)
args = parser.parse_args()

road = simulate_network(50, args.tracks, 36_000)
started = time.process_time()
result = stitch(road.site, embeddings=road.embeddings)
print(f"{result}: stitched in {time.process_time() - started:.1f} CPU s, with features known")

album, tracks = result.source.album, len(result.identities)
blotches = np.random.default_rng(0).integers(0, 256, (500, 12, 6, 3), np.uint8)
started = time.process_time()
for row, colours in enumerate(blotches):
    album.keep((row, (ENTRY,), [Crop(cv2.resize(colours, (64, 128)))]), tracks)
each_ms = 1000 * (time.process_time() - started) / len(blotches)
files = list(album.pictures.values())
album.pictures = {(k, end): files[(k + end) % 500] for k in range(tracks) for end in (ENTRY, EXIT)}
print(f"keeping a crop: {each_ms:.2f} ms and {np.mean([len(file) for file in files]):.0f} bytes")

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    path = (args.keep or Path(folder, "report.html")).resolve()
    for pictures in (False, True):
        started = time.process_time()
        write_report(result, path, pictures=pictures)
        written = time.process_time() - started
        page = browser.new_page()
        page.goto(path.as_uri())
        opened = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
        changes = [("order", "weakest"), ("from", "9000"), ("camera", "c7"), ("track", "5000")]
        slowest = max(page.evaluate(SEARCH, change) for change in changes)
        print(
            f"pictures={pictures}: {path.stat().st_size / 1e6:.1f} MB, written in {written:.1f} "
            f"CPU s, opened in {opened / 1000:.1f} s, slowest search {slowest:.0f} ms"
        )
        page.close()
