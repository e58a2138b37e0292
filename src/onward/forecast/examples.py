"""Training examples: moments drawn from a site's tracks, each with what happened next."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from onward.core.progress import progress
from onward.core.types import Array
from onward.features.scene import SceneFeatures
from onward.forecast.ground import GroundReader
from onward.forecast.inputs import COLUMNS, Context, as_xy, describe
from onward.forecast.motion import FUTURE_STEPS, PAST_STEPS, TOLERANCE, Motion
from onward.forecast.traffic import MOVING, Traffic

MOST_DRAWS = 400_000
FOLDS = 4
SHARES_TRACKED = (0.4, 0.9)  # of the other objects' rows, as trackers lose them
OUTAGE_CYCLE = 20  # steps
STILL_CHANCE = 0.35  # standing objects are many and alike, so few are drawn and weigh more
SHORT_CHANCE = 0.08
RESCALED_CHANCE = 0.05
BATCH = 4096


@dataclass(frozen=True)
class View:
    """One camera's training data.

    Attributes:
        unit: A typical step in pixels.
        fold: Each row's fold, the same throughout a track.
        held_out: The rows whose tracks calibrate the probabilities.
    """

    motion: Motion
    unit: float
    size_wh: tuple[int, int]
    scene: SceneFeatures | None
    fold: Array
    held_out: Array

    def visits(self, without_fold: int | None) -> Array:
        rows = self.motion.sampled
        moving = np.abs(self.motion.velocity(rows, 2.0)) > MOVING * self.unit
        return self.motion.position[rows[moving & (self.fold[rows] != without_fold)]]


class Examples(NamedTuple):
    """
    Attributes:
        future: (N, 2, FUTURE_STEPS) in the object's own frame.
        known: (N, FUTURE_STEPS) false after the end of a track that stays in view.
        pace: (N,) the object's step in typical steps, which puts errors on one scale.
        weight: (N,) undoes the uneven draw.
    """

    inputs: Array
    future: Array
    known: Array
    pace: Array
    weight: Array
    held_out: Array


def usable(motion: Motion, leaves: Array | bool = False) -> Array:
    """The rows with some history, and either half of the horizon ahead or a track that `leaves`."""
    ahead = motion.remaining > FUTURE_STEPS / 2 - TOLERANCE
    return (motion.since < motion.time) & (ahead | leaves)


def draw_examples(
    views: Sequence[View],
    readers: Sequence[GroundReader],
    labels: Sequence[str],
    without: Collection[str],
    rng: np.random.Generator,
) -> Examples:
    """Examples from every view, forwards and backwards in time, among dense and sparse traffic.

    `readers[k]` was fitted without fold k, so that no example's ground shows its own future.
    """
    passes = list(product((False, True), SHARES_TRACKED))
    steps_seen = sum(len(view.motion.sampled) for view in views)
    per_step = MOST_DRAWS / (len(passes) * steps_seen)
    batches: list[Examples] = []
    for view in progress(views, "Drawing examples"):
        grounds = [reader.read(view.scene) for reader in readers] if view.scene else [None] * FOLDS
        for backwards, share in passes:
            motion = view.motion.backwards() if backwards else view.motion
            order = slice(None, None, -1 if backwards else 1)
            exits = motion.exits(view.size_wh)[motion.owner]
            rows, weight = _draw_rows(motion, exits != 0, view.unit, per_step, rng)
            traffic = _thinned(motion, share, rng)
            present = None if "neighbours" in without else traffic
            earlier = None if "traffic" in without else traffic.moving(view.unit)
            for fold, ground in enumerate(grounds):
                context = Context(present, earlier, ground, labels)
                for part in _batches(np.flatnonzero(view.fold[order][rows] == fold)):
                    inputs, future, known, pace = _describe(
                        motion, rows[part], exits[rows[part]], view.unit, context, rng
                    )
                    inputs[:, COLUMNS["altered"].start] = backwards
                    held_out = view.held_out[order][rows[part]]
                    batches.append(Examples(inputs, future, known, pace, weight[part], held_out))
    return Examples(*map(np.concatenate, zip(*batches, strict=True)))


def _batches(indices: Array) -> Iterator[Array]:
    return (indices[start : start + BATCH] for start in range(0, len(indices), BATCH))


def _draw_rows(
    motion: Motion, leaves: Array, unit: float, per_step: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """About `per_step` rows for each step of a moving track, and their weights."""
    rows = np.flatnonzero(usable(motion, leaves))
    chance = per_step * len(motion.sampled) / len(motion.time)
    rows = rows[rng.random(len(rows)) < chance]
    if chance > 2:  # There is room for them all.
        return rows, np.ones(len(rows), np.float32)
    kept = np.where(np.abs(motion.velocity(rows, 1.0)) < unit / 6, STILL_CHANCE, 1.0)
    young = motion.time[rows] - motion.since[rows] < PAST_STEPS - TOLERANCE
    drawn = rng.random(len(rows)) < kept * np.where(young, 0.4, 1.0)
    return rows[drawn], (1 / kept[drawn]).astype(np.float32)


def _thinned(motion: Motion, share: float, rng: np.random.Generator) -> Traffic:
    rows = motion.sampled
    phase = rng.random(len(motion.bounds))[motion.owner[rows]]
    return Traffic.of(motion, rows[(motion.time[rows] / OUTAGE_CYCLE + phase) % 1 < share])


def _describe(
    motion: Motion,
    rows: Array,
    exits: Array,
    unit: float,
    context: Context,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array, Array]:
    count, now = len(rows), motion.time[rows]
    # Some histories are cut short, down to two rows, and some scales are wrong.
    cut = now - np.exp(rng.uniform(np.log(0.05), np.log(PAST_STEPS), count))
    cut = np.where(rng.random(count) < 0.7, np.minimum(cut, motion.time[rows - 1]), cut)
    since = np.maximum(motion.since[rows], np.where(rng.random(count) < SHORT_CHANCE, cut, -np.inf))
    spread = np.where(rng.random(count) < RESCALED_CHANCE, 0.9, 0.05)
    units = unit * np.exp(spread * rng.standard_normal(count))
    inputs, pace = describe(motion, rows, since, units, context)
    steps = np.arange(1.0, FUTURE_STEPS + 1)
    # Objects that leave the picture go on. Without them the network would learn that none does.
    beyond = (steps - motion.remaining[rows, None]).clip(0)
    ahead = motion.around(rows, steps) + beyond * exits[:, None]
    future = (ahead - motion.position[rows, None]) / pace[:, None]
    return (
        inputs.astype(np.float16),
        np.ascontiguousarray(as_xy(future).transpose(0, 2, 1), np.float32),
        (beyond < TOLERANCE) | (exits[:, None] != 0),
        (np.abs(pace) / unit).astype(np.float32),
    )
