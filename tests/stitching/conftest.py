import numpy as np
import pytest

from onward import Camera, Site, Tracks, stitch
from onward.evaluation.simulated_network import simulate_network


@pytest.fixture(scope="session")
def road():
    return simulate_network(3, 400, 900, dimensions=32, noise=0.5)


@pytest.fixture(scope="session")
def stitched(road):
    return stitch(road.site, embeddings=road.embeddings)


@pytest.fixture(scope="session")
def painted():
    """Fourteen two-coloured boxes that cross camera a and then b, and each track's true object."""
    rng, cameras, truth = np.random.default_rng(0), [], []
    colours = rng.integers(0, 256, (14, 2, 3))
    starts = 1 + np.cumsum(rng.integers(8, 60, 14))
    lanes = rng.integers(3, size=14)
    for name, delay in (("a", 0), ("b", 12)):
        video, rows = np.full((starts[-1] + 26, 60, 100, 3), 90, np.uint8), []
        ids = rng.permutation(14) + 1
        for number, start in enumerate(starts):
            top = 4 + 18 * lanes[number]
            for step in range(8):
                frame, left = start + delay + step, 2 + 12 * step
                video[frame, top : top + 16, left : left + 10] = colours[number].repeat(8, 0)[
                    :, None
                ]
                rows.append((frame, ids[number], left, top, left + 10, top + 16))
        rows = np.array(rows)
        cameras.append(Camera(name, video, Tracks(rows[:, 0], rows[:, 1], rows[:, 2:]), 4))
        truth += np.argsort(ids).tolist()
    return Site(cameras), np.array(truth)
