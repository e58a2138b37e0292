"""The network's links: how many objects took each, how long they took, and who was new or left.

A link's odds for a pair of tracks are

    P(this link and this travel time | the exit)
    ---------------------------------------------------------
    P(the object has left | the exit) × rate of new entries

While fitting, a pair's own tracks are left out of the counts that judge it, so that one
coincidence can't vouch for itself.
"""

from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np
from numba import njit
from scipy.special import entr

from onward.core.types import Array
from onward.stitching.assignment import Pairs, find_sorted
from onward.stitching.gates import TRAITS, Passages
from onward.stitching.sightings import ENTRY, EXIT

# Travel times are binned on asinh(seconds / KNEE_S): even near 0, logarithmic beyond. Stored
# models rely on these four.
KNEE_S = 3.0
STEP = 0.05
ZERO_BIN = 120
BINS = 340
BIN_S = KNEE_S * np.sinh((np.arange(BINS) - ZERO_BIN) * STEP)
BIN_WIDTH_S = STEP * np.hypot(BIN_S, KNEE_S)

BLURS = np.array([1.3, 2, 3, 4.5])  # in bins
WIDE_BLUR, WIDE_SHARE = 14, 0.1  # for objects that stop on the way
UNSEEN_LINKS = 2.0  # prior count, for each exit, of objects that take a link not seen yet
OVERLAP_PRIOR = 0.1
LEAST_GAIN = 4.0  # log likelihood that a link must add, beyond the log of the links tried
# Look-alikes can add up to a link, but each adds little.
GAIN_PER_OBJECT, SURE_GAIN = 0.75, 12.0
# Before any evidence: the correlation of each trait across a link, and of speed with travel time.
PRIOR_CORRELATIONS = np.array([0.4, 0.3, 0.3, -0.2])
PRIOR_PAIRS = 4.0
PRIOR_SPREAD = 4.0  # of travel times, in bins
UNRELATED_SHARE = 0.1


def time_bins(seconds: Array) -> Array:
    return np.rint(np.arcsinh(seconds / KNEE_S) / STEP + ZERO_BIN).clip(0, BINS - 1).astype(int)


def unseen_times(max_gap: float) -> Array:
    """(BINS,) the density a second of a link about which nothing is known."""
    forward = (BIN_S >= 0) & (np.arange(BINS) <= time_bins(np.array(max_gap)))
    overlapping = np.exp(np.minimum(np.arange(BINS) - ZERO_BIN, 0) * STEP) * (BIN_S < 0)
    shares = (1 - OVERLAP_PRIOR) * forward / forward.sum()
    return (shares + OVERLAP_PRIOR * overlapping / overlapping.sum()) / BIN_WIDTH_S


def time_quantiles(counts: Array, shares: tuple[float, ...]) -> Array:
    """Seconds below which each share of a (BINS,) histogram lies."""
    edges = np.interp(np.arange(BINS + 1) - 0.5, np.arange(BINS), BIN_S)
    return np.interp(np.multiply(shares, counts.sum()), np.r_[0, np.cumsum(counts)], edges)


@dataclass(frozen=True, eq=False)
class Crossings:
    """Candidate pairs in the network's terms. What is fixed while fitting is computed once."""

    pairs: Pairs
    passages: Passages
    seconds: Array
    gates: int

    @cached_property
    def bins(self) -> Array:
        return time_bins(self.seconds)

    @cached_property
    def links(self) -> tuple[Array, Array]:
        """The distinct keys (exit gate × gates + entry gate), and each pair's row among them."""
        gate = self.passages.gate
        keys = gate[self.pairs.earlier, EXIT] * self.gates + gate[self.pairs.later, ENTRY]
        return np.unique(keys, return_inverse=True)

    @cached_property
    def groups(self) -> list[tuple[Array, Array]]:
        """For exits and for entries: an order that groups a track's pairs by link, with bounds."""
        found = []
        for track in (self.pairs.earlier, self.pairs.later):
            keys = track * len(self.links[0]) + self.links[1]
            order = np.argsort(keys, kind="stable")
            found.append(
                (order, np.r_[np.flatnonzero(np.diff(keys[order], prepend=-1)), len(keys)])
            )
        return found


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Each candidate's chance of being a crossing by a link, or a broken track resumed."""

    crossed: Array
    resumed: Array
    odds: Array  # of the crossing

    @cached_property
    def linked(self) -> Array:
        return self.crossed + self.resumed


