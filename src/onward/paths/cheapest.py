"""Exact cheapest paths over a grid whose cells each have a cost of entry.

The search is Dijkstra's, with a radix heap on the bits of each float total, so no range of costs
slows it. A small bucket is expanded whole instead of being sorted, which spares most mispredicted
branches. The few cells that this reaches too early are queued again, so the result is exact.
"""

from dataclasses import dataclass, field

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.types import Array

MOST_CELLS = 2**27  # a cell's number, with the border, shares 32 bits with a step's
_BATCH = 192  # cells expanded in no order; larger batches queue more cells twice
_DIGIT_BITS = 3
_DIGITS = 2**_DIGIT_BITS
_BUCKETS = _DIGITS * 63 // _DIGIT_BITS
_index = np.uint64  # Numba checks every signed index for wrapping around


@dataclass(frozen=True, eq=False)
class CheapestPaths:
    """The cheapest way from one cell to every other.

    Attributes:
        cost: (H, W) the least sum of entered cells' costs: 0 at the start, inf behind walls.
    """

    cost: Array
    _step_in: Array = field(repr=False)  # flat, over the grid with a one-cell border
    _start: int = field(repr=False)

    def path_to(self, end_xy: ArrayLike) -> Array:
        """(N, 2) the x and y of each cell from the start to `end_xy`, both included."""
        x, y = _cell(end_xy, self.cost.shape, "end")
        if np.isinf(self.cost[y, x]):
            raise OnwardError(f"no path of finite cost reaches ({x}, {y})")
        stride = self.cost.shape[1] + 2
        cells = _trace(self._step_in, stride, self._start, (y + 1) * stride + x + 1)
        return np.column_stack([cells % stride, cells // stride]) - 1


def cheapest_paths(cost: ArrayLike, start_xy: ArrayLike) -> CheapestPaths:
    """Search from one cell over 8 neighbours. A diagonal step costs the same as a straight one.

    Args:
        cost: (H, W) what it costs to enter each cell: 0 or more, with inf for a wall.
        start_xy: The column and row of the first cell, whose own cost isn't paid.
    """
    costs = np.asarray(cost)
    if costs.ndim != 2 or costs.dtype.kind not in "buif" or not 0 < costs.size <= MOST_CELLS:
        raise OnwardError(
            f"a cost map is (H, W) numbers, 1 to {MOST_CELLS:,} of them; "
            f"got {costs.shape} {costs.dtype}"
        )
    x, y = _cell(start_xy, costs.shape, "start")
    if not costs.min() >= 0:
        row, column = np.argwhere(~(costs >= 0))[0]
        raise OnwardError(f"costs are 0 or more, but ({column}, {row}) has {costs[row, column]}")
    bordered = np.zeros(np.add(costs.shape, 2))
    bordered[1:-1, 1:-1] = costs
    bordered[y + 1, x + 1] = 0
    # Each cell's total before its own cost. Nothing is below 0, so such cells are never entered.
    before = np.where(bordered < np.inf, np.inf, 0)
    before[[0, -1]] = before[:, [0, -1]] = before[y + 1, x + 1] = 0
    stride = costs.shape[1] + 2
    start = (y + 1) * stride + x + 1
    step_in = _search(bordered.ravel(), before.ravel(), stride, start)
    before += bordered
    return CheapestPaths(before[1:-1, 1:-1], step_in, start)


def _cell(xy: ArrayLike, shape: tuple[int, ...], role: str) -> tuple[int, int]:
    at = np.asarray(xy, float)
    if at.shape != (2,) or not ((at >= 0) & (at < shape[::-1]) & (at == at.round())).all():
        raise OnwardError(
            f"the {role} must be a cell (x, y) of the {shape[1]}×{shape[0]} map, not {at.tolist()}"
        )
    return int(at[0]), int(at[1])


@njit(inline="always")
def _steps(stride: int) -> tuple[int, ...]:
    return -1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1


@njit(inline="always")
def _bucket(key: np.int64, floor: int) -> np.uint64:
    """By the highest digit in which `key` differs from `floor`, and its value there."""
    zeros: int = leading_zeros((key ^ floor) | 1)  # type: ignore[call-arg]
    place = _index(63 - zeros) // _index(_DIGIT_BITS)
    digit = (_index(key) >> place * _index(_DIGIT_BITS)) & _index(_DIGITS - 1)
    return place * _index(_DIGITS) + digit


@njit(cache=True, nogil=True)
def _search(cost: Array, before: Array, stride: int, start: int) -> Array:
    """Lower `before` in place, and give the number of the step that enters each cell."""
    steps, step_in = _steps(stride), np.zeros(len(cost), np.uint8)
    # Buckets are lists of entries, linked by `after`; so are the entries not in use, from `free`.
    first, sizes = np.zeros(_BUCKETS, np.uint32), np.zeros(_BUCKETS, np.uint32)
    keys, cells, after = np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0, np.uint32)
    free, lowest, queued, floor = _index(0), _index(0), 0, 0
    reached, count = np.full(8 * _BATCH + 1, 8 * start, np.uint32), 1  # 8 × cell + step
    while queued + count:
        queued += count
        if queued >= len(keys):
            links = np.arange(len(keys) + 1, 2 * queued + len(reached)).astype(np.uint32)
            keys = np.concatenate((keys, np.empty(len(links), np.int64)))
            cells = np.concatenate((cells, np.empty_like(links)))
            after = np.concatenate((after, links))
        for number in range(count):
            cell = _index(reached[number] >> 3)
            step_in[cell] = reached[number] & 7
            key = np.float64(before[cell] + cost[cell]).view(np.int64)
            entry, free, bucket = free, _index(after[free]), _bucket(key, floor)
            keys[entry], cells[entry], after[entry] = key, cell, first[bucket]
            first[bucket] = entry
            sizes[bucket] += 1
            lowest = min(lowest, bucket)
        while not sizes[lowest] or (sizes[lowest] > _BATCH and lowest >= _DIGITS):
            if not sizes[lowest]:
                lowest += _index(1)
                continue
            # Too many to take in no order, so share them among finer buckets.
            entry, size = _index(first[lowest]), sizes[lowest]
            finer_bits = np.int64(lowest) // _DIGITS * _DIGIT_BITS
            floor = keys[entry] >> finer_bits << finer_bits
            sizes[lowest], lowest = 0, _index(0)
            for _ in range(size):
                following, bucket = _index(after[entry]), _bucket(keys[entry], floor)
                after[entry], first[bucket] = first[bucket], entry
                sizes[bucket] += 1
                entry = following
        count, taken, entry = 0, min(int(sizes[lowest]), _BATCH), _index(first[lowest])
        for _ in range(taken):
            total = np.int64(keys[entry]).view(np.float64)
            origin = np.int64(cells[entry])
            for step in range(8):
                beside = _index(origin + steps[step])
                old = before[beside]
                before[beside] = total if total < old else old
                reached[_index(count)] = beside * _index(8) + _index(step)
                count += total < old  # keeps the line above, or lets it be overwritten
            following = _index(after[entry])
            after[entry] = free
            free, entry = entry, following
        first[lowest] = entry
        sizes[lowest] -= taken
        queued -= taken
    return step_in


@njit(cache=True)
def _trace(step_in: Array, stride: int, start: int, end: int) -> Array:
    steps, cells = _steps(stride), [end]
    while cells[-1] != start:
        cells.append(cells[-1] - steps[step_in[cells[-1]]])
    return np.array(cells[::-1])
