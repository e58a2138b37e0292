"""Predicting by copying the route that passes nearest."""

from collections.abc import Sequence

import numpy as np

from onward.core.geometry import direction, wrap
from onward.core.types import Array

LEAST_PX = 200.0  # how far the paper's samples travel; a route's last steps predict nothing


def copy_nearest(routes: Sequence[Array], xy: Array, radians: float | None) -> Array:
    """The rest of one of the (N, 2) routes from its point nearest `xy`, moved to start there.

    A known heading adds how far the two would part over LEAST_PX.
    """
    points = np.concatenate(routes)
    ahead = np.concatenate([np.hypot(*(route - route[-1]).T) for route in routes])
    misfit = np.hypot(*(points - xy).T)
    if radians is not None:
        headings = np.concatenate([direction(np.gradient(route, axis=0)) for route in routes])
        misfit += LEAST_PX * np.abs(wrap(headings - radians))
    row = np.lexsort((misfit, ahead < min(LEAST_PX, 0.8 * ahead.max())))[0]
    ends = np.cumsum([len(route) for route in routes])
    return points[row : ends[ends > row][0]] + (xy - points[row])
