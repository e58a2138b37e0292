"""Tracks that break off mid-scene, continued along predicted paths to those that resume them."""

from dataclasses import dataclass

import numpy as np

from onward.core.geometry import direction, interpolate
from onward.core.progress import progress
from onward.core.types import Array
from onward.paths.memory import SiteMemory
from onward.stitching.candidates import possible
from onward.stitching.gates import Passages
from onward.stitching.sightings import ENTRY, EXIT, Sightings
from onward.stitching.traffic import BIN_S, BIN_WIDTH_S, BINS, time_bins, unseen_times

HORIZON_S = 20.0  # Longer absences are left to the camera's links to itself.
ENTRIES_TRIED, ENTRIES_KEPT = 96, 4
LARGEST_MISFIT = 150.0
ROUTES_FOLLOWED = 8
LEAVING_S = 1.2  # An object that would be out of the frame by then needs no route.
DEGREES_OF_FREEDOM = 4.0
PRIOR_BREAKS = 4.0


@dataclass(frozen=True, eq=False)
class Breaks:
    """How a site's tracks break.

    Attributes:
        times: (BINS,) breaks by their length.
        noise: (2,) variance of position and of velocity, as multiples of what is assumed.
    """

    times: Array
    noise: Array

    @classmethod
    def assumed(cls) -> "Breaks":
        return cls(np.zeros(BINS), np.ones(2))


@dataclass(frozen=True, eq=False)
class Resumptions:
    """Pairs of tracks in one view, and guesses at how the first moved while it was lost.

    Attributes:
        earlier, later, bins: (pairs,) the two tracks, and the length of the break.
        pair: (guesses,) the pair that each guess is for.
        weight: (guesses,) its prior, over the density of the later track as a new object.
        misfit: (guesses, 2) squared errors of position and velocity, in assumed variances.
    """

    earlier: Array
    later: Array
    bins: Array
    pair: Array
    weight: Array
    misfit: Array

    @classmethod
    def find(
        cls, sightings: Sightings, passages: Passages, memory: SiteMemory | None, max_gap: float
    ) -> "Resumptions":
        earlier, later = _nearest_entries(sightings, min(max_gap, HORIZON_S))
        gap = sightings.start[later] - sightings.end[earlier]
        pair, prior, moved, velocity = (
            np.arange(len(gap)),
            np.ones(len(gap)),
            *_straight(sightings, earlier, later),
        )
        if memory is not None:
            guesses = [
                (pair, prior, moved, velocity),
                *_remembered(sightings, earlier, gap, memory),
            ]
            pair, prior, moved, velocity = (np.concatenate(c) for c in zip(*guesses, strict=True))
        misfit, variance = _misfit(sightings, earlier[pair], later[pair], moved, velocity)
        size = sightings.size[later, ENTRY]
        speed = np.hypot(*np.nan_to_num(sightings.velocity[later, ENTRY]).T)
        # A new object may be anywhere in its zone, at any heading and any order of speed.
        as_new = 1 / (passages.area[later] * 2 * np.pi * 3 * (speed + 0.3 * size) ** 2)
        growth = np.log(size / sightings.size[earlier, EXIT])
        usual = 0.12 + 0.04 * gap
        same_size = 0.1 + 0.9 * np.maximum(0.4 / usual, 1) * np.exp(-((growth / usual) ** 2) / 2)
        weight = prior / np.bincount(pair, prior)[pair] * (same_size / as_new)[pair]
        return cls(earlier, later, time_bins(gap), pair, weight / variance.prod(1), misfit)

    def densities(self, breaks: Breaks, max_gap: float) -> Array:
        """(pairs,) the density a second of each break, times its likelihood ratio by motion."""
        near = np.exp(-((np.arange(-12, 13) / 4) ** 2) / 2)
        counts = np.convolve(breaks.times, near / near.sum(), "same") / BIN_WIDTH_S
        prior = unseen_times(min(max_gap, HORIZON_S)) * 2 / (1 + np.abs(BIN_S) / 3)
        lengths = (counts + PRIOR_BREAKS * prior) / (breaks.times.sum() + PRIOR_BREAKS)
        return lengths[self.bins] * np.bincount(self.pair, self._fits(breaks), len(self.bins))

    def refit(self, breaks: Breaks, chance: Array) -> Breaks:
        """One step of EM, from each pair's chance of being a resumption."""
        fits = self._fits(breaks)
        weight = fits * (chance / (np.bincount(self.pair, fits, len(chance)) + 1e-300))[self.pair]
        trust = (DEGREES_OF_FREEDOM + 2) / (DEGREES_OF_FREEDOM + self.misfit / breaks.noise)
        noise = (weight @ (trust * self.misfit) / 2 + PRIOR_BREAKS) / (weight.sum() + PRIOR_BREAKS)
        return Breaks(np.bincount(self.bins, chance, BINS).astype(float), noise.clip(0.05, 4))

    def _fits(self, breaks: Breaks) -> Array:
        """Student's t in the plane, for position and for velocity."""
        tails = (1 + self.misfit / breaks.noise / DEGREES_OF_FREEDOM) ** (
            -DEGREES_OF_FREEDOM / 2 - 1
        )
        return self.weight * (tails / (2 * np.pi * breaks.noise)).prod(1)


