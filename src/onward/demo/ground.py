"""The ground as a picture from above: grass, footways, roads, markings and shadows."""

import cv2
import numpy as np

from onward.core.types import Array, Image
from onward.demo import plan
from onward.demo.shapes import Colour, Mesh, rectangle, shadow

PX_PER_M = 20
WEST, NORTH, SIZE_WH = -42, 76, (134 * PX_PER_M, 102 * PX_PER_M)
PICTURE_TO_GROUND = np.array([[1 / PX_PER_M, 0, WEST], [0, -1 / PX_PER_M, NORTH], [0, 0, 1]])
GRASS, PAVING, GRAVEL = (122, 164, 92), (204, 198, 188), (216, 196, 156)
KERB, ASPHALT, PAINT = (228, 226, 220), (98, 101, 108), (236, 236, 228)
# OpenCV takes coordinates in fixed point, with this many bits after the point.
SHIFT = 4


def ground(scenery: Mesh) -> Image:
    picture = np.empty((*SIZE_WH[::-1], 3), np.uint8)
    picture[:] = GRASS
    main, side, drive = (
        plan.curve(road, plan.ROAD_BEND) for road in (plan.MAIN_ROAD, plan.SIDE_ROAD, plan.DRIVE)
    )
    for path in (plan.PARK_PATH, plan.SQUARE_PATH):
        _stroke(picture, plan.curve(path, 4), 2.6, GRAVEL)
    _fill(picture, rectangle((27, 50), (41, plan.HALL_FRONT), 0), PAVING)
    turns = [
        plan.curve([(x + reach, 0), (x, 0), (x, 20)], plan.ROAD_BEND)
        for x in (plan.SIDE_ROAD[0][0], plan.DRIVE[0][0])
        for reach in (-20, 20)
    ]
    for road in (main, side, *turns[:2]):
        _stroke(picture, road, 13, PAVING)
    _joints(picture)
    for margin, colour in ((0.5, KERB), (0, ASPHALT)):
        for road in (main, side, drive, *turns):
            _stroke(picture, road, 7 + margin, colour)
    _markings(picture, main, side)
    return np.asarray(cv2.multiply(picture, _light(scenery), scale=1 / 200), np.uint8)


def _joints(picture: Image) -> None:
    for lines in (picture[::PX_PER_M], picture[:, ::PX_PER_M]):
        lines[(lines == PAVING).all(-1)] = np.multiply(PAVING, 0.9)


def _markings(picture: Image, main: Array, side: Array) -> None:
    for line in (main[np.abs(main[:, 0] - 42) > 9], side[side[:, 1] > 12]):
        for dash in line[: len(line) // 16 * 16].reshape(-1, 16, 2)[:, :8]:
            if np.ptp(dash, axis=0).max() < 3:
                _stroke(picture, dash, 0.14, PAINT)
    for offset in np.arange(-3.25, 3.3):
        _fill(picture, rectangle((34.6, 37.4), (offset, offset + 0.5), 0), PAINT)
        _fill(picture, rectangle((45 + offset, 45.5 + offset), (7.8, 10.4), 0), PAINT)


def _light(scenery: Mesh) -> Array:
    """A gain for each pixel and colour, where 200 is 1: bluish shadows, patches and grain."""
    shade = np.zeros(SIZE_WH[::-1], np.uint8)
    for face in _fixed(shadow(scenery.corners)):
        cv2.fillConvexPoly(shade, face, 255, shift=SHIFT)
    shade = cv2.blur(shade, (5, 5))
    rng = np.random.default_rng(0)
    light = np.zeros_like(shade)
    for cell_px, depth in ((120, 14), (16, 6), (2, 10)):
        noise = rng.integers(0, depth, np.floor_divide(shade.shape, cell_px), np.uint8)
        light += cv2.resize(noise, SIZE_WH)
    return cv2.merge([cv2.addWeighted(light, 1, shade, -dark, 187) for dark in (0.27, 0.24, 0.18)])


def _fixed(metres: Array) -> Array:
    pixels = (metres[..., :2] - (WEST, NORTH)) * (PX_PER_M, -PX_PER_M)
    return np.rint(pixels * 2**SHIFT).astype(np.int32)


def _stroke(picture: Image, line: Array, width: float, colour: Colour) -> None:
    outline = np.concatenate(
        [plan.keep_right(line, width / 2), plan.keep_right(line, -width / 2)[::-1]]
    )
    _fill(picture, outline, colour)


def _fill(picture: Image, outline: Array, colour: Colour) -> None:
    cv2.fillPoly(picture, [_fixed(outline)], tuple(colour), cv2.LINE_AA, SHIFT)
