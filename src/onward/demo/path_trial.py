"""Paths put to the test: fit on a site's earlier footage, and ask about those who come later."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from onward.core.site import Camera, Site
from onward.core.types import Image
from onward.evaluation.path_samples import PathSample, sample_at, samples_of, with_frames
from onward.evaluation.paths import contestants, score_paths, summarise
from onward.io.frames import open_frames
from onward.paths.predictor import PathPredictor
from onward.paths.query import Prediction

LEAST_TRAVEL_PX = 150
# An example's objects are this far inside the picture.
MARGIN_PX = 15


@dataclass(frozen=True)
class PathScores:
    """Mean modified Hausdorff distances of the first path from the real one, in pixels.

    Attributes:
        onward: From one frame and a box.
        nearest_track: Of a copy of the nearest earlier track.
        straight_line: Of a straight line, which is told the true heading.
    """

    queries: int
    onward: float
    nearest_track: float
    straight_line: float


@dataclass(frozen=True, eq=False)
class Example:
    """One frame, and the answer for each of a few objects in it."""

    image: Image
    samples: list[PathSample]
    predictions: list[Prediction]


def split(site: Site, frame: int) -> tuple[Site, Site]:
    """The rows before a frame, and the tracks that begin at it or later."""
    earlier, later = [], []
    for camera in site:
        tracks = camera.tracks
        earlier.append(replace(camera, tracks=tracks[tracks.frame < frame]))
        later.append(replace(camera, tracks=tracks[~np.isin(tracks.id, earlier[-1].tracks.ids)]))
    return Site(earlier), Site(later)


def score(predictor: PathPredictor, earlier: Site, later: Site) -> PathScores:
    samples = [sample for camera in later for sample in samples_of(camera, LEAST_TRAVEL_PX)]
    methods = contestants({"onward": predictor}, earlier)
    names = "onward", "nearest track", "straight line (true heading)"
    records = summarise(score_paths({name: methods[name] for name in names}, samples))
    errors = {record["method"]: record["total"]["top1"] for record in records}
    return PathScores(len(samples), *(errors[name] for name in names))


def example(predictor: PathPredictor, camera: Camera) -> Example | None:
    """A frame with large objects that have far to go, chosen before any is predicted."""
    limit = np.subtract(open_frames(camera.video).size_wh, MARGIN_PX)
    present = defaultdict(list)
    for track in camera.tracks:
        clear = (track.xyxy[:, :2] > MARGIN_PX).all(1) & (track.xyxy[:, 2:] < limit).all(1)
        for row in np.flatnonzero(clear).tolist():
            if sample := sample_at(camera, track, row, LEAST_TRAVEL_PX):
                present[sample.frame].append(sample)
    if not present:
        return None
    cast = max(map(_cast, present.values()), key=lambda cast: sum(map(_prominence, cast)))
    _, image = next(with_frames(cast))
    answers = [predictor.predict(image, s.box, camera=s.scene, label=s.label) for s in cast]
    return Example(image, cast, answers)


def _prominence(sample: PathSample) -> float:
    return math.dist(sample.truth[0], sample.truth[-1]) * math.sqrt(sample.box[3])


def _cast(present: list[PathSample]) -> list[PathSample]:
    """The most prominent object of each class, cars first."""
    best = {sample.label: sample for sample in sorted(present, key=_prominence)}
    return [best[label] for label in sorted(best)]
