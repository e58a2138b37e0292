"""A few really different paths that stand for many weighted walks."""

import numpy as np
from scipy.spatial.distance import cdist

from onward.core.types import Array
from onward.paths.routes import smoothed
from onward.paths.walk import Walks

CHECKPOINTS = 10
CANDIDATES = 256
OVERSHOOT_WEIGHT = 0.1  # going on past where the object stopped matters less than a wrong way
LEAST_APART_STEPS = 0.6
CENTRAL_SHARE = 0.8
FLATTENING = 0.5  # real objects are less predictable than the walks


def alternatives(
    walks: Walks, weights: Array, step_px: float, count: int
) -> tuple[list[Array], Array]:
    """Up to `count` paths, and the chance of each being the nearest to the real one.

    The first has the least expected error, and the others cut the nearest one's error the most.
    """
    errors = _errors(walks)
    chosen = [int((errors @ weights).argmin())]
    distinct = np.ones(len(errors), bool)
    while len(chosen) < count:
        distinct &= errors[:, chosen[-1]] > LEAST_APART_STEPS * step_px
        if not distinct.any():
            break
        remaining = np.minimum(errors, errors[chosen].min(0)) @ weights
        chosen.append(int(np.where(distinct, remaining, np.inf).argmin()))
    nearest = errors[chosen].argmin(0)
    strides = np.diff(walks.points, axis=1)
    paths = []
    for rank, walk in enumerate(chosen):
        # The first path answers for every walk, and the others for their own.
        members = weights * (nearest == rank) if rank else weights
        pull = _nearer_part(members / (errors[walk] + step_px), errors[walk])
        paths.append(walks.points[0, 0] + _mean_way(strides, walks.lengths, pull))
    shares = np.bincount(nearest, weights, len(chosen)) ** FLATTENING
    order = [0, *sorted(range(1, len(chosen)), key=lambda rank: -shares[rank])]
    return [paths[rank] for rank in order], _falling(shares[order] / shares.sum())


def _errors(walks: Walks) -> Array:
    """(CANDIDATES, walks): how far each of the first walks runs from each walk, on average."""
    spread = np.linspace(0, 1, CHECKPOINTS + 1) ** 1.5 * (walks.points.shape[1] - 1)
    at = np.unique(np.ceil(spread).astype(int))
    gaps = np.diff(at)[:, None]
    under_way = np.clip((walks.lengths - 1 - at[:-1, None]) / gaps, 0, 1)
    weights = gaps * (under_way + OVERSHOOT_WEIGHT * (1 - under_way) * walks.lengths / at[-1])
    total = sum(
        cdist(walks.points[:CANDIDATES, step], walks.points[:, step]) * weight
        for step, weight in zip(at[1:], weights, strict=True)
    )
    return total / weights.sum(0)


def _nearer_part(weights: Array, distances: Array) -> Array:
    """The weights, with those of the farthest walks set to zero."""
    order = np.argsort(distances, kind="stable")
    nearer = np.empty_like(weights)
    nearer[order] = np.cumsum(weights[order]) - weights[order]
    return weights * (nearer <= CENTRAL_SHARE * weights.sum())


def _mean_way(strides: Array, lengths: Array, weights: Array) -> Array:
    """The walks' smooth middle, from (0, 0), for as long as a quarter of them are under way."""
    under_way = np.cumsum(np.bincount(lengths, weights)[::-1])[::-1][2:]
    under_way = under_way[under_way >= 0.25 * weights.sum()]
    # Averaging strides, not positions, keeps the path from jumping as walks end.
    mean = np.tensordot(weights, strides, 1)[: len(under_way)] / under_way[:, None]
    return smoothed(np.concatenate([np.zeros((1, 2)), np.cumsum(mean, axis=0)]))


def _falling(shares: Array) -> Array:
    """The nearest falling sequence, where only the first may be out of order."""
    means = np.cumsum(shares) / np.arange(1, len(shares) + 1)
    return np.where(np.arange(len(shares)) <= means.argmax(), means.max(), shares)
