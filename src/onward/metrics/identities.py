"""IDF1, IDP and IDR (Ristani et al., 2016): how much is filed under the right identity."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from onward.core.geometry import sizes
from onward.core.tracks import Tracks
from onward.core.types import Array

LEAST_IOU = 0.5
_BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class IdentityScores:
    """From 0 to 1, under the best one-to-one map between true and predicted identities."""

    idf1: float
    idp: float
    idr: float


def track_identity_scores(
    true: ArrayLike, predicted: ArrayLike, weights: ArrayLike = 1
) -> IdentityScores:
    """For tracks that each have both identities. `weights` are their lengths, or 1 for all."""
    counts = np.broadcast_to(np.asarray(weights, float), np.shape(true))
    return _scores(np.asarray(true), np.asarray(predicted), counts, counts.sum(), counts.sum())


def box_identity_scores(recordings: Iterable[tuple[Tracks, Tracks]]) -> IdentityScores:
    """For each recording's true and predicted boxes, both with ids that hold across cameras."""
    true_ids, predicted_ids, true_count, predicted_count = [], [], 0, 0
    for true, predicted in recordings:
        a, b = _coinciding(true, predicted)
        true_ids.append(true.id[a].astype(str))
        predicted_ids.append(predicted.id[b].astype(str))
        true_count, predicted_count = true_count + len(true), predicted_count + len(predicted)
    first, second = np.concatenate(true_ids), np.concatenate(predicted_ids)
    return _scores(first, second, np.ones(len(first)), true_count, predicted_count)


def _scores(
    true: Array, predicted: Array, weights: Array, true_count: float, predicted_count: float
) -> IdentityScores:
    if not len(true):
        return IdentityScores(0.0, 0.0, 0.0)
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in (true, predicted))
    shared = csr_array(coo_array((weights, (rows, columns))))
    # The solver must match every row, so each gets a column of its own that is worth nothing.
    shared.data += 1
    graph = hstack([shared, eye_array(shared.shape[0])], format="csr")
    right = float((graph[min_weight_full_bipartite_matching(graph, maximize=True)] - 1).sum())
    totals = float(true_count), float(predicted_count)
    return IdentityScores(2 * right / sum(totals), right / totals[1], right / totals[0])


def _coinciding(true: Tracks, predicted: Tracks) -> tuple[Array, Array]:
    """The pairs of rows that share a frame and enough of their boxes."""
    order = np.argsort(predicted.frame, kind="stable")
    first, end = (np.searchsorted(predicted.frame[order], true.frame, s) for s in ("left", "right"))
    found = [np.zeros((2, 0), np.int64)]
    for start in range(0, len(true), _BLOCK_ROWS):
        rows = np.arange(start, min(start + _BLOCK_ROWS, len(true)))
        a = np.repeat(rows, (end - first)[rows])
        b = order[first[a] + np.arange(len(a)) - np.searchsorted(a, a)]
        x, y = true.xyxy[a], predicted.xyxy[b]
        common = (np.minimum(x[:, 2:], y[:, 2:]) - np.maximum(x[:, :2], y[:, :2])).clip(0).prod(1)
        union = sizes(x).prod(1) + sizes(y).prod(1) - common
        enough = np.where(union > 0, common >= LEAST_IOU * union, (x == y).all(1))
        found.append(np.stack([a[enough], b[enough]]))
    a, b = np.concatenate(found, axis=1)
    return a, b
