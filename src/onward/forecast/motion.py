"""One camera's tracks on the forecaster's clock, which counts steps of a twelfth of the horizon.

Positions are complex numbers, x + iy, so that turning and scaling are one division.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from onward.core.site import Camera
from onward.core.types import Array

PAST_STEPS = 7
FUTURE_STEPS = 12
EXIT_STEPS = 3
TOLERANCE = 1e-3  # of a step; covers the rounding of date-times


@dataclass(frozen=True, eq=False)
class Motion:
    """Rows in order of track, then time. Track k is rows `bounds[k]:bounds[k + 1]`.

    Attributes:
        time: (N,) steps on the site's clock.
        position: (N,) complex pixels.
        label: (N,) class names.
    """

    time: Array
    position: Array
    label: Array
    bounds: Array

    @classmethod
    def of(cls, recordings: Sequence[Camera], step_seconds: float) -> "Motion":
        """The rows of one camera's recordings, one recording after another."""
        xy = np.concatenate([each.tracks.centre for each in recordings])
        lengths = np.concatenate([np.diff(each.tracks.bounds) for each in recordings])
        return cls(
            np.concatenate([each.seconds(each.tracks.frame) for each in recordings]) / step_seconds,
            xy[:, 0] + 1j * xy[:, 1],
            np.concatenate([each.tracks.label for each in recordings]),
            np.r_[0, np.cumsum(lengths)],
        )

    @cached_property
    def owner(self) -> Array:
        """Each row's track."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @cached_property
    def since(self) -> Array:
        """When each row's usable history begins. A long gap ends it, unless that leaves none."""
        rows = np.arange(len(self.time))
        restarts = np.diff(self.time, prepend=0) > PAST_STEPS
        restarts[self.bounds[:-1]] = True
        first = np.maximum.accumulate(np.where(restarts, rows, 0))
        return self.time[np.maximum(np.minimum(first, rows - 1), self.bounds[self.owner])]

    @cached_property
    def remaining(self) -> Array:
        """The steps from each row to its track's end."""
        return self.time[self.bounds[self.owner + 1] - 1] - self.time

    @cached_property
    def sampled(self) -> Array:
        """Each track's first row in each step, so that the frame rate weighs nothing."""
        tick = np.floor(self.time - self.time[self.bounds[self.owner]] + TOLERANCE)
        return np.flatnonzero(
            (np.diff(tick, prepend=0) != 0) | (np.diff(self.owner, prepend=-1) > 0)
        )

    def around(self, rows: Array, offsets: Array) -> Array:
        """Where each row's object is at (len(rows), M) steps from it, held at the track's ends."""
        owner = self.owner[rows]
        first, end = self.bounds[owner], self.bounds[owner + 1]
        at = self.time[rows, None] + offsets
        return _interpolate(self.time, self.position, first, end, at)

    def velocity(self, rows: Array, steps: float) -> Array:
        """Pixels a step, over at most the last `steps`; 0 where there is no earlier row."""
        span = np.minimum(self.time[rows] - self.since[rows], steps)
        before = self.around(rows, -span[:, None])[:, 0]
        return (self.position[rows] - before) / np.maximum(span, 1e-9)

    def exits(self, size_wh: tuple[int, int]) -> Array:
        """Each track's last velocity if it ends by leaving a picture of this size, or else 0."""
        lasts = self.bounds[1:] - 1
        velocity = self.velocity(lasts, 4.0)
        earlier, due = (self.position[lasts] + steps * velocity for steps in (-4, EXIT_STEPS))
        leaves = (margin(earlier, size_wh) > 0) & (margin(due, size_wh) < 0)
        return np.where(leaves, velocity, 0)

    def backwards(self) -> "Motion":
        """The same tracks with time reversed."""
        bounds = len(self.time) - self.bounds[::-1]
        return Motion(-self.time[::-1], self.position[::-1].copy(), self.label[::-1], bounds)

    def mended(self, unit: float) -> "Motion":
        """Tracks to learn from: cut at long gaps, and joined where only the id changed.

        This looks ahead, so it is for fitting only. `unit` is a typical step in pixels.
        """
        gaps = np.diff(self.time)
        within = np.diff(self.owner) == 0
        if not within.any():
            return self
        interval = float(np.median(gaps[within]))
        cuts = np.flatnonzero(gaps > max(3.0, 2.5 * interval)) + 1
        pieces = Motion(self.time, self.position, self.label, np.union1d(self.bounds, cuts))
        following = pieces._continuations(max(1.0, interval), unit)
        chains = []
        for piece in np.setdiff1d(np.arange(len(following)), following):
            chain = []
            while piece >= 0:
                chain.append(np.arange(pieces.bounds[piece], pieces.bounds[piece + 1]))
                piece = following[piece]
            chains.append(np.concatenate(chain))
        rows, bounds = np.concatenate(chains), np.r_[0, np.cumsum([len(c) for c in chains])]
        return Motion(self.time[rows], self.position[rows], self.label[rows], bounds)

    def _continuations(self, longest_gap: float, unit: float) -> Array:
        """For each track, the one that starts just when and where it was due, or -1."""
        firsts, lasts = self.bounds[:-1], self.bounds[1:] - 1
        leaving = self.velocity(lasts, 1.0)
        arriving = self.around(firsts, np.ones(1))[:, 0] - self.position[firsts]
        by_start = np.argsort(self.time[firsts], kind="stable")
        windows = self.time[lasts, None] + np.array([0, longest_gap + TOLERANCE])
        offers = []
        for track, (low, high) in enumerate(
            np.searchsorted(self.time[firsts[by_start]], windows, side="right")
        ):
            others, last = by_start[low:high], lasts[track]
            gap = self.time[firsts[others]] - self.time[last]
            due = self.position[last] + gap * (leaving[track] + arriving[others]) / 2
            miss = np.abs(self.position[firsts[others]] - due)
            if len(miss) and miss.min() < unit / 3 + abs(leaving[track]) / 2:
                offers.append((miss.min(), track, others[miss.argmin()]))
        following, taken = np.full(len(firsts), -1), set()
        for _, track, other in sorted(offers):
            if other not in taken:
                following[track] = other
                taken.add(other)
        return following


