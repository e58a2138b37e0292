"""A simulated road of cameras with known truth: tracks and embeddings, but no pictures."""

from dataclasses import dataclass

import numpy as np

from onward.core.site import Camera, Site
from onward.core.tracks import Tracks
from onward.core.types import Array

SIZE_WH = (320, 180)
BOX_PX = 16
FPS = 2
SPEED = 70.0  # pixels a second


@dataclass(frozen=True, eq=False)
class SimulatedNetwork:
    """A site, with what a re-identification network and the truth say of its tracks.

    Attributes:
        embeddings, identity: A row for each track, in the order that `stitch` takes them.
        travel: (cameras - 1,) the usual seconds from each camera to the next.
    """

    site: Site
    embeddings: Array
    identity: Array
    travel: Array


def simulate_network(
    cameras: int,
    tracks: int,
    seconds: float,
    *,
    onward_share: float = 0.7,
    noise: float = 0.9,
    dimensions: int = 128,
    layout: int = 0,
    seed: int = 0,
) -> SimulatedNetwork:
    """About `tracks` tracks on a two-way road. Objects join and leave it between any two cameras.

    Args:
        seconds: The time within which journeys begin.
        onward_share: Of the objects that leave a camera, those that go on to the next.
        noise: How much two views of one object differ, where 1 is as much as two objects do.
        layout: Seeds the distances and each camera's colour cast, as `seed` does the traffic.
    """
    fixed, rng = np.random.default_rng([layout, 1]), np.random.default_rng(seed)
    travel, casts = fixed.uniform(5, 30, cameras - 1), fixed.normal(size=(cameras, dimensions))
    way, first = rng.choice([-1, 1], tracks), rng.integers(cameras, size=tracks)
    lengths = np.minimum(
        rng.geometric(1 - onward_share, tracks), np.where(way > 0, cameras - first, first + 1)
    )
    lengths = lengths[: np.searchsorted(np.cumsum(lengths), tracks) + 1]
    objects = len(lengths)
    identity = np.repeat(np.arange(objects), lengths)
    count, head = len(identity), np.searchsorted(identity, identity)
    way = way[identity]
    camera = first[identity] + way * (np.arange(count) - head)
    pace = rng.lognormal(0, 0.15, objects)[identity] * rng.lognormal(0, 0.05, count)
    dwell = SIZE_WH[0] / (SPEED * pace)
    leg = dwell + np.r_[travel, 0][camera - (way < 0)] / pace * rng.lognormal(0, 0.08, count)
    before = np.cumsum(leg) - leg
    start = rng.uniform(1, seconds, objects)[identity] + before - before[head]
    lane = SIZE_WH[1] / 2 + way * (
        35 + rng.normal(0, 8, objects)[identity] + rng.normal(0, 4, count)
    )
    # Objects come in a few common looks, and differ from one another within each.
    looks = 0.7 * fixed.normal(size=(12, dimensions))[rng.integers(12, size=objects)]
    looks += 0.7 * rng.normal(size=(objects, dimensions))
    blur = noise * rng.lognormal(0, 0.3, (count, 1))
    embeddings = looks[identity] + casts[camera] / 2 + blur * rng.normal(size=(count, dimensions))

    order, recordings = np.argsort(camera, kind="stable"), []
    still = np.zeros((*SIZE_WH[::-1], 3), np.uint8)
    for number in range(cameras):
        mine = np.flatnonzero(camera == number)
        row = np.repeat(mine, (dwell[mine] * FPS).astype(int))
        frame = np.ceil(start[row] * FPS) + np.arange(len(row)) - np.searchsorted(row, row)
        across = (frame / FPS - start[row]) / dwell[row]
        centre = np.c_[np.where(way[row] > 0, across, 1 - across) * SIZE_WH[0], lane[row]]
        centre += rng.normal(0, 0.5, centre.shape)
        boxes = np.c_[centre - BOX_PX / 2, centre + BOX_PX / 2]
        recordings.append(Camera(f"c{number + 1}", still, Tracks(frame, row, boxes), FPS))
    return SimulatedNetwork(
        Site(recordings), embeddings[order].astype(np.float32), identity[order], travel
    )
