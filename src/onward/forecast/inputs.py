"""The network's inputs: everything known at a row, turned to the object's heading and measured
in its own steps, so that neither the camera's scale nor its angle has to be learned.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onward.core.types import Array
from onward.features.scene import SceneFeatures
from onward.forecast import traffic as others
from onward.forecast.ground import look
from onward.forecast.motion import PAST_STEPS, TOLERANCE, Motion
from onward.forecast.traffic import GRID, Traffic

LEAST_PACE = 0.35  # of a typical step, so that a standing object's jitter isn't magnified
LEAST_REACH = 0.7
PROBES = (others.RINGS[:, None] * np.exp(1j * others.RAYS)).ravel()

# Each part's shape, the axis that a mirror reverses, and the sign it gives the last axis.
PARTS: dict[str, tuple[tuple[int, ...], int | None, tuple[int, ...]]] = {
    "velocity": ((PAST_STEPS, 2), None, (1, -1)),
    "change": ((PAST_STEPS - 1, 2), None, (1, -1)),
    "speed": ((PAST_STEPS,), None, (1,)),
    "seen": ((PAST_STEPS,), None, (1,)),
    "bearing": ((2,), None, (1, -1)),
    "pace": ((1,), None, (1,)),
    "altered": ((2,), None, (1,)),  # 1 where a training example is reversed, or mirrored
    "flow": ((*GRID, 4), 1, others.FLOW_SIGNS),
    "streams": ((len(others.STREAM_TURNS), others.STREAM_POINTS, 3), 0, others.STREAM_SIGNS),
    "ground": ((*GRID, 3), 1, (1,)),
    "neighbours": ((others.NEIGHBOURS, 8), None, others.NEIGHBOUR_SIGNS),
    "label": ((1,), None, (1,)),
}
_ENDS = np.cumsum([0, *(np.prod(shape) for shape, _, _ in PARTS.values())]).tolist()
COLUMNS = {name: slice(_ENDS[k], _ENDS[k + 1]) for k, name in enumerate(PARTS)}
WIDTH: int = _ENDS[-1]


@dataclass(frozen=True)
class Context:
    """What surrounds one camera's tracks. An input that is None is left at zero.

    Attributes:
        labels: The classes that the network knows.
    """

    present: Traffic | None
    earlier: Traffic | None
    ground: SceneFeatures | None
    labels: Sequence[str]


def describe(
    motion: Motion, rows: Array, since: Array, unit: Array, context: Context
) -> tuple[Array, Array]:
    """The (N, WIDTH) inputs at `rows`, and each object's (N,) pace: a complex step along its
    heading, by which the network's outputs are multiplied.

    Args:
        since: (N,) when each history begins.
        unit: (N,) a typical step in pixels.
    """
    lags = np.minimum(np.arange(PAST_STEPS + 1), (motion.time[rows] - since)[:, None])
    trail = motion.around(rows, -lags)
    seen = np.diff(lags)
    seen[:, 1:] *= seen[:, 1:] > TOLERANCE
    velocity = -np.diff(trail) / np.where(seen > 0, seen, np.inf)
    recency = seen * 0.5 ** np.arange(PAST_STEPS)
    recent = (velocity * recency).sum(1) / np.maximum(recency.sum(1), 1e-12)
    # Rounding must not give a heading to an object that stands still.
    heading = np.exp(1j * np.angle(recent + 1e-4 * unit))
    step = np.hypot(np.abs(recent), LEAST_PACE * unit)
    velocity /= (heading * step)[:, None]
    codes = {label: code for code, label in enumerate(context.labels, 1)}
    parts = {
        "velocity": as_xy(velocity).clip(-10, 10),
        "change": np.arcsinh(6 * as_xy(-np.diff(velocity) * seen[:, 1:])),
        "speed": np.abs(velocity).clip(0, 10),
        "seen": seen,
        "bearing": as_xy(heading**4),  # streets and annotators both favour the picture's axes
        "pace": np.log(step / unit).clip(max=3),
        "label": np.array([codes.get(label, 0) for label in motion.label[rows]]),
    }
    reach = np.maximum(step, LEAST_REACH * unit)
    queries = Traffic(motion.time[rows], motion.position[rows], recent, motion.owner[rows])
    if context.present is not None:
        parts["neighbours"] = others.neighbours(context.present, queries, heading * reach, unit)
    if context.earlier is not None:
        parts["flow"], parts["streams"] = others.flow(context.earlier, queries, heading * reach)
    if context.ground is not None:
        probes = queries.position[:, None] + (heading * reach)[:, None] * PROBES
        parts["ground"] = look(context.ground, probes, trail, reach)
    inputs = np.zeros((len(rows), WIDTH), np.float32)
    for name, part in parts.items():
        inputs[:, COLUMNS[name]] = part.reshape(len(rows), -1)
    return inputs, heading * step


def mirror() -> tuple[Array, Array]:
    """`inputs[:, order] * signs` are the inputs of the same scene seen in a mirror."""
    orders, signs = [], []
    for name, (shape, axis, sign) in PARTS.items():
        columns = np.arange(WIDTH)[COLUMNS[name]].reshape(shape)
        orders.append((columns if axis is None else np.flip(columns, axis)).ravel())
        signs.append(np.broadcast_to(sign, shape).ravel())
    return np.concatenate(orders), np.concatenate(signs)


def as_xy(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=-1)
