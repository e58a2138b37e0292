"""The default planner: random walks that turn as objects do, and look ahead for good ground.

Each step's choices sum to one, so a long path costs no more than a short one, and nothing pulls
a path to the nearest edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from onward.core.geometry import unit_vectors, wrap
from onward.core.types import Array
from onward.paths.compass import COARSE, COARSE_ANGLES, FINE, FINE_ANGLES, REFINE, bump, fine_bin
from onward.paths.routes import STEP_UNITS, Route

STEP_CELLS = 2  # one unit
SHARPEST = FINE // 5  # the sharpest turn in one step, in fine bins
TURNS = np.arange(-SHARPEST, SHARPEST + 1)
TURN_ANGLES = TURNS * 2 * np.pi / FINE
TURN_WIDTHS = np.radians([2, 6, 15, 35])
# Neighbouring cells repeat one another's evidence, so each counts for a fraction.
DIRECTION_GAIN = 0.3
PLACE_GAINS = (0.25, 0.5)  # of a map that comes from appearance, and of one from routes
# Each walk leans towards a bearing of its own, as an object does towards its destination.
GOAL_PULL, GOAL_WIDTH = 4.0, 1.2
GOAL_TAIL = 0.5  # Widths differ among walks, so that some keep straight on and some turn off.
SPARE_TURNS = np.array([0.01, 0.01, 0.06, 0.01])  # A class that seldom turned still can.
LONGEST_DIAGONALS = 1.3
DISCOUNT, LOOKAHEAD_STEPS = 0.87, 15


def turn_counts(routes: Sequence[Route]) -> Array:
    """How many of the routes' steps are explained by each of TURN_WIDTHS."""
    # Turns persist, so one is measured over several steps, as a random walk would spread it.
    steps = 3
    lag = round(steps / STEP_UNITS)
    changes = [wrap(h[lag:] - h[:-lag]) for h in (route.headings for route in routes)]
    turns = np.concatenate([[], *changes])[:, None] / np.sqrt(steps)
    likelihood = np.exp(-0.5 * (turns / TURN_WIDTHS) ** 2) / TURN_WIDTHS
    counts = np.ones(len(TURN_WIDTHS))
    for _ in range(20):
        shares = likelihood * (counts + 1e-9)
        counts = (shares / shares.sum(1, keepdims=True)).sum(0)
    return counts


def turn_probabilities(counts: Array) -> Array:
    """The chance of each of TURNS."""
    weights = counts + SPARE_TURNS * counts.sum() + np.array([8, 8, 3, 1])
    return weights / weights.sum() @ np.array([bump(TURN_ANGLES, 0, w) for w in TURN_WIDTHS])


@dataclass(frozen=True, eq=False)
class Walks:
    """(N, steps, 2) points. Walk n has `lengths[n]` of them, and then repeats its last."""

    points: Array
    lengths: Array


class Planner:
    """Steering for one class of object in one scene, shared by all such objects.

    Args:
        traffic: (rows, columns, COARSE) density of travel, by cell and direction.
        stops: The same shape: the chance of stopping or vanishing in one step.
        turns: The chance of each of TURNS.
        size_wh: The image that the cells tile.
        remembered: The share of `traffic` that comes from the camera's own routes.
    """

    def __init__(
        self,
        traffic: Array,
        stops: Array,
        turns: Array,
        size_wh: tuple[int, int],
        remembered: float = 0.0,
    ) -> None:
        self.traffic, self.size_wh = traffic, np.array(size_wh, float)
        self._cell_wh = self.size_wh / traffic.shape[1::-1]
        self.step_px = float(STEP_CELLS * self._cell_wh.mean())
        self._stops, self._turns = stops.astype(np.float32), turns.astype(np.float32)
        self.usual_turn = float(turns @ np.abs(TURN_ANGLES))
        values = _values(traffic, turns, float(np.interp(remembered, (0, 1), PLACE_GAINS)))
        appeal = np.exp((values - values.max(2, keepdims=True)).clip(-30) @ REFINE)
        self._appeal = np.pad(appeal, ((0, 0), (0, 0), (SHARPEST, SHARPEST)), "wrap")

    def cell(self, xy: Array) -> tuple[int, int]:
        """The row and column of the nearest cell."""
        return _cell(xy[0] / self._cell_wh[0], xy[1] / self._cell_wh[1], self._stops)

    def appeal(self, xy: Array) -> Array:
        """(FINE,) how good each way of setting off from `xy` looks."""
        return self._appeal[self.cell(xy)][SHARPEST:-SHARPEST]

    def walk(self, led: Walks, headings: Array, rng: np.random.Generator) -> Walks:
        """Continue each of `led` from its last point, where it faces the fine bin `headings`."""
        steps = round(LONGEST_DIAGONALS * np.hypot(*self.size_wh) / self.step_px)
        widths = GOAL_WIDTH * rng.lognormal(0, GOAL_TAIL, len(headings))
        goals = (headings + fine_bin(rng.normal(0, widths))) % FINE
        points, lengths = _walk(
            led.points / self._cell_wh,
            led.lengths,
            headings,
            self._appeal,
            self._turns,
            self._stops,
            goals,
            np.exp(GOAL_PULL * np.cos(FINE_ANGLES)).astype(np.float32),
            self.step_px * unit_vectors(FINE_ANGLES) / self._cell_wh,
            rng.random((len(headings), steps + 1, 4), np.float32),
        )
        return Walks(points[:, : lengths.max()] * self._cell_wh, lengths)


