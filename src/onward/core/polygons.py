"""Regions of a picture that the user outlines."""

import numpy as np
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.types import Array


def as_polygon(points: ArrayLike, name: str) -> Array:
    """(N, 2) corners in pixels, after checking them. `name` begins the error message."""
    try:
        polygon = np.asarray(points, np.float64)
    except (TypeError, ValueError, OverflowError):
        polygon = np.empty(0)
    if polygon.shape[1:] != (2,) or len(polygon) < 3 or not np.isfinite(polygon).all():
        raise OnwardError(f"{name}: a polygon is three or more points, as [[x, y], [x, y], ...]")
    return polygon


def inside(polygon: Array, points: Array) -> Array:
    """Which of (N, 2) points lie in the polygon, by the even-odd rule."""
    x, y = points[..., 0], points[..., 1]
    odd = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 <= y) != (y1 <= y)) & (x < x0 + (y - y0) / (y1 - y0) * (x1 - x0))
    return odd
