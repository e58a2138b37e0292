"""How fast tracks and frames load, beside the usual ways. All inputs are generated.

Run: python benchmarks/io_speed.py [tracks|frames]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import polars as pl
from timing import best_seconds

from onward.io.frames import open_frames

ROWS, OBJECTS_IN_VIEW, TRACK_FRAMES = 5_000_000, 50, 200
FRAMES, SIZE = 600, (1280, 720)

LOADERS = {
    "Onward, sorted and validated": ("from onward import read_tracks", "read_tracks(path)"),
    "numpy.loadtxt, parsing only": ("import numpy", "numpy.loadtxt(path, delimiter=',')"),
    "motmetrics.io.loadtxt": ("import motmetrics", "motmetrics.io.loadtxt(path)"),
}
# Each loader gets a process of its own, so that its peak memory can be read (on Linux).
MEASURE = """
import re, sys, time
{0}
path, started = sys.argv[1], time.perf_counter()
{1}
seconds = time.perf_counter() - started
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_tracks(path):
    rng = np.random.default_rng(0)
    frame, seat = np.divmod(np.arange(ROWS), OBJECTS_IN_VIEW)
    track = (frame + 4 * seat) // TRACK_FRAMES * OBJECTS_IN_VIEW + seat
    limits = {"left": 1900, "top": 1000, "width": 90, "height": 200, "score": 1}
    values = {name: rng.uniform(0, limit, ROWS) for name, limit in limits.items()}
    table = pl.DataFrame({"frame": frame + 1, "id": track} | values).with_columns(x=-1, y=-1, z=-1)
    table.write_csv(path, include_header=False, float_precision=2)


def tracks(folder):
    write_tracks(path := folder / "tracks.txt")
    print(f"{ROWS:,} MOT rows, {path.stat().st_size / 1e6:.0f} MB")
    for name, code in LOADERS.items():
        command = [sys.executable, "-c", MEASURE.format(*code), path]
        try:
            output = subprocess.run(command, capture_output=True, check=True, timeout=30).stdout
        except subprocess.TimeoutExpired:
            print(f"  {name:30} over 30 s")
        else:
            seconds, kilobytes = map(float, output.split())
            print(f"  {name:30} {seconds:5.2f} s {kilobytes * 1024 / 1e6:6.0f} MB at its peak")


def write_footage(video, images):
    """A textured street with moving blocks, as H.264 with a keyframe every 2 s, and as JPEGs."""
    rng = np.random.default_rng(0)
    scene = cv2.resize(rng.integers(0, 256, (90, 160, 3), np.uint8), SIZE)
    starts, speeds = rng.uniform(0, 700, (40, 2)), rng.uniform(-5, 5, (40, 2))
    images.mkdir()
    with av.open(str(video), "w") as container:
        stream = container.add_stream("h264", 25, {"g": "50", "preset": "superfast"})
        stream.width, stream.height = SIZE
        for number in range(FRAMES):
            image = scene.copy()
            for x, y in ((starts + number * speeds) % (1200, 640)).astype(int):
                image[y : y + 80, x : x + 40] = scene[:80, :40]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            if number < 200:
                cv2.imwrite(str(images / f"{number}.jpg"), image)
        container.mux(stream.encode())


def opencv_in_order(video, wanted):
    capture = cv2.VideoCapture(str(video))
    for number in range(wanted[-1] + 1):
        capture.grab()
        if number in wanted:
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)


def opencv_seeking(video, wanted):
    capture = cv2.VideoCapture(str(video))
    for number in wanted:
        capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        yield cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB)


def seconds(read, *arguments):
    return best_seconds(lambda: sum(1 for _ in read(*arguments)), 2)


def frames(folder):
    write_footage(video := folder / "video.mp4", images := folder / "images")
    print(f"{FRAMES} frames of {SIZE[0]}×{SIZE[1]} H.264, as RGB")
    for step in (1, 10, 130):
        wanted = range(step // 2, FRAMES, step)
        ours = seconds(open_frames(video).read, wanted)
        peers = [opencv_in_order, opencv_seeking][: 1 + (step > 10)]
        theirs = min(seconds(peer, video, wanted) for peer in peers)
        print(f"  1 in {step:<3}  Onward {ours:.2f} s, OpenCV {theirs:.2f} s: {theirs / ours:.1f}×")
    ours = seconds(open_frames(images).read, range(200))
    theirs = seconds(lambda: (cv2.imread(str(f), cv2.IMREAD_COLOR_RGB) for f in images.iterdir()))
    print(f"  200 JPEGs Onward {ours:.2f} s, OpenCV {theirs:.2f} s: {theirs / ours:.1f}×")


if __name__ == "__main__":
    for part in (tracks, frames):
        if sys.argv[1:] in ([], [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
