"""A scene's frames, each drawn when it is asked for, and the boxes around its vehicles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from aerial.canvas import SHIFT, placed
from aerial.traffic import Trip, in_picture
from onward.core.geometry import unit_vectors
from onward.core.tracks import Tracks
from onward.core.types import Array, Image

# The outline that casts a vehicle's shadow, in fractions of its length and width.
ROUNDED = np.array([(x, y) for x in (-1, 1) for y in (-1, 1)]) * [[(0.49, 0.25)], [(0.38, 0.5)]]


@dataclass(frozen=True)
class Light:
    """
    Attributes:
        sun: (2,) metres of shadow for each metre of height.
        shade: (3,) what is left of each colour in full shadow.
        tones: (256, 1, 3) the camera's response, haze included.
        blur: In pixels.
        grain: The deviation of the sensor's noise, in grey levels.
    """

    sun: Array
    shade: Array
    tones: Array
    blur: float
    grain: float


def random_light(rng: np.random.Generator) -> Light:
    sun = unit_vectors(np.array(rng.uniform(0, 2 * np.pi))) * np.exp(rng.uniform(-1.1, 0.4))
    depth = rng.uniform(0.45, 0.75) if rng.random() < 0.75 else rng.uniform(0.1, 0.4)
    haze = rng.uniform(50, 135) if rng.random() < 0.1 else rng.uniform(0, 22)
    gain = (
        rng.uniform(0.72, 1.2)
        * (1 + rng.normal(0, 0.02) * np.array([1, 0, -1]))
        * (255 - 0.8 * haze)
    )
    levels = np.linspace(0, 1, 256)[:, None, None] ** rng.uniform(0.85, 1.15)
    tones = np.clip(haze * np.array([0.97, 1, 1.04]) + gain * levels, 0, 255).astype(np.uint8)
    shade = 1 - depth * np.array([1.05, 1, 0.86])
    return Light(sun, shade, tones, rng.uniform(0.4, 0.85), rng.uniform(0.5, 3))


@dataclass(frozen=True, eq=False)
class DrawnFrames(Sequence[Image]):
    """
    Attributes:
        layers: (H, W, 3) how much each pixel is in shadow, under a tree and under a bridge.
    """

    background: Image
    layers: Array
    px_per_m: float
    light: Light
    trips: list[Trip]
    frames: int
    seed: int

    def __len__(self) -> int:
        return self.frames

    def __getitem__(self, frame: Any) -> Any:
        if isinstance(frame, slice):
            return [self[number] for number in range(self.frames)[frame]]
        frame = range(self.frames)[frame]
        picture = self.background.copy()
        for trip in self.trips:
            self._draw(picture, trip, frame)
        blurred = cv2.GaussianBlur(picture, (5, 5), self.light.blur)
        noise = np.random.default_rng([self.seed, frame]).integers(
            0, 256, picture.shape[:2], np.uint8
        )
        weight = self.light.grain / 74  # the deviation of a uniform byte
        toned, grain = cv2.LUT(blurred, self.light.tones), cv2.merge([noise] * 3)
        return cv2.addWeighted(toned, 1, grain, weight, -128 * weight)

    def _draw(self, picture: Image, trip: Trip, frame: int) -> None:
        vehicle, heading, light = trip.vehicle, trip.heading[frame], self.light
        centre, size = trip.position[frame] * self.px_per_m - 0.5, picture.shape[1::-1]
        reach = (vehicle.length / 2 + 1 + vehicle.height * np.hypot(*light.sun)) * self.px_per_m
        if not ((centre > 1 - reach) & (centre + 1 - reach < size)).all():
            return
        low, high = (np.clip(centre + r, 0, size).astype(int) for r in (-reach, reach))
        window, centre = np.s_[low[1] : high[1], low[0] : high[0]], centre - low
        middle = (np.array(vehicle.sprite.shape[1::-1]) - 1) / 2
        warp = cv2.getRotationMatrix2D(middle, -np.degrees(heading), 1)
        warp[:, 2] += centre - middle
        body = cv2.warpAffine(vehicle.sprite, warp, high - low).astype(np.float32)
        if vehicle.glint is not None:
            spot = centre - light.sun / np.hypot(*light.sun) * 0.55 * self.px_per_m
            spot += unit_vectors(heading) * vehicle.glint * self.px_per_m
            cv2.circle(body, np.rint(spot).astype(int), 1, (250, 250, 245, 255), -1)

        # The lower body is wide and the cabin narrow, so the shadow tapers.
        under = placed(
            ROUNDED.reshape(-1, 2) * (vehicle.length, vehicle.width), np.zeros(2), heading
        )
        top = under * (0.6 if vehicle.height < 2 else 1) + light.sun * vehicle.height
        swept = np.concatenate([under, under + light.sun * 0.7, top]) * self.px_per_m + centre
        cast = np.zeros(body.shape[:2], np.uint8)
        cv2.fillConvexPoly(
            cast, cv2.convexHull((swept * 2**SHIFT).astype(np.int32)), 255, shift=SHIFT
        )
        shaded, tree, bridge = self.layers[window].transpose(2, 0, 1)[..., None] / np.float32(255)
        shown = 1 - (tree if trip.on_bridge else np.maximum(tree, bridge))
        darkness = (1 - light.shade).astype(np.float32)
        behind = picture[window] * (
            1 - cv2.blur(cast, (2, 2))[..., None] / 255 * shown * (1 - shaded) * darkness
        )
        colour = body[..., :3] * (1 - shaded * darkness)
        picture[window] = np.minimum(behind + shown * (colour - behind * body[..., 3:] / 255), 255)


def boxes(
    rng: np.random.Generator, trips: list[Trip], size_m: Array, px_per_m: float, sun: Array
) -> Tracks:
    """Loose upright boxes that take in some shadow, while a vehicle's centre is in the picture."""
    frames, ids, rows = [], [], []
    slack, shadow_share = rng.uniform(0, 0.35), rng.uniform(0, 0.35)
    for number, trip in enumerate(trips):
        shown = np.flatnonzero(in_picture(trip.position, size_m))
        axis, vehicle = np.abs(unit_vectors(trip.heading[shown])), trip.vehicle
        half = (axis * vehicle.length + axis[:, ::-1] * vehicle.width) / 2
        half += slack - 0.3 * axis.prod(1, keepdims=True) + rng.normal(0, 0.1, 2)
        centre = trip.position[shown] + rng.normal(0, 0.1, half.shape)
        spill = sun * shadow_share * vehicle.height
        rows.append(
            np.c_[centre - half + np.minimum(spill, 0), centre + half + np.maximum(spill, 0)]
        )
        frames.append(shown)
        ids.append(np.full(len(shown), number + 1))
    return Tracks(
        np.concatenate(frames), np.concatenate(ids), np.concatenate(rows) * px_per_m, "car"
    )
