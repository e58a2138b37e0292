"""The site's plan, in metres: its cameras, its roads and footways, and the routes taken on them.

A main road runs from west to east past `street` and `junction`. There a side road leaves to the
north, and bends east beside a square and a hall, which `entrance` watches.
"""

from typing import TypeAlias

import numpy as np

from onward.core.geometry import resample
from onward.core.types import Array
from onward.demo.view import View

Waypoints: TypeAlias = list[tuple[float, float]]

VIEWS = (
    View("street", (10, -16, 13), (1.5, 3), 1.0, cast=(1.07, 1.0, 0.89)),
    View("junction", (35, -16, 16), (43.8, 2.3), 1.02, cast=(0.91, 0.99, 1.08)),
    View("entrance", (49, 28, 12), (40.5, 47), 1.0, cast=(0.97, 1.03, 0.96)),
)
STEP = 0.25

MAIN_ROAD: Waypoints = [(-45, 0), (95, 0)]
SIDE_ROAD: Waypoints = [(45, 0), (45, 46), (95, 46)]
DRIVE: Waypoints = [(8, 0), (8, 80)]
PARK_PATH: Waypoints = [(1, 5), (-2, 10), (-8, 13), (-12, 22), (-14, 38), (-30, 60), (-45, 66)]
SQUARE_PATH: Waypoints = [(36, 46), (28, 42), (11, 40)]
FOUNTAIN = (36.5, 47.5)
HALL_FRONT = 56.0
DOOR = (32.5, HALL_FRONT)
# The way to the hall's door runs behind this wall, which hides the lower half of its users.
WALL_X, WALL_Y, WALL_HEIGHT = (28.0, 39.0), (54.1, 54.4), 1.1

_WEST, _EAST, _NORTH_EAST = (-32, 0), (78, 0), (70, 46)
# Each is a centre line, driven in both directions on its right, and how popular it is.
CAR_ROUTES: list[tuple[Waypoints, float]] = [
    ([_WEST, _EAST], 3),
    ([_WEST, (45, 0), (45, 46), _NORTH_EAST], 4),
    ([_EAST, (45, 0), (45, 46), _NORTH_EAST], 2),
    ([(8, 40), (8, 0), _EAST], 1),
]

_TO_DOOR: Waypoints = [(40, 44), (41, 50), (40.6, 55), (33, 55), (32.5, 55.2), (32.5, 56.2)]
_PARK: Waypoints = [(-13.2, 32), *PARK_PATH[3::-1]]
WALKING_ROUTES: list[tuple[Waypoints, float]] = [
    ([(-30, 5), (37, 5), (40, 8), *_TO_DOOR], 3),
    ([*_PARK, (37, 5), (40, 8), *_TO_DOOR], 3),
    ([(-30, -5), (36, -5), (36, 5), (40, 8), *_TO_DOOR], 2),
    ([(76, 5), (53, 5), (50, 9), (40, 9), (40, 42), (36, 43.5), (28, 42), (16, 40.8)], 2),
    ([(-30, -5), (68, -5)], 2),
    ([*_PARK, (37, 5), (40, 9), (50, 9), (53, 5), (76, 5)], 2),
    ([(16, 40.8), (28, 42), (33, 44.5), (33.5, 50), (39, 51.5), *_TO_DOOR[2:]], 1),
]
ROAD_BEND, FOOT_BEND = 9.0, 2.0


def curve(waypoints: Waypoints, bend: float) -> Array:
    """(N, 2) points `STEP` apart, with each corner rounded from up to `bend` metres before it."""
    points = np.array(waypoints, float)
    t = np.linspace(0, 1, 60)[:, None]
    pieces = [points[:1]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        back, on = (
            leg * min(0.5, bend / np.hypot(*leg)) for leg in (before - corner, after - corner)
        )
        pieces.append(corner + (1 - t) ** 2 * back + t**2 * on)
    return resample(np.concatenate([*pieces, points[-1:]]), STEP)


def keep_right(line: Array, metres: float) -> Array:
    """The line shifted to the right of its direction of travel."""
    along = np.gradient(line, axis=0)
    return line + metres * along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
