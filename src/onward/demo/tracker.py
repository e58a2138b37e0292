"""A tracker's output made from true boxes: jittered, with lapses, and with no cross-camera ids."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from onward.core.geometry import sizes
from onward.core.tracks import Tracks
from onward.core.types import Array
from onward.demo.traffic import FPS

# The share of objects that are lost for a second or so in plain view.
LAPSES = 0.15
# An object that is unseen for more frames than this comes back with a new id.
PATIENCE = 3
SHORTEST = 4
JITTER = 0.025


def track(
    seen: Mapping[int, Mapping[int, Array]], labels: Sequence[str], rng: np.random.Generator
) -> tuple[Tracks, list[int]]:
    """Turn `seen[journey][frame] = xyxy` into tracks numbered from 1, and give their journeys."""
    pieces = []
    for journey, sightings in seen.items():
        frames = np.array(list(sightings))
        if rng.random() < LAPSES:
            lost = round(len(frames) * rng.uniform(0.25, 0.6))
            frames = np.r_[frames[:lost], frames[lost + round(FPS * rng.uniform(0.6, 1.4)) :]]
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > PATIENCE + 1) + 1)
        pieces += [(journey, run) for run in runs if len(run) >= SHORTEST]
    pieces.sort(key=lambda piece: piece[1][0])
    rows = [
        (frame, number, journey) for number, (journey, run) in enumerate(pieces, 1) for frame in run
    ]
    frames, ids, journeys = np.array(rows, int).reshape(-1, 3).T
    boxes = np.reshape([seen[journey][frame] for frame, _, journey in rows], (-1, 4))
    noise = gaussian_filter1d(rng.normal(0, JITTER, boxes.shape), 1, axis=0)
    boxes += noise * np.tile(sizes(boxes), 2)
    tracks = Tracks(frames, ids, boxes, np.array(labels)[journeys])
    return tracks, [journey for journey, _ in pieces]
