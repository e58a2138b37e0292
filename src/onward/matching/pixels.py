"""Crops as the paper takes them: every crop of a camera scaled to the same pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
import torch
from torch import Tensor

from onward.core.types import Array
from onward.io.model_file import Stored
from onward.matching.described import Thumbnails
from onward.matching.kernel import ColourKernel
from onward.matching.options import SIDES, Side

Shape: TypeAlias = tuple[int, int]  # height, width
_BATCH = 16  # More would spill from the processor's cache.


def usual_shape(crops: Thumbnails, pixels: int) -> Shape:
    """About `pixels` pixels in the crops' median proportions, and no more than they have."""
    sizes = np.array([track[0].shape[:2] for track in crops.tracks], float)
    area, tallness = min(pixels, np.median(sizes.prod(1))), np.median(sizes[:, 0] / sizes[:, 1])
    return max(1, round((area * tallness) ** 0.5)), max(1, round((area / tallness) ** 0.5))


def scaled(thumbnails: Sequence[Array], shape: Shape) -> tuple[Array, Array]:
    """The crops' (N, P, 3) RGB pixels and (N, P) silhouettes, none of which is empty."""
    small = [cv2.resize(x, shape[::-1], interpolation=cv2.INTER_AREA) for x in thumbnails]
    pixels = np.array(small).reshape(len(small), shape[0] * shape[1], 4)
    return pixels[..., :3], pixels[..., 3] >= pixels[..., 3].max(axis=1, keepdims=True) / 2


@dataclass(frozen=True)
class Sampling:
    """How each camera's crops become the inputs of the kernel."""

    kernel: ColourKernel
    shapes: tuple[Shape, Shape]

    def shape(self, side: Side) -> Shape:
        return self.shapes[SIDES.index(side)]

    def shots(self, thumbnails: Sequence[Array], side: Side) -> tuple[Tensor, Tensor]:
        """The crops' (N, P, 3) kernel coordinates and (N, P) silhouettes."""
        pixels, masks = scaled(thumbnails, self.shape(side))
        return self.kernel.coordinates(pixels, side), torch.from_numpy(masks).float()

    def project(self, crops: Thumbnails, side: Side, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Sum each track's φ and silhouette under (R, P) `weights`: (N, R, terms) and (N, R)."""
        colours = torch.zeros(len(crops), len(weights), self.kernel.terms)
        areas = torch.zeros(len(crops), len(weights))
        shots = [(row, shot) for row, track in enumerate(crops.tracks) for shot in track]
        for start in range(0, len(shots), _BATCH):
            rows, thumbnails = zip(*shots[start : start + _BATCH], strict=True)
            coordinates, masks = self.shots(thumbnails, side)
            inside = weights * masks[:, None]
            colours.index_add_(0, torch.tensor(rows), self.kernel.summed(coordinates, inside))
            areas.index_add_(0, torch.tensor(rows), inside.sum(2))
        return colours, areas

    def stored(self) -> Stored:
        settings = {"space": self.kernel.space, "shapes": self.shapes}
        return Stored(settings, {"maps": self.kernel.maps, "bounds": self.kernel.bounds})

    @classmethod
    def from_stored(cls, stored: Stored) -> "Sampling":
        settings, arrays = stored.settings, stored.arrays
        a, b = map(tuple, settings["shapes"])
        return cls(ColourKernel(settings["space"], arrays["maps"], arrays["bounds"]), (a, b))
