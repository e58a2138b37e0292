"""SIFT flow (Liu, Yuen and Torralba): dense matching of two scenes, coarse to fine.

The energy has a truncated L1 term for descriptors, a small charge on displacement, and a truncated
L1 term between neighbours for each of x and y. Belief propagation minimises it at each level.
"""

import numpy as np
from numba import njit

from onward.core.types import Array
from onward.paths.published.descriptors import dense_sift

CELLS = (16, 8, 4)  # pixels to a node, at each level
RADII = (4, 1, 1)  # nodes searched about the level above's answer
SWEEPS = 3
# In sums of descriptors' bytes, and for one node of displacement.
WORST_MATCH, DISPLACEMENT, SMOOTHNESS, WORST_BREAK = 1800.0, 5.0, 400.0, 4000.0


def sift_pyramid(grey: Array) -> list[Array]:
    """The descriptors of each level, for a picture whose sides are multiples of CELLS[0]."""
    return [dense_sift(grey, cell) for cell in CELLS]


def sift_flow(source: list[Array], target: list[Array]) -> Array:
    """(rows, columns, 2) how far each of the source's finest nodes moves, as x and y in pixels."""
    flow = np.zeros((*source[0].shape[:2], 2), np.int64)
    for level, (ours, theirs, radius) in enumerate(zip(source, target, RADII, strict=True)):
        around = 2 * flow.repeat(2, 0).repeat(2, 1) if level else flow
        beliefs = _propagate(_match_costs(ours, theirs, around, radius), around)
        best = np.unravel_index(
            beliefs.reshape(*around.shape[:2], -1).argmin(-1), beliefs.shape[2:]
        )
        flow = around + np.stack(best, axis=-1) - radius
    return flow * CELLS[-1]


@njit(cache=True, nogil=True)
def _match_costs(source: Array, target: Array, around: Array, radius: int) -> Array:
    """(rows, columns, x offsets, y offsets)."""
    rows, columns, depth = source.shape
    costs = np.empty((rows, columns, 2 * radius + 1, 2 * radius + 1), np.float32)
    for y, x, i, j in np.ndindex(costs.shape):
        u, v = around[y, x, 0] + i - radius, around[y, x, 1] + j - radius
        unlike = WORST_MATCH
        if 0 <= x + u < columns and 0 <= y + v < rows:
            ours, theirs, total = source[y, x], target[y + v, x + u], np.int32(0)
            for k in range(depth):
                total = np.int32(total + abs(np.int32(np.int32(ours[k]) - np.int32(theirs[k]))))
            unlike = min(unlike, float(total))
        costs[y, x, i, j] = unlike + DISPLACEMENT * (abs(u) + abs(v))
    return costs


@njit(cache=True, nogil=True, fastmath=True)
def _propagate(costs: Array, around: Array) -> Array:
    """Min-sum beliefs, after messages have swept right, left, down and up in turn."""
    rows, columns, size, _ = costs.shape
    beliefs = costs.copy()
    heard = np.zeros((4, rows, columns, size, size), np.float32)
    message, halfway = np.empty((size, size), np.float32), np.empty((size, size), np.float32)
    for sweep in range(4 * SWEEPS):
        way = sweep % 4
        dx, dy = ((1, 0), (-1, 0), (0, 1), (0, -1))[way]
        for row, column in np.ndindex(rows - abs(dy), columns - abs(dx)):
            y, x = (rows - 1 - row, columns - 1 - column) if way % 2 else (row, column)
            for i in range(size):
                for j in range(size):
                    message[i, j] = beliefs[y, x, i, j] - heard[way ^ 1, y, x, i, j]
            _spread(message, halfway, around[y, x, 0] - around[y + dy, x + dx, 0])
            least = _spread(halfway, message, around[y, x, 1] - around[y + dy, x + dx, 1])
            for i in range(size):
                for j in range(size):
                    news = message[i, j] - least
                    beliefs[y + dy, x + dx, i, j] += news - heard[way, y + dy, x + dx, i, j]
                    heard[way, y + dy, x + dx, i, j] = news
    return beliefs


@njit(inline="always")
def _spread(costs: Array, transposed: Array, shift: int) -> float:
    """Minimise over the first axis with the smoothness term added. Gives the least result."""
    size, least = len(costs), 1e30
    for other in range(size):
        for to in range(size):
            best = 1e30
            for at in range(size):
                best = min(
                    best, costs[at, other] + min(SMOOTHNESS * abs(at + shift - to), WORST_BREAK)
                )
            transposed[other, to] = best
            least = min(least, best)
    return least
