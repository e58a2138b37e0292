"""Turning appearance scores into likelihood ratios, with no labels and no threshold.

Non-matches are known for free: tracks that are in one view at once, or are too far apart in time.
Their scores give the null distribution. The matches' is fitted with the links, by EM.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from onward.core.types import Array
from onward.stitching.sightings import Sightings

# Scores are in standard deviations of the non-matches. Stored models rely on this grid.
LEVELS = np.linspace(-6, 24, 151)
NULL_SAMPLES = 30_000
FEWEST_NULLS = 30
TAIL_SAMPLES = 100  # The assumed heavy tail counts as this many non-matches.
PRIOR_MATCH = (3.0, 1.5)  # mean and deviation
PRIOR_MATCHES = 3.0
UNRECOGNISABLE_SHARE = 0.01


def non_matches(
    sightings: Sightings, known: Array, journey: Array, max_gap: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Random pairs of one class, both with looks, that can't be one journey."""
    rows = np.flatnonzero(known)
    count = min(NULL_SAMPLES, 4 * len(rows) ** 2)
    by_kind = rows[np.argsort(sightings.kind[rows], kind="stable")]
    a = rng.choice(rows, count)
    b = _any_of_group(by_kind, sightings.kind, a, rng)
    apart = np.abs(sightings.start[a] - sightings.start[b]) > max_gap
    # Neighbours in a camera's order that overlap in time part their whole journeys.
    by_view = rows[np.lexsort((sightings.rank[rows], sightings.kind[rows], sightings.view[rows]))]
    place = rng.integers(len(rows), size=count)
    c, d = by_view[place], by_view[np.minimum(place + rng.geometric(0.25, count), len(rows) - 1)]
    at_once = (sightings.view[c] == sightings.view[d]) & (sightings.kind[c] == sightings.kind[d])
    at_once &= sightings.start[d] <= sightings.end[c]
    by_journey = rows[np.argsort(journey[rows], kind="stable")]
    c, d = (_any_of_group(by_journey, journey, x[at_once], rng) for x in (c, d))
    for first, second in ((np.r_[a[apart], c], np.r_[b[apart], d]), (a, b)):
        keys = np.unique((first * len(known) + second)[journey[first] != journey[second]])
        if len(keys) >= FEWEST_NULLS:
            break
    return np.divmod(keys, len(known))


def _any_of_group(ordered: Array, group: Array, like: Array, rng: np.random.Generator) -> Array:
    first, end = (np.searchsorted(group[ordered], group[like], side) for side in ("left", "right"))
    return ordered[rng.integers(first, end)]


def standard(scores: Array, nulls: Array) -> Array:
    """The mean and deviation of the non-matches' `scores`, which stay wide while they are few."""
    sample = scores[nulls]
    mean = sample.sum() / (len(sample) + 1)
    return np.array([mean, np.sqrt((((sample - mean) ** 2).sum() + 0.02) / (len(sample) + 0.5))])


@dataclass(frozen=True, eq=False)
class Evidence:
    """Score distributions for G groups of pairs: each class, across cameras and within one.

    Attributes:
        nulls: (G, LEVELS) non-matches by score.
        matches: (G, 3) the matches' number, and their sums of scores and of squared scores.
    """

    nulls: Array
    matches: Array

    @classmethod
    def none(cls, groups: int) -> "Evidence":
        return cls(np.zeros((groups, len(LEVELS))), np.zeros((groups, 3)))

    def with_nulls(self, scores: Array, group: Array) -> "Evidence":
        level = np.rint(np.interp(scores, LEVELS, np.arange(len(LEVELS)))).astype(int)
        counts = np.bincount(group * len(LEVELS) + level, minlength=self.nulls.size)
        return replace(self, nulls=counts.reshape(self.nulls.shape).astype(float))

    def with_matches(self, scores: Array, group: Array, chance: Array) -> "Evidence":
        sums = [np.bincount(group, chance * scores**k, len(self.matches)) for k in range(3)]
        return replace(self, matches=np.array(sums, float).T)

    def after(self, earlier: "Evidence", weight: float) -> "Evidence":
        return Evidence(
            self.nulls + weight * earlier.nulls, self.matches + weight * earlier.matches
        )

    @cached_property
    def _bells(self) -> tuple[Array, Array]:
        """Each group's mean and deviation of matches, drawn towards those of all groups."""
        mean, spread = PRIOR_MATCH
        pooled = self.matches.sum(0) + PRIOR_MATCHES * np.array([1, mean, mean**2 + spread**2])
        count, first, second = (self.matches + PRIOR_MATCHES * pooled / pooled[0]).T
        return first / count, np.sqrt(np.maximum(second / count - (first / count) ** 2, 1))

    @property
    def slope(self) -> float:
        """Roughly what a standard deviation of score adds to the log likelihood ratio."""
        return float(np.clip(np.median(self._bells[0]) / 2, 0, 2))

    @cached_property
    def _ratios(self) -> Array:
        step = LEVELS[1] - LEVELS[0]
        heavy = (1 + LEVELS**2 / 4) ** -3.5
        counted = gaussian_filter1d(self.nulls, 0.4 / step, axis=1)
        shared = counted.sum(0) + TAIL_SAMPLES * heavy / heavy.sum()
        null = counted + 10 * TAIL_SAMPLES * shared / shared.sum()
        mean, spread = (x[:, None] for x in self._bells)
        match = np.exp(-(((LEVELS - mean) / spread) ** 2) / 2)
        ratios = (match / match.sum(1, keepdims=True)) / (null / null.sum(1, keepdims=True))
        # Looking more alike is never worse, and the ratio averages 1 over non-matches.
        ratios = np.maximum.accumulate(
            np.where(LEVELS < -1, ratios[:, LEVELS <= 0].min(1)[:, None], ratios), axis=1
        )
        ratios /= (ratios * null).sum(1, keepdims=True) / null.sum(1, keepdims=True)
        return np.log(UNRECOGNISABLE_SHARE + (1 - UNRECOGNISABLE_SHARE) * ratios)

    def ratios(self, scores: Array, group: Array) -> Array:
        """How much likelier each score is for a match than for a non-match."""
        place = (scores.clip(LEVELS[0], LEVELS[-1]) - LEVELS[0]) / (LEVELS[1] - LEVELS[0])
        low = np.minimum(place.astype(int), len(LEVELS) - 2)
        below, above = self._ratios[group, low], self._ratios[group, low + 1]
        return np.exp(below + (place - low) * (above - below))
