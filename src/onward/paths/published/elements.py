"""Discovering mid-level elements: clusters of HOG patches that a linear SVM can tell from the rest
(Singh, Gupta and Efros, 2012).
"""

import numpy as np
from scipy.optimize import minimize

from onward.core.progress import progress
from onward.core.types import Array

ROUNDS = 4
LEAST_MEMBERS, MEMBERS_PER_ROUND = 3, 10
SVM_C = 0.1


def discover(objects: Array, background: Array, most: int, rng: np.random.Generator) -> Array:
    """(D + 1, elements) detectors, bias last, from (N, D) patches on objects and off them.

    Each round trains on one half of the patches, and takes its members from the other.
    """
    halves = [objects[half::2] if len(objects) > 1 else objects for half in (0, 1)]
    clusters = _k_means(halves[0], min(most, max(1, len(halves[0]) // (2 * LEAST_MEMBERS))), rng)
    members = clusters[:, None] == np.arange(clusters.max() + 1)
    for turn in progress(range(ROUNDS), "Discovering elements"):
        sizes = members.sum(0)
        members = members[:, sizes >= min(LEAST_MEMBERS, sizes.max())]
        detectors = _svms(halves[turn % 2], members, background[turn % 2 :: 2])
        found = scores(halves[1 - turn % 2], detectors)
        # A patch counts only for its best detector, which keeps the elements distinct.
        own = np.where(found == found.max(1, keepdims=True), found, -np.inf)
        members = np.isfinite(own) & (own >= np.sort(own, axis=0)[-MEMBERS_PER_ROUND:][0])
    return detectors


def scores(patches: Array, detectors: Array) -> Array:
    return patches @ detectors[:-1] + detectors[-1]


def _k_means(patches: Array, count: int, rng: np.random.Generator) -> Array:
    centres = patches[rng.permutation(len(patches))[:count]]
    for _ in range(15):
        nearest = ((centres**2).sum(1) - 2 * patches @ centres.T).argmin(1)
        centres = np.stack([patches[nearest == k].mean(0) for k in np.unique(nearest)])
    return nearest


def _svms(patches: Array, members: Array, background: Array) -> Array:
    """A squared-hinge SVM for each column of `members` against the background, all at once."""
    mean = background.mean(0)
    x = np.c_[np.vstack([patches, background]) - mean, np.ones(len(patches) + len(background))]
    signs = np.vstack([members, np.full((len(background), members.shape[1]), -1.0)])
    x, signs = x.astype(np.float32), signs.astype(np.float32)

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(x.shape[1], -1).astype(np.float32)
        short = np.maximum(0, np.abs(signs) - signs * (x @ weights))
        gradient = weights - 2 * SVM_C * x.T @ (signs * short)
        return (weights**2).sum() / 2 + SVM_C * (short**2).sum(), gradient.ravel().astype(float)

    start = np.zeros(x.shape[1] * members.shape[1])
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    detectors = fitted.x.reshape(x.shape[1], -1)
    detectors[-1] -= mean @ detectors[:-1]
    return detectors.astype(np.float32)
