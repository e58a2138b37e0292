"""One camera's frames: the fixed scene drawn once, and each moving body drawn over it."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from onward.core.types import Array, Image
from onward.demo.ground import PICTURE_TO_GROUND, SHIFT
from onward.demo.shapes import Mesh, lit, shadow, turn
from onward.demo.traffic import Journey
from onward.demo.view import View

# Everything is drawn this many times too large and then shrunk, to smooth its edges.
OVERSAMPLE = 2
SHADOW_RGBA = (0, 2, 10, 84)


class Painter:
    def __init__(self, view: View, ground: Image, scenery: Mesh) -> None:
        self.view = view
        width, height = (OVERSAMPLE * side for side in view.size_wh)
        homography = np.diag([OVERSAMPLE, OVERSAMPLE, 1]) @ view.ground_to_picture
        picture = cv2.warpPerspective(
            ground, homography @ PICTURE_TO_GROUND, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        # How far ahead of the camera, along the ground, the scenery in each pixel stands.
        self._ahead = self._draw_scenery(picture, scenery)
        shrunk = cv2.resize(picture, view.size_wh, interpolation=cv2.INTER_AREA)
        self.background: Image = np.clip(shrunk * view.cast, 0, 255).astype(np.uint8)

    def cast_list(self, journeys: Sequence[Journey], frames: int) -> list[list[int]]:
        """For each frame, the numbers of the journeys in or near the picture, furthest first."""
        near: list[list[tuple[float, int]]] = [[] for _ in range(frames)]
        for number, journey in enumerate(journeys):
            reach = np.abs(journey.body.corners[..., :2]).max() + 0.5
            around = np.array(list(product((-reach, reach), (-reach, reach), (0, 2))))
            bounds = self.view.project(np.pad(journey.position, ((0, 0), (0, 1)))[:, None] + around)
            overlaps = (bounds.max(1) > 0) & (bounds.min(1) < self.view.size_wh)
            for row in np.flatnonzero(overlaps.all(1)):
                if 0 <= journey.first + row < frames:
                    near[journey.first + row].append(
                        (-journey.position[row] @ self.view.ahead, number)
                    )
        return [[number for _, number in sorted(present)] for present in near]

    def draw(self, picture: Image, journey: Journey, frame: int) -> tuple[Array, float] | None:
        """Draw a body. Gives the box of what shows and its share of the whole, if any shows."""
        row, body, view = frame - journey.first, journey.body, self.view
        rotation, position = turn(journey.heading[row]), journey.position[row]
        corners = body.corners @ rotation + (*position, 0)
        corners += (body.swing * journey.stride[row])[..., None] * rotation[0]
        outline, shade = view.project(corners), view.project(shadow(corners))
        x, y, width, height = cv2.boundingRect(
            np.concatenate([outline, shade], dtype=np.float32).reshape(-1, 2)
        )
        low, high = np.array([x, y]), np.array([x + width, y + height])
        (left, top), (right, bottom) = np.maximum(low, 0), np.minimum(high, view.size_wh)
        if left >= right or top >= bottom:
            return None

        sprite = np.zeros((*(OVERSAMPLE * (high - low)[::-1]), 4), np.uint8)
        hull = cv2.convexHull(_fixed(shade - low).reshape(-1, 2))
        cv2.fillConvexPoly(sprite, hull, SHADOW_RGBA, shift=SHIFT)
        normals = body.normals @ rotation
        nearness = 10 * body.order[:, 2] - body.order[:, :2] @ (rotation[:2, :2] @ view.ahead)
        order = np.argsort(nearness, kind="stable")
        order = order[self._facing(corners, normals)[order]]
        colours = (lit(body.colours, normals) * view.cast)[order].tolist()
        for face, colour in zip(_fixed(outline[order] - low), colours, strict=True):
            cv2.fillConvexPoly(sprite, face, (*colour, 255), shift=SHIFT)
        whole = np.count_nonzero(sprite[..., 3] == 255)

        sprite = sprite[_window(left - low[0], top - low[1], right - low[0], bottom - low[1])]
        in_front = self._ahead[_window(left, top, right, bottom)] > float(position @ view.ahead)
        sprite = cv2.copyTo(sprite, in_front.view(np.uint8))
        solid = (sprite[..., 3] == 255).view(np.uint8)
        small = cv2.resize(sprite, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        behind = picture[top:bottom, left:right]
        clear = cv2.cvtColor(255 - small[..., 3], cv2.COLOR_GRAY2RGB)
        behind[:] = cv2.add(
            cv2.multiply(behind, clear, scale=1 / 255), cv2.cvtColor(small, cv2.COLOR_RGBA2RGB)
        )
        x, y, width, height = cv2.boundingRect(solid)
        box = np.array([x, y, x + width, y + height]) / OVERSAMPLE + (left, top, left, top)
        return (box, cv2.countNonZero(solid) / whole) if width else None

    def _facing(self, corners: Array, normals: Array) -> Array:
        return np.einsum("fi,fi->f", self.view.eye - corners[:, 0], normals) > 0

    def _draw_scenery(self, picture: Array, scenery: Mesh) -> Array:
        """Draw with a depth buffer, and give each pixel's place along the direction of view."""
        view = self.view
        rays = view.rays(np.indices(picture.shape[1::-1], np.float32).T / OVERSAMPLE)
        depth = np.full(picture.shape[:2], np.inf)
        outlines, colours = view.project(scenery.corners), lit(scenery.colours, scenery.normals)
        lows = np.maximum(np.floor(outlines.min(1)), 0).astype(int)
        highs = np.minimum(np.ceil(outlines.max(1)), view.size_wh).astype(int)
        shown = self._facing(scenery.corners, scenery.normals) & (lows < highs).all(1)
        for face in np.flatnonzero(shown):
            window, normal = _window(*lows[face], *highs[face]), scenery.normals[face]
            mask = np.zeros(depth[window].shape, np.uint8)
            cv2.fillConvexPoly(mask, _fixed(outlines[face] - lows[face]), 1, shift=SHIFT)
            plane = (scenery.corners[face, 0] - view.eye) @ normal
            distance = plane / np.minimum(rays[window] @ normal, -1e-6)
            # Of two faces in one plane, the later wins.
            nearer = mask.view(bool) & (distance < depth[window] + 1e-3)
            depth[window][nearer] = distance[nearer]
            picture[window][nearer] = np.minimum(colours[face], 255)
        ahead = depth * (rays[..., :2] @ view.ahead) + view.eye[:2] @ view.ahead
        return ahead.astype(np.float32)


def _window(left: int, top: int, right: int, bottom: int) -> tuple[slice, slice]:
    return np.s_[OVERSAMPLE * top : OVERSAMPLE * bottom, OVERSAMPLE * left : OVERSAMPLE * right]


def _fixed(pixels: Array) -> Array:
    return ((pixels * OVERSAMPLE - 0.5) * 2**SHIFT).astype(np.int32)
