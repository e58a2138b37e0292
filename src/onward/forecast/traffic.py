"""What other objects tell a forecast: who is near now, and how earlier ones moved through here.

Every search stops at the query's own time, which is what keeps hindsight out.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from onward.core.types import Array
from onward.forecast.motion import PAST_STEPS, Motion

# A polar grid round the object, in its own steps, with angles from its heading.
RINGS = np.array([1.5, 3.5, 6.0, 9.0, 13.0])
RAYS = np.radians([-135, -90, -60, -35, -15, 0, 15, 35, 60, 90, 135])
RING_EDGES = np.array([2.5, 4.7, 7.5, 11.0, 16.0])
RAY_EDGE_COSINES = np.cos(np.radians([7.5, 25, 47, 75, 112]))
GRID = (len(RINGS), len(RAYS))

NEIGHBOURS = 4
PRESENT_STEPS = 1.5  # an object unseen for longer is no neighbour
STREAM_TURNS = np.array([-0.6, 0.0, 0.6])
STREAM_POINTS = 6
MOVING = 0.25  # of a typical step
RECENT_ROWS = 8192
NEARBY_ROWS = 1536

# Mirroring negates these channels.
NEIGHBOUR_SIGNS = (1, 1, 1, 1, 1, 1, -1, -1)
FLOW_SIGNS = (1, 1, 1, -1)
STREAM_SIGNS = (1, 1, -1)


class Traffic(NamedTuple):
    """Sightings in time order, about one a step for each track. `owner` is -1 for the fit's."""

    time: Array
    position: Array
    velocity: Array
    owner: Array

    @classmethod
    def of(cls, motion: Motion, rows: Array) -> "Traffic":
        rows = rows[motion.since[rows] < motion.time[rows]]
        rows = rows[np.argsort(motion.time[rows], kind="stable")]
        velocity = motion.velocity(rows, 2.0)
        return cls(motion.time[rows], motion.position[rows], velocity, motion.owner[rows])

    def take(self, rows: Array | slice) -> "Traffic":
        return Traffic(*(column[rows] for column in self))

    def moving(self, unit: float) -> "Traffic":
        return self.take(np.abs(self.velocity) > MOVING * unit)

    def merged(self, other: "Traffic") -> "Traffic":
        both = Traffic(*map(np.concatenate, zip(self, other, strict=True)))
        return both.take(np.argsort(both.time, kind="stable"))

    def packed(self) -> Array:
        """The latest rows as an (N, 5) array, for a model file."""
        time, position, velocity, _ = self.take(slice(-RECENT_ROWS, None))
        return np.column_stack([time, position.real, position.imag, velocity.real, velocity.imag])

    @classmethod
    def unpacked(cls, rows: Array) -> "Traffic":
        time, x, y, dx, dy = rows.T
        return cls(time.copy(), x + 1j * y, dx + 1j * dy, np.full(len(rows), -1))


@njit(cache=True)
def neighbours(others: Traffic, queries: Traffic, pace: Array, unit: Array) -> Array:
    """(N, NEIGHBOURS, 8): the present objects that are nearest in place and velocity.

    Args:
        pace: (N,) complex, along each query's heading and as long as its step.
        unit: (N,) a typical step in pixels.
    """
    found = np.zeros((len(pace), NEIGHBOURS, 8), np.float32)
    met_by = np.full(
        max(queries.owner.max(), others.owner.max() if len(others.owner) else 0) + 1, -1
    )
    for query in range(len(pace)):
        now, step = queries.time[query], abs(pace[query])
        into_view = step / (pace[query] * unit[query])
        met_by[queries.owner[query]] = query
        distances, worst = np.full(NEIGHBOURS, np.inf), 0
        for row in range(np.searchsorted(others.time, now, side="right") - 1, -1, -1):
            age = now - others.time[row]
            if age > PRESENT_STEPS:
                break
            if met_by[others.owner[row]] == query:
                continue
            met_by[others.owner[row]] = query
            position = others.position[row] + age * others.velocity[row]
            offset = (position - queries.position[query]) * into_view
            if _squared(offset) > distances[worst] ** 2:
                continue
            drift = (others.velocity[row] - queries.velocity[query]) * into_view
            distance = abs(offset) + 3 * abs(drift)
            if distance < distances[worst]:
                place = 2 * offset / (2 + abs(offset))
                drift *= unit[query] / step
                drift *= 4 / (2 + abs(drift))
                slot = found[query, worst]
                slot[0] = 2 * np.exp(-distance / 4)
                slot[1] = np.log1p(abs(offset)) / 2
                slot[2] = min(abs(others.velocity[row]) / unit[query], 3.0)
                slot[3] = age
                slot[4], slot[5], slot[6], slot[7] = place.real, drift.real, place.imag, drift.imag
                distances[worst] = distance
                worst = int(distances.argmax())
    return found


