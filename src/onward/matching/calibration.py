"""Weighing kinds of evidence, and turning a score into a probability, on held-out pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onward.core.progress import progress
from onward.core.types import Array
from onward.matching.comparer import Comparer, Examples
from onward.matching.options import Method, Odds

_FOLDS = 5
_MOST_ROWS = 300  # of a fold that are scored against each other
_MOST_NON_MATCHES = 10_000  # kept from a fold
_LEAST_SPREAD = 1e-3  # Evidence that varies less than this is rounding error.
_FOCUS = 0.02  # The prior at which the fit is tightest: decisions are made among high scores.
# Penalties, in matches. Built-in kinds of evidence are much alike, so they are held to even
# weights; the user's may be anything from the best to noise, so it is nearly free.
_UNEVEN, _OWN, _STEEP = 30.0, 0.3, 0.1


@dataclass(frozen=True)
class HeldOut:
    """Pairs scored by a fit that had seen neither object.

    Attributes:
        evidence: (kinds, N).
        same: (N,) booleans.
        weights: (N,); each class sums to the number of matches.
    """

    evidence: Array
    same: Array
    weights: Array

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        names = "evidence", "same", "weights"
        return cls(*(np.concatenate([getattr(p, name) for p in parts], axis=-1) for name in names))


def hold_out(
    examples: Examples[Any], fit: Callable[[Examples[Any]], Comparer], seed: int
) -> HeldOut | None:
    """Cross-validate `fit` by identity. None if there are under four objects."""
    random = np.random.default_rng(seed)
    objects = random.permutation(np.unique(examples.identities[examples.same]))
    if len(objects) < 4:
        return None
    parts = []
    for fold in progress(np.array_split(objects, min(_FOLDS, len(objects) // 2)), "Calibrating"):
        held = np.isin(examples.identities, fold).sum(axis=1) > 0
        comparer = fit(examples[~held])
        rows = random.permutation(np.flatnonzero(held))
        test = examples[rows[np.argsort(~examples.same[rows], kind="stable")][:_MOST_ROWS]]
        a, b = comparer.prepare(test.a, "a"), comparer.prepare(test.b, "b")
        evidence = comparer.compare(a, b, aligned=False).flatten(1).numpy()
        same = (test.identities[:, :1] == test.identities[:, 1]).ravel()
        total = len(fold) * test.weights[test.same].mean()
        for label in (True, False):
            chosen = random.permutation(np.flatnonzero(same == label))[:_MOST_NON_MATCHES]
            weights = np.full(len(chosen), total / max(1, len(chosen)), np.float32)
            parts.append(HeldOut(evidence[:, chosen], same[chosen], weights))
    return HeldOut.joined(parts)


@dataclass(frozen=True)
class Calibration:
    """score = weights · evidence, and the log likelihood ratio is slope × (score − midpoint)."""

    weights: tuple[float, ...]
    slope: float
    midpoint: float

    @classmethod
    def fit(cls, held: HeldOut, own: bool = False) -> "Calibration":
        """Logistic regression in which no evidence counts against a match.

        With `own`, the last kind of evidence is from the user's embeddings.
        """
        evidence = held.evidence.astype(np.float64)
        centre = evidence[:, ~held.same].mean(axis=1)
        spread = evidence.std(axis=1).clip(_LEAST_SPREAD)
        standard = (evidence.T - centre) / spread
        active, penalty = np.ones(len(centre), bool), _penalty(len(centre), own)
        while True:
            slopes = np.zeros(len(centre))
            *slopes[active], offset = _logistic(
                standard[:, active], held, penalty[active][:, active]
            )
            if slopes.min() >= 0 or active.sum() == 1:
                break
            active[slopes.argmin()] = False
        # Evidence that is useless on these pairs still ranks, with a probability near the prior.
        if slopes.max() <= 0:
            slopes, offset = 1e-3 * active, 0.0
        slopes /= spread
        slope = slopes.sum()
        return cls(
            tuple((slopes / slope).tolist()),
            float(slope),
            float((slopes @ centre - offset) / slope),
        )

    @classmethod
    def guess(cls, method: Method, matches: int) -> "Calibration":
        """A cautious stand-in, for when no pairs were held out."""
        if method == "onward":  # Pairs take away what all crops share, so scores fall with more.
            return cls((), 15, 0.55 - 0.65 * matches / (matches + 10))
        # For the paper's method this is Eq. 7 itself, whose log odds are near 4 × (score − ½).
        return cls((), *{"stauffer": (4, 0.5), "ssd": (0.1, -8)}.get(method, (4, 0.3)))

    def probability(self, scores: Array, prior: float) -> Array:
        return _sigmoid(self.slope * (scores - self.midpoint) + _logit(prior))

    def threshold(self, odds: Odds) -> float:
        """The score above which calling a match has the lower expected cost."""
        false_match, missed_match = odds.costs
        needed = np.log(false_match / missed_match) - _logit(odds.prior)
        return float(self.midpoint + needed / self.slope)


def _penalty(kinds: int, own: bool) -> Array:
    built_in = np.arange(kinds) < kinds - own
    uneven = np.diag(built_in) - np.outer(built_in, built_in) / built_in.sum()
    balance = np.where(built_in, 0.5, -1.0) * own
    return _UNEVEN * uneven + _OWN * np.outer(balance, balance) + _STEEP


def _logistic(inputs: Array, held: HeldOut, penalty: Array) -> Array:
    """Slopes and then the offset of the log likelihood ratio, by Newton's method."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    weights = held.weights * np.where(held.same, 1, (1 - _FOCUS) / _FOCUS)
    penalty = np.pad(penalty, (0, 1))

    def loss(theta: Array) -> float:
        logits = np.where(held.same, -1, 1) * (design @ theta + _logit(_FOCUS))
        return float(weights @ np.logaddexp(0, logits) + theta @ penalty @ theta / 2)

    theta = np.zeros(len(penalty))
    for _ in range(50):
        predicted = _sigmoid(design @ theta + _logit(_FOCUS))
        gradient = design.T @ (weights * (predicted - held.same)) + penalty @ theta
        curvature = (design.T * (weights * predicted * (1 - predicted))) @ design + penalty
        step, before = np.linalg.lstsq(curvature, gradient)[0], loss(theta)
        while loss(theta - step) > before and np.abs(step).max() > 1e-9:
            step /= 2
        theta -= step
        if np.abs(step).max() < 1e-6:
            break
    return theta


def _logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def _sigmoid(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0, -logits))
