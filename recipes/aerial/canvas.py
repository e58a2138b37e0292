"""Drawing in metres on a picture or a mask, and the noise that textures are made of."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from aerial.roads import beside
from onward.core.geometry import unit_vectors
from onward.core.types import Array

Colour: TypeAlias = float | tuple[float, ...] | Array
# OpenCV takes coordinates in fixed point, with this many bits after the point.
SHIFT = 4


@dataclass(frozen=True)
class Canvas:
    pixels: Array
    px_per_m: float

    @property
    def size_m(self) -> Array:
        return np.divide(self.pixels.shape[1::-1], self.px_per_m)

    def blank(self, channels: int = 1) -> "Canvas":
        shape = self.pixels.shape[:2] + ((channels,) if channels > 1 else ())
        return Canvas(np.zeros(shape, np.uint8), self.px_per_m)

    def fill(self, outline: Array, colour: Colour) -> None:
        fixed = np.rint((outline * self.px_per_m - 0.5) * 2**SHIFT).astype(np.int32)
        # OpenCV's smooth edges make a shape a pixel too fat, so edges are blurred later instead.
        cv2.fillPoly(self.pixels, [fixed], np.ravel(colour).tolist(), shift=SHIFT)

    def stroke(self, line: Array, width: float | Array, colour: Colour) -> None:
        if len(line) > 1:
            self.fill(
                np.concatenate([beside(line, width / 2), beside(line, -width / 2)[::-1]]), colour
            )

    def thin(self, lines: list[Array], colour: Colour, width_px: int = 1) -> None:
        fixed = [
            np.rint((line * self.px_per_m - 0.5) * 2**SHIFT).astype(np.int32) for line in lines
        ]
        cv2.polylines(
            self.pixels, fixed, False, np.ravel(colour).tolist(), width_px, cv2.LINE_AA, SHIFT
        )

    def disc(self, centre: Array, radius: float, colour: Colour) -> None:
        self.fill(centre + radius * unit_vectors(np.linspace(0, 2 * np.pi, 14)), colour)

    def at(self, points: Array) -> Array:
        """The values under (..., 2) points, or at the nearest edge."""
        limit = np.subtract(self.pixels.shape[1::-1], 1)
        index = np.clip(points * self.px_per_m, 0, limit).astype(int)
        return self.pixels[index[..., 1], index[..., 0]]

    def noise(self, rng: np.random.Generator, *octaves: tuple[float, float]) -> Array:
        """A float32 field about 0, summed from (grain in metres, deviation) octaves."""
        total = np.zeros(self.pixels.shape[:2], np.float32)
        for grain, deviation in octaves:
            cells = (self.size_m[::-1] / grain).astype(int) + 2
            field = rng.standard_normal(cells, np.float32) * np.float32(deviation)
            total += cv2.resize(field, total.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return total

    def blend(self, colour: Colour, alpha: Array) -> None:
        """Mix in a colour or a picture, by an (H, W) weight from 0 to 1."""
        weight = np.clip(alpha, 0, 1).astype(np.float32, copy=False)
        over = np.asarray(colour)
        if over.ndim < 3:
            over = cv2.merge([np.full(weight.shape, np.clip(c, 0, 255), np.uint8) for c in over])
        self.pixels[:] = cv2.blendLinear(over, self.pixels, weight, 1 - weight)

    def scale(self, gain: Array) -> None:
        """Multiply by an (H, W) gain."""
        gains = cv2.merge([gain.astype(np.float32, copy=False)] * 3)
        self.pixels[:] = cv2.multiply(self.pixels, gains, dtype=cv2.CV_8U)


def placed(points: Array, origin: Array, heading: float) -> Array:
    """(forwards, right) offsets from something at `origin`, as points of the picture."""
    cos, sin = np.cos(heading), np.sin(heading)
    return origin + points @ np.array([[cos, sin], [-sin, cos]])


def oblong(length: float, width: float) -> Array:
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2)


def tinted(rng: np.random.Generator, colour: Colour, spread: float = 0.12) -> Array:
    """The colour, a little lighter or darker and very slightly off in hue."""
    return np.clip(np.multiply(colour, rng.normal(1, spread)) + rng.normal(0, 1.5, 3), 0, 255)
