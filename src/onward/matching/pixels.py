"""Crops as the paper takes them: every crop of a camera scaled to the same pixels."""

from collections.abc import Iterator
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
Shot: TypeAlias = tuple[Tensor, Tensor]  # (P, 3) kernel coordinates, and a (P,) silhouette


def usual_shape(crops: Thumbnails, pixels: int) -> Shape:
    """About `pixels` pixels in the crops' median proportions, and no more than they have."""
    sizes = np.array([track[0].shape[:2] for track in crops.tracks], float)
    area, tallness = min(pixels, np.median(sizes.prod(1))), np.median(sizes[:, 0] / sizes[:, 1])
    return max(1, round((area * tallness) ** 0.5)), max(1, round((area / tallness) ** 0.5))


def scaled(thumbnail: Array, shape: Shape) -> tuple[Array, Array]:
    """A crop's (P, 3) RGB pixels and (P,) silhouette, which is never empty."""
    pixels = cv2.resize(thumbnail, shape[::-1], interpolation=cv2.INTER_AREA).reshape(-1, 4)
    return pixels[:, :3], pixels[:, 3] >= pixels[:, 3].max() / 2


@dataclass(frozen=True)
class Sampling:
    """How each camera's crops become the inputs of the kernel."""

    kernel: ColourKernel
    shapes: tuple[Shape, Shape]

    def shape(self, side: Side) -> Shape:
        return self.shapes[SIDES.index(side)]

    def shots(self, track: tuple[Array, ...], side: Side) -> Iterator[Shot]:
        for thumbnail in track:
            pixels, mask = scaled(thumbnail, self.shape(side))
            yield self.kernel.coordinates(pixels, side), torch.from_numpy(mask).float()

    def project(self, crops: Thumbnails, side: Side, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Sum each track's φ and silhouette under (R, P) `weights`: (N, R, terms) and (N, R)."""
        colours = torch.zeros(len(crops), len(weights), self.kernel.terms)
        areas = torch.zeros(len(crops), len(weights))
        for track, colour, area in zip(crops.tracks, colours, areas, strict=True):
            for coordinates, mask in self.shots(track, side):
                colour.addmm_(weights * mask, self.kernel.factors(coordinates).T)
                area.addmv_(weights, mask)
        return colours, areas

    def stored(self) -> Stored:
        settings = {"space": self.kernel.space, "shapes": self.shapes}
        return Stored(settings, {"maps": self.kernel.maps, "bounds": self.kernel.bounds})

    @classmethod
    def from_stored(cls, stored: Stored) -> "Sampling":
        settings, arrays = stored.settings, stored.arrays
        a, b = map(tuple, settings["shapes"])
        return cls(ColourKernel(settings["space"], arrays["maps"], arrays["bounds"]), (a, b))