@dataclass(frozen=True, eq=False)
class Traffic:
    """Expected counts.

    Attributes:
        keys: (links,) exit gate × gates + entry gate, rising.
        times: (links, BINS) objects by travel time.
        moments: (links, 2, TRAITS + 1) sums of a·b and (a² + b²)/2 for each correlated pair.
        passed: (gates,) tracks that used each gate.
        unlinked: (gates,) those of them that were new, or that left for good.
        resumed: (gates,) those that broke off and were resumed in the same view.
    """

    keys: Array
    times: Array
    moments: Array
    passed: Array
    unlinked: Array
    resumed: Array

    @classmethod
    def none(cls, gates: int) -> "Traffic":
        links = np.zeros(0, np.int64), np.zeros((0, BINS)), np.zeros((0, 2, len(TRAITS) + 1))
        return cls(*links, *np.zeros((3, gates)))

    @classmethod
    def count(
        cls, crossings: Crossings, beliefs: Beliefs, prune: bool, earlier: "Traffic | None"
    ) -> "Traffic":
        """Sum up beliefs. `prune` drops new links that explain no more than chance does."""
        pairs, gate, gates = crossings.pairs, crossings.passages.gate, crossings.gates
        keys, link = crossings.links
        passed = np.bincount(gate.ravel(), minlength=gates).astype(float)
        exit_gate, entry_gate = gate[pairs.earlier, EXIT], gate[pairs.later, ENTRY]
        linked = sum(np.bincount(g, beliefs.linked, gates) for g in (exit_gate, entry_gate))
        unlinked = np.maximum(passed - linked, 0)
        objects = np.bincount(link, beliefs.crossed, len(keys))
        kept = objects > 0.5
        if prune and len(pairs):
            gain = _gains(crossings, beliefs, unlinked) - np.log(max(len(keys), 10))
            needed = np.clip(GAIN_PER_OBJECT * objects, LEAST_GAIN, SURE_GAIN)
            kept &= (gain > needed) | np.isin(keys, earlier.keys if earlier else [])
        rows = np.flatnonzero(kept[link] & (beliefs.crossed > 1e-4))
        row_link, weight, count = (
            (np.cumsum(kept) - 1)[link[rows]],
            beliefs.crossed[rows],
            kept.sum(),
        )
        times = np.bincount(row_link * BINS + crossings.bins[rows], weight, count * BINS)
        times = times.reshape(count, BINS).astype(float)
        a, b = _correlated(crossings, rows, _time_scales(times)[row_link])
        sums = [np.bincount(row_link, weight * c, count) for c in np.r_[a * b, (a**2 + b**2) / 2]]
        return cls(
            keys[kept],
            times,
            np.array(sums, float).T.reshape(count, 2, len(a)),
            passed,
            unlinked,
            np.bincount(exit_gate, beliefs.resumed, gates).astype(float),
        )

    def after(self, earlier: "Traffic", weight: float) -> "Traffic":
        """These counts added to `weight` times the earlier ones."""
        keys, rows = np.unique(np.r_[self.keys, earlier.keys], return_inverse=True)
        summed = {}
        for name in (f.name for f in fields(self)[1:]):
            new, old = getattr(self, name), weight * getattr(earlier, name)
            if new.ndim == 1:
                summed[name] = new + old
            else:
                summed[name] = np.zeros((len(keys), *new.shape[1:]))
                np.add.at(summed[name], rows, np.concatenate([new, old]))
        return Traffic(keys, **summed)

    @cached_property
    def _blur(self) -> Array:
        """(links,) which of `BLURS` suits each link, by Silverman's rule."""
        total = self.times.sum(1)
        spread = (total * _time_scales(self.times)[:, 1] + PRIOR_PAIRS * PRIOR_SPREAD) / (
            total + PRIOR_PAIRS
        )
        wanted = spread * np.maximum(total, 1) ** -0.2
        return np.abs(np.log(wanted[:, None] / BLURS)).argmin(1)

    @cached_property
    def smoothed(self) -> Array:
        """(links + 1, BINS) the counts blurred. The last row, for any other link, is empty."""
        smoothed = np.zeros((len(self.keys) + 1, BINS))
        apart = np.abs(np.subtract.outer(np.arange(BINS), np.arange(BINS)))
        for level, kernel in enumerate(_kernels()):
            rows = np.flatnonzero(self._blur == level)
            smoothed[rows] = self.times[rows] @ kernel[apart]
        return smoothed

    def new_rates(self, passages: Passages, own: Array | float = 0.0) -> Array:
        """(N,) new objects a second at each track's entry. `own` is its part in the counts."""
        gate = passages.gate[:, ENTRY]
        new = np.maximum(self.unlinked[gate] - own, 0)
        return passages.rate * (new + 1) / (self.passed[gate] + 1)

    def odds(self, crossings: Crossings, unseen: Array, own: Beliefs | None) -> tuple[Array, Array]:
        """Each pair's odds by a link, and the factor that makes odds of a resumption's density.

        `unseen` is the (BINS,) density of travel times on links that aren't known yet.
        `own` are the beliefs that these counts were summed from, if they include these tracks.
        """
        pairs, passages, bins = crossings.pairs, crossings.passages, crossings.bins
        earlier, later, exit_gate = pairs.earlier, pairs.later, passages.gate[:, EXIT]
        link = find_sorted(self.keys, crossings.links[0])[crossings.links[1]]
        known = np.flatnonzero(link >= 0)
        support = self.smoothed[link, bins]
        left, resumed = self.unlinked[exit_gate], self.resumed[exit_gate]
        new_rate, counted = self.new_rates(passages), np.zeros(len(pairs))
        if own is not None:
            counted, blur = own.crossed, np.r_[self._blur, 0][link]
            support += counted * _kernels()[blur, 0]  # It is in both of the groups below.
            for order, bounds in crossings.groups:
                support -= _support_within(order, bounds, bins, counted, blur, _kernels())
            left = np.maximum(left - 1 + np.bincount(earlier, own.linked, pairs.count), 0)
            resumed = np.maximum(resumed - np.bincount(earlier, own.resumed, pairs.count), 0)
            new_rate = self.new_rates(passages, 1 - np.bincount(later, own.linked, pairs.count))
        density = np.zeros(len(pairs))
        density[known] = np.maximum(support[known], 0) / BIN_WIDTH_S[bins[known]]
        density[known] *= self._agreement(crossings, known, link[known], counted[known])
        density += UNSEEN_LINKS * passages.share[later] * unseen[bins]
        against = (left[earlier] + 1) * new_rate[later]
        return density / against, (resumed[earlier] + 1) / against

    def _agreement(self, crossings: Crossings, rows: Array, link: Array, own: Array) -> Array:
        """How much likelier a pair's traits are on this link than apart: Gaussian copulas."""
        ratio = np.ones(len(rows))
        all_a, all_b = _correlated(crossings, rows, _time_scales(self.times)[link])
        for k, (a, b) in enumerate(zip(all_a, all_b, strict=True)):
            product, power = a * b, (a**2 + b**2) / 2
            if not product.any():
                continue
            rho = self.moments[link, 0, k] - own * product + PRIOR_PAIRS * PRIOR_CORRELATIONS[k]
            rho /= np.maximum(self.moments[link, 1, k] - own * power, 0) + PRIOR_PAIRS
            rho = rho.clip(-0.97, 0.97) * (product != 0)
            copula = np.exp(rho * (product - rho * power) / (1 - rho**2)) / np.sqrt(1 - rho**2)
            ratio *= UNRELATED_SHARE + (1 - UNRELATED_SHARE) * copula
        return ratio


