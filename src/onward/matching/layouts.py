"""Telling kinds of object apart by shape and layout, to choose among several templates."""

import numpy as np

from onward.core.types import Array
from onward.matching.described import Thumbnails
from onward.matching.pixels import scaled

_GRID = (5, 5)
_LEAST_PAIRS = 5  # for a template of their own
_TRIES = 8


def layouts(crops: Thumbnails) -> Array:
    """(N, D) each track's proportions, silhouette and which of its regions share a colour.

    None of that depends on what the colours are, so it shows the kind of object, not which one.
    """
    rows = []
    for first, *_ in crops.tracks:
        [pixels], [mask] = scaled([first], _GRID)
        gaps = np.linalg.norm(pixels[:, None].astype(np.float32) - pixels, axis=2)
        gaps = gaps[np.triu_indices(len(gaps), 1)]
        tallness = np.log(first.shape[0] / first.shape[1])
        rows.append([tallness, *(0.2 * mask), *(gaps / (np.linalg.norm(gaps) + 1))])
    return np.array(rows, np.float32)


def cluster(a: Array, b: Array, count: int, seed: int) -> Array:
    """(2, T, D) centres of up to `count` kinds of pair, by k-means on both sides' layouts."""
    from scipy.cluster.vq import kmeans, vq

    pairs = np.hstack([a, b])
    count = max(1, min(count, len(pairs) // _LEAST_PAIRS))
    centres = kmeans(pairs, count, _TRIES, seed=seed)[0]
    sizes = np.bincount(vq(pairs, centres)[0], minlength=len(centres))
    return np.stack(np.hsplit(centres[sizes >= min(_LEAST_PAIRS, sizes.max())], 2))


def distances(crops: Thumbnails, centres: Array) -> Array:
    """(N, T) squared distances to one side's centres. A pair's template has the least sum."""
    if len(centres) == 1:
        return np.zeros((len(crops), 1), np.float32)
    return ((layouts(crops)[:, None] - centres) ** 2).sum(axis=2)