@njit(cache=True)
def _cell(x: float, y: float, grid: Array) -> tuple[int, int]:
    return min(max(int(y), 0), grid.shape[0] - 1), min(max(int(x), 0), grid.shape[1] - 1)


@njit(cache=True)
def _walk(
    led: Array,
    led_lengths: Array,
    headings: Array,
    appeal: Array,
    turns: Array,
    stops: Array,
    goals: Array,
    pull: Array,
    strides: Array,
    draws: Array,
) -> tuple[Array, Array]:
    """Walk in the coordinates of cells, spending four uniform `draws` a step."""
    count, most = draws.shape[:2]
    points, lengths = np.empty((count, most, 2)), np.zeros(count, np.int64)
    odds = np.empty(len(turns), np.float32)
    for walk in range(count):
        x, y, heading, going = led[walk, 0, 0], led[walk, 0, 1], headings[walk], True
        # An object that is still coming into view must not count as having left.
        left, top = min(0, x), min(0, y)
        right, bottom = max(stops.shape[1], x), max(stops.shape[0], y)
        for step in range(most):
            points[walk, step, 0], points[walk, step, 1] = x, y
            lengths[walk] += going
            going = going and left <= x <= right and top <= y <= bottom
            if not going:
                continue
            jitter_x, jitter_y, choice, fate = draws[walk, step]
            # A cell chosen at random among the nearest is bilinear sampling, on average.
            row, column = _cell(x + jitter_x - 0.5, y + jitter_y - 0.5, stops)
            if step + 1 < led_lengths[walk]:
                dx, dy = led[walk, step + 1, 0] - x, led[walk, step + 1, 1] - y
            else:
                total = np.float32(0)
                for turn in range(len(turns)):
                    off_goal = (heading + turn - SHARPEST - goals[walk]) % FINE
                    total += appeal[row, column, heading + turn] * turns[turn] * pull[off_goal]
                    odds[turn] = total
                turn = 0
                while odds[turn] < choice * total:
                    turn += 1
                heading = (heading + turn - SHARPEST) % FINE
                dx, dy = strides[heading, 0], strides[heading, 1]
            facing = round(np.arctan2(dy, dx) * COARSE / (2 * np.pi))
            going = step < 2 or fate >= stops[row, column, facing]
            if going:
                x, y = x + dx, y + dy
    return points, lengths


def _values(traffic: Array, turns: Array, place_gain: float) -> Array:
    """The discounted reward of heading each way from each cell, by soft value iteration."""
    place = traffic.mean(2, keepdims=True) + 1e-6
    reward = place_gain * np.log(place + 0.015) + DIRECTION_GAIN * np.log(traffic / place + 0.03)
    reward = np.ascontiguousarray(reward.transpose(2, 0, 1), np.float32)
    # Each turn is split between the two coarse bins that it falls between.
    apart = wrap(COARSE_ANGLES - COARSE_ANGLES[:, None] - TURN_ANGLES[:, None, None])
    shares = np.maximum(0, 1 - np.abs(apart) / COARSE_ANGLES[1])
    steering = np.tensordot(turns, shares, 1).astype(np.float32)
    shifts = [np.c_[np.eye(2), STEP_CELLS * unit_vectors(angle)] for angle in COARSE_ANGLES]
    values = reward.copy()
    for _ in range(LOOKAHEAD_STEPS):
        top = values.max(0)
        best = np.log(np.tensordot(steering, np.exp(np.maximum(values - top, -60)), 1)) + top
        for direction, shift in enumerate(shifts):
            # Past the edge the ground goes on as it was, so leaving is no better or worse.
            cv2.warpAffine(
                best[direction],
                shift,
                best.shape[:0:-1],
                values[direction],
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                cv2.BORDER_REPLICATE,
            )
        values *= DISCOUNT
        values += reward
    return values.transpose(1, 2, 0)