def _gains(crossings: Crossings, beliefs: Beliefs, unlinked: Array) -> Array:
    """What each link adds to the log likelihood, over its objects having left and being new.

    The sum over assignments is Bethe's approximation, as in belief propagation.
    """
    (keys, link), chance = crossings.links, beliefs.crossed
    terms = chance * np.log(beliefs.odds + 1e-300) + entr(chance) - entr(1 - chance)
    totals = np.bincount(link, chance, len(keys))
    gains = np.bincount(link, terms, len(keys)) + totals
    tracks = crossings.pairs.earlier, crossings.pairs.later
    ends = zip(tracks, crossings.groups, np.divmod(keys, crossings.gates), strict=True)
    for track, (order, bounds), gate in ends:
        first = order[bounds[:-1]]
        free = (1 - np.bincount(track, beliefs.linked)).clip(0)[track[first]]
        freed = free + np.add.reduceat(chance[order], bounds[:-1])
        gains += np.bincount(link[first], entr(free) - entr(freed), len(keys))
        others = unlinked[gate]
        gains += (others + totals) * np.log((others + 1) / (others + totals + 1))
    return gains


def _time_scales(times: Array) -> Array:
    """(links, 2) the median and a robust deviation, in bins."""
    below = np.cumsum(times, axis=1)
    low, middle, high = ((below < share * below[:, -1:]).sum(1) for share in (0.25, 0.5, 0.75))
    return np.c_[middle, np.maximum((high - low) / 1.35, 1)]


def _correlated(crossings: Crossings, rows: Array, time_scales: Array) -> tuple[Array, Array]:
    """Two (TRAITS + 1, rows) arrays: traits at the exit and the entry, then speed and time."""
    traits, pairs = crossings.passages.traits, crossings.pairs
    a, b = traits[pairs.earlier[rows], EXIT].T, traits[pairs.later[rows], ENTRY].T
    slowness = ((crossings.bins[rows] - time_scales[:, 0]) / time_scales[:, 1]).clip(-2.5, 2.5)
    return np.vstack([a, (a[0] + b[0]) / 1.8]), np.vstack([b, slowness])


@cache
def _kernels() -> Array:
    """(BLURS, BINS) the share of a count that goes to a bin so many away."""
    blurs = np.r_[BLURS, WIDE_BLUR][:, None]
    bells = np.exp(-((np.arange(BINS) / blurs) ** 2) / 2) / (blurs * np.sqrt(2 * np.pi))
    return (1 - WIDE_SHARE) * bells[:-1] + WIDE_SHARE * bells[-1]


@njit(cache=True)
def _support_within(
    order: Array, bounds: Array, bins: Array, chance: Array, blur: Array, kernels: Array
) -> Array:
    """What the pairs of each group add to the blurred counts at one another's travel times."""
    support = np.zeros(len(order))
    for group in range(len(bounds) - 1):
        members = order[bounds[group] : bounds[group + 1]]
        for source in members:
            if chance[source] > 1e-4:
                for k in members:
                    support[k] += chance[source] * kernels[blur[k], abs(bins[k] - bins[source])]
    return support