def _straight(sightings: Sightings, earlier: Array, later: Array) -> tuple[Array, Array]:
    """The way covered and the final velocity of an object that keeps going as it was."""
    before, after = sightings.velocity[earlier, EXIT], sightings.velocity[later, ENTRY]
    velocity = np.nan_to_num(np.where(np.isnan(before), after, before))
    return velocity * (sightings.start[later] - sightings.end[earlier])[:, None], velocity


def _misfit(
    sightings: Sightings, earlier: Array, later: Array, moved: Array, velocity: Array
) -> tuple[Array, Array]:
    """(N, 2) squared errors of position and velocity over their variances, and those variances."""
    gap, size = sightings.start[later] - sightings.end[earlier], sightings.size[earlier, EXIT]
    before, after = sightings.velocity[earlier, EXIT], sightings.velocity[later, ENTRY]
    change = np.nan_to_num(after - velocity)
    # A change of velocity, made evenly during the break, moves the object too.
    miss = sightings.xy[later, ENTRY] - sightings.xy[earlier, EXIT] - moved
    miss -= change * gap[:, None] / 2
    unknown = np.isnan(before[:, 0]) | np.isnan(after[:, 0])
    drift = (0.12 * size + 0.12 * np.hypot(*velocity.T)) * np.sqrt(gap + 0.5) + unknown * size
    variance = np.c_[0.12 * size + 0.3 * drift * gap, drift] ** 2
    return np.c_[(miss**2).sum(1), (change**2).sum(1)] / variance, variance


def _nearest_entries(sightings: Sightings, horizon: float) -> tuple[Array, Array]:
    """For each exit, the next entries in its view that motion alone comes nearest to."""
    found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    placed = np.isfinite(sightings.size[:, EXIT])
    for view in np.unique(sightings.view[placed]):
        rows = np.flatnonzero(sightings.view == view)
        rows = rows[np.argsort(sightings.rank[rows])]
        for exits in np.array_split(rows, len(rows) // 2000 + 1):
            first = np.searchsorted(sightings.start[rows], sightings.end[exits], "right")
            end = np.searchsorted(sightings.start[rows], sightings.end[exits] + horizon, "right")
            exit_row, step = np.nonzero(np.arange(ENTRIES_TRIED) < (end - first)[:, None])
            earlier, later = exits[exit_row], rows[first[exit_row] + step]
            misfit, variance = _misfit(
                sightings, earlier, later, *_straight(sightings, earlier, later)
            )
            allowed = possible(sightings, earlier, later, horizon) & (misfit[:, 0] < LARGEST_MISFIT)
            cost = np.full((len(exits), ENTRIES_TRIED), np.inf)
            surprise = (3 * np.log1p(misfit / DEGREES_OF_FREEDOM) + np.log(variance)).sum(1)
            cost[exit_row[allowed], step[allowed]] = surprise[allowed]
            steps = np.argsort(cost, axis=1, kind="stable")[:, :ENTRIES_KEPT]
            exit_row, slot = np.nonzero(np.isfinite(np.take_along_axis(cost, steps, 1)))
            found.append((exits[exit_row], rows[first[exit_row] + steps[exit_row, slot]]))
    earlier, later = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((later, earlier))
    return earlier[order], later[order]


def _remembered(
    sightings: Sightings, earlier: Array, gap: Array, memory: SiteMemory
) -> list[tuple[Array, Array, Array, Array]]:
    """Guesses that follow other tracks' routes, at the object's own speed and at theirs."""
    guesses = []
    tracks, firsts, counts = np.unique(earlier, return_index=True, return_counts=True)
    for track, first, count in progress(
        list(zip(tracks, firsts, counts, strict=True)), "Predicting paths"
    ):
        view, xy = memory.views[sightings.camera[track]], sightings.xy[track, EXIT]
        velocity, size = sightings.velocity[track, EXIT], sightings.size[track, EXIT]
        speed = np.hypot(*velocity)
        soon = xy + LEAVING_S * velocity
        leaving = (soon < size / 2).any() or (soon + size / 2 > view.size_wh).any()
        if leaving or not speed > 0.2 * size:
            continue
        pair = np.arange(first, first + count)
        own = str(sightings.recording[track]), str(sightings.track[track])
        label = str(sightings.label[track])
        for path in view.continuations(xy, direction(velocity), None, label, ROUTES_FOLLOWED, own):
            steps = np.diff(path.points, axis=0)
            lengths = np.hypot(*steps.T) + 1e-9
            durations = np.diff(path.seconds) + 1e-9
            pace = np.sqrt(speed * durations[:3].sum() / lengths[:3].sum()).clip(0.5, 2)
            for taken in (lengths / speed, durations / pace):
                reached = np.r_[0, np.cumsum(taken)]
                final = interpolate(gap[pair], reached[1:] - taken / 2, steps / taken[:, None])
                beyond = np.maximum(gap[pair] - reached[-1], 0)[:, None] * final
                moved = interpolate(gap[pair], reached, path.points - xy) + beyond
                guesses.append((pair, np.full(count, path.weight / 2), moved, final))
    return guesses
