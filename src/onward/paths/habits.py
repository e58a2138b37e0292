"""A camera's remembered routes as maps: how much travel each cell sees, and where it ends."""

import numpy as np
from scipy.ndimage import gaussian_filter

from onward.core.types import Array
from onward.paths.compass import COARSE
from onward.paths.memory import View
from onward.paths.routes import STEP_UNITS

PLACE_BLUR, DIRECTION_BLUR = 1.3, 0.8  # in cells and in coarse directions
STOP_DIRECTION_BLUR = 2.5  # objects turn as they reach a door or a parking place
SCENE_WORTH_ROUTES = 4  # appearance counts for as much as this many remembered routes
BORDER_UNITS = 1.5  # a track that ends this near the edge has left the picture
ENDING_UNITS = 2  # a route this near its end is no evidence that objects go on


def remembered_share(view: View, label: str) -> float:
    """How much of the map a camera's own routes make."""
    routes = float(view.class_weights(label).sum())
    return routes / (routes + SCENE_WORTH_ROUTES)


def with_habits(traffic: Array, view: View, label: str) -> tuple[Array, Array]:
    """Blend (rows, columns, COARSE) `traffic` with what a camera has seen; also give `stops`."""
    if not view.routes:
        return traffic, np.zeros_like(traffic)
    weights = view.class_weights(label)
    passes = _spread(view, weights[view.route_of], traffic.shape, DIRECTION_BLUR)
    share = remembered_share(view, label)
    blended = share * passes / (passes.mean() + 1e-12) + (1 - share) * traffic
    return blended, _stops(view, weights[view.route_of], traffic.shape)


def _stops(view: View, weights: Array, shape: tuple[int, ...]) -> Array:
    """The chance of ending in one step: routes that ended, against those that went on."""
    margin = BORDER_UNITS * view.unit
    lasts = np.array([route.points[-1] for route in view.routes])
    mid_scene = ((lasts > margin) & (lasts < np.subtract(view.size_wh, margin))).all(1)
    ended = (np.array([route.ended for route in view.routes]) & mid_scene)[view.route_of]
    going_on = ~ended | (view.steps_left > ENDING_UNITS / STEP_UNITS)
    ends = _spread(view, weights * ended * (view.steps_left == 0), shape, STOP_DIRECTION_BLUR)
    passes = _spread(view, weights * going_on, shape, STOP_DIRECTION_BLUR)
    # One more route that goes on, so that a single lost track is not taken for a door.
    one_route = 1 / (2 * np.pi * PLACE_BLUR * STOP_DIRECTION_BLUR)
    return ends / (ends + STEP_UNITS * (passes + one_route))


def _spread(view: View, weights: Array, shape: tuple[int, ...], direction_blur: float) -> Array:
    """Blurred counts of route points, each shared between the cells and directions around it."""
    rows, columns, _ = shape
    scaled = view.points[:, ::-1] / view.size_wh[::-1] * (rows, columns) - 0.5
    exact = np.c_[scaled, view.headings * COARSE / (2 * np.pi)]
    counts = np.zeros(rows * columns * COARSE)
    for corner in np.ndindex(2, 2, 2):
        index = np.floor(exact).astype(int) + corner
        flat = np.ravel_multi_index(tuple(index.T), shape, ("clip", "clip", "wrap"))
        counts += np.bincount(flat, weights * (1 - np.abs(exact - index)).prod(1), len(counts))
    return gaussian_filter(
        counts.reshape(shape).astype(np.float32),
        (PLACE_BLUR, PLACE_BLUR, direction_blur),
        mode=("reflect", "reflect", "wrap"),
    )