@njit(cache=True)
def flow(earlier: Traffic, queries: Traffic, pace: Array) -> tuple[Array, Array]:
    """How earlier objects moved near each query, in its own frame.

    Returns:
        (N, *GRID, 4): each cell's log count, and its mean axis and direction of travel.
        (N, 3, STREAM_POINTS, 3): the headings and support along three streamlines.
    """
    grid = np.zeros((len(pace), *GRID, 4), np.float32)
    streams = np.zeros((len(pace), len(STREAM_TURNS), STREAM_POINTS, 3), np.float32)
    directions = earlier.velocity / np.abs(earlier.velocity)
    nearby = np.empty((4, NEARBY_ROWS))
    for query in range(len(pace)):
        now, into_view = queries.time[query], 1 / pace[query]
        turn = into_view * abs(pace[query])
        end, count = np.searchsorted(earlier.time, now, side="right"), 0
        for row in range(end - 1, max(end - RECENT_ROWS, 0) - 1, -1):
            offset = (earlier.position[row] - queries.position[query]) * into_view
            if _squared(offset) >= RING_EDGES[-1] ** 2:
                continue
            if (
                earlier.owner[row] == queries.owner[query]
                and now - earlier.time[row] < PAST_STEPS + 0.5
            ):
                continue
            direction = directions[row] * turn
            _count_in_cell(grid[query], offset, direction)
            nearby[0, count], nearby[1, count] = offset.real, offset.imag
            nearby[2, count], nearby[3, count] = direction.real, direction.imag
            count += 1
            if count == NEARBY_ROWS:
                break
        for stream in range(len(STREAM_TURNS)):
            _follow(nearby, count, np.exp(1j * STREAM_TURNS[stream]), streams[query, stream])
        for cell in grid[query].reshape(-1, 4):
            for channel in range(1, 4):
                cell[channel] /= cell[0] + 2
            cell[0] = np.log1p(cell[0]) / 2
    return grid, streams


@njit(cache=True, inline="always")
def _squared(vector: complex) -> float:
    return vector.real**2 + vector.imag**2


@njit(cache=True, inline="always")
def _count_in_cell(grid: Array, offset: complex, direction: complex) -> None:
    distance = np.sqrt(_squared(offset))
    ring = ray = 0
    for edge in range(len(RING_EDGES) - 1):
        ring += distance > RING_EDGES[edge]
    for edge in range(len(RAY_EDGE_COSINES)):
        ray += offset.real < RAY_EDGE_COSINES[edge] * distance
    ray = len(RAYS) // 2 + (ray if offset.imag > 0 else -ray)
    axis = direction * direction  # the same for both senses of travel
    grid[ring, ray, 0] += 1
    grid[ring, ray, 1] += axis.real
    grid[ring, ray, 2] += direction.real
    grid[ring, ray, 3] += axis.imag


@njit(cache=True, fastmath=True)
def _follow(nearby: Array, count: int, start: complex, stream: Array) -> None:
    """Advance two steps at a time, steered by the nearby sightings that run the same way."""
    xs, ys, easts, souths = nearby[0], nearby[1], nearby[2], nearby[3]
    position, heading = 0j, start
    for point in range(STREAM_POINTS):
        ahead = position + heading
        east = south = support = 0.0
        for row in range(count):
            near = max(1 - ((xs[row] - ahead.real) ** 2 + (ys[row] - ahead.imag) ** 2) / 9, 0.0)
            along = easts[row] * heading.real + souths[row] * heading.imag
            # Oncoming traffic marks the same lane, less surely.
            weight = near**2 * along**8 * (1.0 if along > 0 else -0.5)
            east += weight * easts[row]
            south += weight * souths[row]
            support += abs(weight)
        heading = complex(east, south) + 0.7 * heading
        heading /= abs(heading)
        position += 2 * heading
        stream[point, 0] = 2 * (heading.real - start.real)
        stream[point, 1] = np.log1p(support) / 2
        stream[point, 2] = 3 * (heading.imag - start.imag)
