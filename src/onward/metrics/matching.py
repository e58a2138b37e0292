"""How well scores tell matches from non-matches: CMC, mAP, ROC and reliability.

`scores` and `same` are (queries, gallery), and each query has a match. A tie ranks worst.
"""

from dataclasses import dataclass

import numpy as np

from onward.core.types import Array


def cmc(scores: Array, same: Array, ranks: int) -> Array:
    """The share of queries with a match among their best 1, 2, ... `ranks`."""
    best = np.where(same, scores, -np.inf).max(axis=1, keepdims=True)
    ahead = ((scores >= best) & ~same).sum(axis=1)
    return (ahead[:, None] <= np.arange(ranks)).mean(axis=0)


def mean_average_precision(scores: Array, same: Array) -> float:
    hits = np.take_along_axis(same, np.lexsort((same, -scores)), axis=1)
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return float(((precisions * hits).sum(axis=1) / hits.sum(axis=1)).mean())


def roc(scores: Array, same: Array, false_rates: Array) -> Array:
    """The most matches that a threshold accepts, as a share, at each share of non-matches."""
    others = np.append(np.sort(scores[~same])[::-1], -np.inf)
    thresholds = others[np.floor(false_rates * (len(others) - 1) + 1e-9).astype(int)]
    return (scores[same] > thresholds[:, None]).mean(axis=1)


def roc_area(scores: Array, same: Array) -> float:
    """The chance that a match outscores a non-match. Here a tie counts half."""
    others, matches = np.sort(scores[~same]), scores[same]
    beaten = np.searchsorted(others, matches, "left") + np.searchsorted(others, matches, "right")
    return float(beaten.mean() / (2 * len(others)))


@dataclass(frozen=True)
class Reliability:
    """For each bin of probability that holds pairs.

    Attributes:
        stated: Their mean probability.
        observed: The share of them that are matches.
        share: Their share of all pairs.
    """

    stated: Array
    observed: Array
    share: Array

    @property
    def error(self) -> float:
        """The mean gap. Bins count by the matches promised, or sure non-matches would hide it."""
        weights = self.share * np.maximum(self.stated, self.observed)
        return float(np.average(np.abs(self.stated - self.observed), weights=weights))


def reliability(probabilities: Array, same: Array, prior: float, bins: int = 10) -> Reliability:
    """Compare probabilities with outcomes, weighting pairs so that matches are a share `prior`."""
    probabilities, same = probabilities.ravel(), same.ravel()
    weights = np.where(same, prior / same.sum(), (1 - prior) / (~same).sum())
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    share, stated, observed = (np.bincount(places, weights * x) for x in (1, probabilities, same))
    used = share > 0
    return Reliability(stated[used] / share[used], observed[used] / share[used], share[used])
