"""The default planner: random walks that turn as objects do, and look ahead for good ground.

Each step's choices sum to one, so a long path costs no more than a short one, and nothing pulls
a path to the nearest edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from onward.core.geometry import unit_vectors, wrap
from onward.core.types import Array
from onward.paths.compass import COARSE, COARSE_ANGLES, FINE, FINE_ANGLES, REFINE, bump
from onward.paths.routes import STEP_UNITS, Route

STEP_CELLS = 2  # one unit
SHARPEST = FINE // 5  # the sharpest turn in one step, in fine bins
TURNS = np.arange(-SHARPEST, SHARPEST + 1)
TURN_ANGLES = TURNS * 2 * np.pi / FINE
TURN_WIDTHS = np.radians([2, 6, 15, 35])
# Neighbouring cells repeat one another's evidence, so each counts for a fraction.
PLACE_GAIN, DIRECTION_GAIN = 0.25, 0.4
DISCOUNT, LOOKAHEAD_STEPS = 0.85, 12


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
    weights = counts + 0.01 * counts.sum() + np.array([8, 8, 3, 1])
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
    """

    def __init__(
        self, traffic: Array, stops: Array, turns: Array, size_wh: tuple[int, int]
    ) -> None:
        self.size_wh = np.array(size_wh, float)
        self._cells_wh = np.array(traffic.shape[1::-1])
        self.step_px = float(STEP_CELLS * (self.size_wh / self._cells_wh).mean())
        self._stops = stops.reshape(-1, COARSE)
        self._turns = turns.astype(np.float32)
        values = _values(traffic, turns).reshape(-1, COARSE)
        appeal = np.exp((values - values.max(1, keepdims=True)).clip(-30) @ REFINE)
        wrapped = np.pad(appeal, ((0, 0), (SHARPEST, SHARPEST)), "wrap")
        self._appeal = np.lib.stride_tricks.sliding_window_view(wrapped, len(TURNS), axis=1)

    def cell(self, xy: Array) -> Array:
        """The flat index of the nearest cell to each (..., 2) position."""
        column_row = np.clip(
            (xy * self._cells_wh / self.size_wh).astype(int), 0, self._cells_wh - 1
        )
        return column_row[..., 1] * self._cells_wh[0] + column_row[..., 0]

    def appeal(self, xy: Array) -> Array:
        """(FINE,) how good each way of setting off from `xy` looks."""
        return self._appeal[self.cell(xy), :, SHARPEST]

    def walk(self, led: Walks, headings: Array, rng: np.random.Generator) -> Walks:
        """Continue each of `led` from its last point, where it faces the fine bin `headings`."""
        count, steps = len(headings), round(1.3 * np.hypot(*self.size_wh) / self.step_px)
        points = np.empty((steps + 1, count, 2))
        points[0] = led.points[:, 0]
        lengths, alive = np.ones(count, int), np.ones(count, bool)
        strides = self.step_px * unit_vectors(FINE_ANGLES)
        # An object that is still coming into view must not count as having left.
        low, high = np.minimum(0, points[0, 0]), np.maximum(self.size_wh, points[0, 0])
        for step in range(1, steps + 1):
            draws = rng.random((count, 4))
            # A cell chosen at random among the nearest is bilinear sampling, on average.
            cells = self.cell(points[step - 1] + (draws[:, :2] - 0.5) * self.step_px / STEP_CELLS)
            odds = np.cumsum(self._appeal[cells, headings] * self._turns, axis=1)
            turned = (headings + TURNS[(odds < draws[:, 2:3] * odds[:, -1:]).sum(1)]) % FINE
            following = step < led.lengths
            headings = np.where(following, headings, turned)
            lead = led.points[:, min(step, led.points.shape[1] - 1)]
            moved = np.where(following[:, None], lead, points[step - 1] + strides[headings])
            if step > 1:
                facing = np.arctan2(*(moved - points[step - 1]).T[::-1]) * COARSE / (2 * np.pi)
                alive &= draws[:, 3] >= self._stops[cells, np.round(facing).astype(int)]
            points[step] = np.where(alive[:, None], moved, points[step - 1])
            lengths += alive
            alive &= ((moved >= low) & (moved <= high)).all(1)
            if not alive.any():
                break
        return Walks(points[: lengths.max()].swapaxes(0, 1), lengths)


def _values(traffic: Array, turns: Array) -> Array:
    """The discounted reward of heading each way from each cell, by soft value iteration."""
    place = traffic.mean(2, keepdims=True) + 1e-6
    reward = PLACE_GAIN * np.log(place + 0.02) + DIRECTION_GAIN * np.log(traffic / place + 0.02)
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
