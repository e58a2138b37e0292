"""Boxes, angles and polylines. x runs right, y down, and angles from +x towards +y."""

import numpy as np

from onward.core.types import Array


def centres(xyxy: Array) -> Array:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def sizes(xyxy: Array) -> Array:
    """Width and height."""
    return xyxy[..., 2:] - xyxy[..., :2]


def corners(ltwh: Array) -> Array:
    """(left, top, width, height) as (left, top, right, bottom)."""
    return np.concatenate([ltwh[..., :2], ltwh[..., :2] + ltwh[..., 2:]], axis=-1)


def wrap(radians: Array) -> Array:
    """The same angle within [-pi, pi)."""
    return (radians + np.pi) % (2 * np.pi) - np.pi


def direction(vectors: Array) -> Array:
    """The angle of each (x, y), in radians."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])


def unit_vectors(radians: Array) -> Array:
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def arc_lengths(points: Array) -> Array:
    """The distance travelled to each of a polyline's (N, 2) points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])


def interpolate(at: Array, known_at: Array, values: Array) -> Array:
    """`np.interp` for each column of (N, D) values."""
    return np.stack([np.interp(at, known_at, column) for column in values.T], axis=-1)


def resample(points: Array, step: float = 1.0) -> Array:
    """A polyline's points at every `step` of its length, from its start."""
    arc = arc_lengths(points)
    return interpolate(np.arange(0, arc[-1] + 1e-6, step), arc, points)
