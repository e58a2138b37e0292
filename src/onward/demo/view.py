"""A pinhole camera above the site."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from onward.core.types import Array


@dataclass(frozen=True)
class View:
    """
    Attributes:
        eye: Where the camera hangs, in metres.
        target: The point on the ground at the centre of its picture.
        focal: Its focal length, in picture widths.
        cast: Its gains for red, green and blue.
    """

    name: str
    eye: tuple[float, float, float]
    target: tuple[float, float]
    focal: float
    cast: tuple[float, float, float] = (1, 1, 1)
    size_wh: tuple[int, int] = (640, 360)

    @cached_property
    def matrix(self) -> Array:
        """Takes an offset from the eye to (x, y, 1) in pixels, times its depth."""
        forward = np.subtract((*self.target, 0), self.eye)
        right = np.cross(forward, (0, 0, 1))
        axes = np.array([right, np.cross(forward, right), forward])
        width, height = self.size_wh
        focal = self.focal * width
        lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        return lens @ (axes / np.linalg.norm(axes, axis=1, keepdims=True))

    @cached_property
    def ahead(self) -> Array:
        """The direction of view along the ground, as a unit (x, y)."""
        offset = np.subtract(self.target, self.eye[:2])
        return offset / np.hypot(*offset)

    @cached_property
    def ground_to_picture(self) -> Array:
        """The homography from (x, y) in metres to pixels."""
        return np.column_stack([self.matrix[:, :2], -self.matrix @ self.eye])

    def project(self, points: Array) -> Array:
        """(..., 3) metres as (..., 2) pixels. What is behind the camera lands far outside."""
        scaled = self.matrix @ points.reshape(-1, 3).T + self.ground_to_picture[:, 2:]
        return (scaled[:2] / np.maximum(scaled[2], 0.1)).T.reshape(*points.shape[:-1], 2)

    def rays(self, pixels: Array) -> Array:
        """The offset from the eye, at unit depth, of each (H, W, 2) pixel."""
        return cv2.transform(pixels.astype(np.float32), np.linalg.inv(self.matrix))

    def footprint(self) -> Array:
        """The (4, 3) corners of the ground in view."""
        rays = self.rays(np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]]) * self.size_wh)[0]
        return self.eye - rays * (self.eye[2] / rays[:, 2:])