def margin(points: Array, size_wh: tuple[int, int]) -> Array:
    """How far complex points are inside a picture; negative outside it."""
    x, y = points.real, points.imag
    return np.minimum(np.minimum(x, size_wh[0] - x), np.minimum(y, size_wh[1] - y))


def typical_step(motions: Sequence[Motion]) -> float:
    """The pixels a step below which half of all distance is covered; 0 if nothing moves.

    Only steady movement counts, if there is any, so that the jitter of a full car park doesn't.
    """
    over_one, over_two, over_four = (
        np.concatenate([m.velocity(m.sampled, steps) for m in motions]) for steps in (1, 2, 4)
    )
    speeds = np.abs(over_four)
    wobble = np.abs(over_one - over_four) + np.abs(over_two - over_four)
    aged = np.concatenate([(m.time - m.since)[m.sampled] > 4 - TOLERANCE for m in motions])
    steady = aged & (wobble < speeds)
    speeds = np.sort(speeds[steady] if steady.any() else speeds)
    if not speeds.any():
        return 0.0
    # The cap keeps a few jumps between objects from outweighing all real movement.
    distance = np.cumsum(np.minimum(speeds, np.quantile(speeds[speeds > 0], 0.97)))
    return float(speeds[np.searchsorted(distance, distance[-1] / 2)])


@njit(cache=True)
def _interpolate(time: Array, position: Array, first: Array, end: Array, at: Array) -> Array:
    found = np.empty(at.shape, np.complex128)
    for query in range(len(at)):
        times = time[first[query] : end[query]]
        for column in range(at.shape[1]):
            moment = max(at[query, column], times[0])
            row = first[query] + np.searchsorted(times, moment, side="right") - 1
            found[query, column] = position[row]
            if row + 1 < end[query]:
                share = (moment - time[row]) / (time[row + 1] - time[row])
                found[query, column] += share * (position[row + 1] - position[row])
    return found
