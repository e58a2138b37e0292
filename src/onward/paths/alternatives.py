"""A few really different paths that stand for many weighted walks."""

import numpy as np
from scipy.spatial.distance import cdist

from onward.core.types import Array
from onward.paths.routes import smoothed
from onward.paths.walk import Walks

CHECKPOINTS = 10
CANDIDATES = 160
OVERSHOOT_WEIGHT = 0.1  # going on past where the object stopped matters less than a wrong way
LEAST_APART_STEPS = 0.6
SHORTEST_STEPS = 6  # errors are relative to a walk's length, but to no less than this


def alternatives(
    walks: Walks, weights: Array, step_px: float, count: int
) -> tuple[list[Array], Array]:
    """Up to `count` paths, and the chance of each being the nearest to the real one.

    The first has the least expected error; each next one cuts the nearest's error the most.
    """
    errors = _errors(walks, slice(CANDIDATES))
    stakes = weights / np.maximum(walks.lengths, SHORTEST_STEPS)
    chosen = [int((errors @ stakes).argmin())]
    distinct = np.ones(len(errors), bool)
    while len(chosen) < count:
        distinct &= errors[:, chosen[-1]] > LEAST_APART_STEPS * step_px
        if not distinct.any():
            break
        remaining = np.minimum(errors, errors[chosen].min(0)) @ stakes
        chosen.append(int(np.where(distinct, remaining, np.inf).argmin()))
    nearest = errors[chosen].argmin(0)
    shares = np.bincount(nearest, weights, len(chosen))
    paths = []
    for rank, walk in enumerate(chosen):
        # The first path answers for every walk, and the others for their own.
        members = stakes * (nearest == rank) if rank else stakes
        paths.append(_central(walks, members / (errors[walk] + step_px), errors[walk], step_px))
    order = [0, *sorted(range(1, len(chosen)), key=lambda rank: -shares[rank])]
    return [paths[rank] for rank in order], shares[order] / shares.sum()


def _errors(walks: Walks, candidates: slice) -> Array:
    """(candidates, walks): how far a candidate runs from a walk, on average along it."""
    spread = np.linspace(0, 1, CHECKPOINTS + 1) ** 1.5 * (walks.points.shape[1] - 1)
    at = np.unique(np.ceil(spread).astype(int))
    gaps = np.diff(at)[:, None]
    under_way = np.clip((walks.lengths - 1 - at[:-1, None]) / gaps, 0, 1)
    weights = gaps * (under_way + OVERSHOOT_WEIGHT * (1 - under_way) * walks.lengths / at[-1])
    total = sum(
        cdist(walks.points[candidates, step], walks.points[:, step]) * weight
        for step, weight in zip(at[1:], weights, strict=True)
    )
    return total / weights.sum(0)


def _central(walks: Walks, weights: Array, distances: Array, step_px: float) -> Array:
    """The smooth middle of the nearer half of the walks, for as long as many are under way."""
    order = np.argsort(distances, kind="stable")
    before = np.cumsum(weights[order]) - weights[order]
    members = order[(before <= 0.8 * weights.sum()) & (weights[order] > 0)]
    under_way = weights[members, None] * (
        np.arange(walks.points.shape[1]) < walks.lengths[members, None]
    )
    length = (under_way.sum(0) >= 0.25 * weights[members].sum()).sum()
    # Averaging strides, not positions, keeps the path from jumping as walks end.
    strides = np.diff(walks.points[members, :length], axis=1)
    mean = (
        np.einsum("nt,ntd->td", under_way[:, 1:length], strides)
        / under_way[:, 1:length].sum(0)[:, None]
    )
    return smoothed(walks.points[0, 0] + np.r_[np.zeros((1, 2)), np.cumsum(mean, axis=0)], 1.0)
