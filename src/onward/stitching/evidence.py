"""Turning appearance scores into likelihood ratios, with no labels and no threshold.

Non-matches are known for free: tracks that are in one view at once, or are too far apart in time.
Their scores give the null distribution. The matches' is fitted with the links, by EM.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import isotonic_regression

from onward.core.types import Array
from onward.stitching.sightings import Sightings

# Scores are in standard deviations of the non-matches. Stored models rely on this grid.
LEVELS = np.linspace(-6, 24, 151)
NULL_SAMPLES = 30_000
WANTED_NULLS = 1000
TAIL_SAMPLES = 300  # The assumed heavy tail counts as this many non-matches.
PRIOR_MATCH = (3.0, 1.5)  # mean and deviation
PRIOR_MATCHES = 3.0
GROUP_MATCHES = 20.0  # A group leans on the other groups as on this many matches.
MATCH_BLUR = 2.5  # over the root of the number of matches
UNRECOGNISABLE_SHARE = 0.01
TWIN_VEHICLES = 0.01  # Vehicles are mass-produced, so this share of non-matches look the same.


def non_matches(
    sightings: Sightings, known: Array, journey: Array, max_gap: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Random pairs of one class, both with looks, that can't be one journey.

    Where those are too few to show how common look-alikes are, pairs not linked so far fill up.
    """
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
    certain, presumed = (
        np.unique((first * len(known) + second)[journey[first] != journey[second]])
        for first, second in ((np.r_[a[apart], c], np.r_[b[apart], d]), (a[~apart], b[~apart]))
    )
    presumed = rng.permutation(presumed)[: max(WANTED_NULLS - len(certain), 0)]
    return np.divmod(np.union1d(certain, presumed), len(known))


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
    """(G, LEVELS) counts by score, for G groups: each class, across cameras and within one."""

    nulls: Array
    matches: Array

    @classmethod
    def none(cls, groups: int) -> "Evidence":
        return cls(*np.zeros((2, groups, len(LEVELS))))

    def with_nulls(self, scores: Array, group: Array) -> "Evidence":
        return replace(self, nulls=self._counted(scores, group, np.ones(len(scores))))

    def with_matches(self, scores: Array, group: Array, chance: Array) -> "Evidence":
        return replace(self, matches=self._counted(scores, group, chance))

    def after(self, earlier: "Evidence", weight: float) -> "Evidence":
        return Evidence(
            self.nulls + weight * earlier.nulls, self.matches + weight * earlier.matches
        )

    def _counted(self, scores: Array, group: Array, weights: Array) -> Array:
        cells = group * len(LEVELS) + np.rint(_places(scores)).astype(int)
        return np.bincount(cells, weights, self.nulls.size).reshape(self.nulls.shape).astype(float)

    @cached_property
    def _match_shares(self) -> Array:
        mean, spread = PRIOR_MATCH
        assumed = np.exp(-(((LEVELS - mean) / spread) ** 2) / 2)
        blur = 0.3 + MATCH_BLUR / np.sqrt(self.matches.sum() + 10)
        return _shares(self.matches, blur, assumed, PRIOR_MATCHES, GROUP_MATCHES)

    @property
    def slope(self) -> float:
        """Roughly what a standard deviation of score adds to the log likelihood ratio."""
        return float(np.clip(np.median(self._match_shares @ LEVELS) / 2, 0, 2))

    @cached_property
    def _ratios(self) -> Array:
        heavy = (1 + LEVELS**2 / 6) ** -3.5  # Student's t
        null = _shares(self.nulls, 0.3, heavy, TAIL_SAMPLES, 10 * TAIL_SAMPLES)
        # Looking more alike is never worse.
        rising = [
            isotonic_regression(match / other, weights=other).x
            for match, other in zip(self._match_shares, null, strict=True)
        ]
        return np.log(UNRECOGNISABLE_SHARE + (1 - UNRECOGNISABLE_SHARE) * np.array(rising))

    def ratios(self, scores: Array, group: Array) -> Array:
        """How much likelier each score is for a match than for a non-match."""
        place = _places(scores)
        low = np.minimum(place.astype(int), len(LEVELS) - 2)
        below, above = self._ratios[group, low], self._ratios[group, low + 1]
        return np.exp(below + (place - low) * (above - below))


def _places(scores: Array) -> Array:
    return (scores.clip(LEVELS[0], LEVELS[-1]) - LEVELS[0]) / (LEVELS[1] - LEVELS[0])


def _shares(counts: Array, blur: float, assumed: Array, trust: float, sharing: float) -> Array:
    """Each group's distribution, leaning on that of all groups, which leans on `assumed`."""
    smooth = gaussian_filter1d(counts, blur / (LEVELS[1] - LEVELS[0]), axis=1)
    pooled = smooth.sum(0) + trust * assumed / assumed.sum()
    own = smooth + sharing * pooled / pooled.sum()
    return own / own.sum(1, keepdims=True)
