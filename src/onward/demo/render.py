"""Film the synthetic site, and write the files that a user would have, and the truth."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.types import Array, FilePath
from onward.demo.ground import ground
from onward.demo.painter import Painter
from onward.demo.plan import VIEWS
from onward.demo.scenery import scenery
from onward.demo.tracker import track
from onward.demo.traffic import FPS, Journey, simulate
from onward.io.output import write_table
from onward.io.video_writer import video_writer
from onward.io.writers import write_mot, write_site

SECONDS = 120.0
SHORTEST_S, LONGEST_S = 5, 3600
# The tracker misses an object when less of it than this shows.
LEAST_VISIBLE = 0.3
FILES = ["site.toml", "truth.csv", *(view.name + end for view in VIEWS for end in (".mp4", ".txt"))]
TEMPLATE = """\
A synthetic site from `onward demo`. Copy this file to describe your own.

Write one [[camera]] table for each recording. Paths are relative to this file.
  name    Recordings with the same name share a view; each then needs its `start`.
  video   A video, a folder of frames, or one still of the scene.
  tracks  Your tracker's output, in any format that `onward inspect` reads. These are MOT rows:
          frame (from 1), id, left, top, width, height, 1, class (1 person, 3 car), 1
  fps     Frames a second. Optional where the video or the tracks state it.
  start   When the first frame was taken: seconds, or a date-time. Optional.

Ids need only be unique within a recording. Check a site with `onward inspect site.toml`."""


@dataclass(frozen=True)
class DemoSite:
    """
    Attributes:
        site: The site file, beside each camera's video and tracks.
        truth: A table of `camera,track,identity`, with a row for every track.
    """

    site: Path
    truth: Path


def render_site(folder: FilePath, seconds: float = SECONDS, seed: int = 0) -> DemoSite:
    """Write `seconds` of footage from each of three cameras. Only the traffic varies by seed."""
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise OnwardError(f"the demo lasts {SHORTEST_S} to {LONGEST_S} seconds, not {seconds:g}")
    written = DemoSite(Path(folder, "site.toml"), Path(folder, "truth.csv"))
    rng = np.random.default_rng(seed)
    journeys = simulate(seconds, rng)
    standing = scenery()
    floor = ground(standing)
    cameras, truth = [], []
    for view in VIEWS:
        video, tracks = f"{view.name}.mp4", f"{view.name}.txt"
        seen = _film(Painter(view, floor, standing), journeys, seconds, Path(folder, video))
        found, owners = track(seen, [journey.label for journey in journeys], rng)
        write_mot(Path(folder, tracks), found)
        cameras.append(
            {"name": view.name, "video": video, "tracks": tracks, "fps": FPS, "start": 0}
        )
        truth += [(view.name, number, owner + 1) for number, owner in enumerate(owners, 1)]
    write_table(written.truth, pl.DataFrame(truth, ["camera", "track", "identity"], orient="row"))
    write_site(written.site, cameras, TEMPLATE)
    return written


def _film(
    painter: Painter, journeys: Sequence[Journey], seconds: float, video: Path
) -> dict[int, dict[int, Array]]:
    """Write one camera's video, and give the box of each journey in each frame that shows it."""
    seen: dict[int, dict[int, Array]] = defaultdict(dict)
    cast = painter.cast_list(journeys, round(seconds * FPS))
    with video_writer(video, FPS, crf=24) as write, ThreadPoolExecutor(1) as encoder:
        encoding = encoder.submit(lambda: None)
        for frame, present in enumerate(progress(cast, f"Filming {painter.view.name}")):
            picture = painter.background.copy()
            for number in present:
                drawn = painter.draw(picture, journeys[number], frame)
                if drawn and drawn[1] >= LEAST_VISIBLE:
                    seen[number][frame] = drawn[0]
            # One frame is encoded while the next is drawn.
            encoding.result()
            encoding = encoder.submit(write, picture)
        encoding.result()
    return seen
