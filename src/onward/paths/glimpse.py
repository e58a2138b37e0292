"""The pixels about one object, and what the backbone makes of them from three points of view."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.geometry import centres, sizes
from onward.core.types import Array, Image
from onward.features.edges import line_harmonics, strength_along
from onward.features.resnet import resnet_stages
from onward.features.scene import channels_first, resized, standardised
from onward.paths.compass import FINE_ANGLES

# Each patch's side, and the length of the box's diagonal in it.
CLOSE_SIDE, CLOSE_DIAGONAL = 96, 64
LINES_SIDE, LINES_DIAGONAL = 160, 40
WIDE_SIDE, WIDE_DIAGONAL = 112, 13
UPRIGHT_WH, UPRIGHT_MARGINS = (56, 112), (1.3, 1.15)
LINE_CELL = 4
AXIS_CUES = 5
BODY_FEATURES, ROAD_FEATURES, POSE_FEATURES = 192 * 10, 128 * 12, 128 * 35 + 256 * 7


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Patches at fixed scales, and (FINE, AXIS_CUES) hints at the line along which it lies."""

    close: Image
    wide: Image
    upright: Image
    axis_cues: Tensor

    @classmethod
    def of(cls, image: Image, xyxy: Array) -> "Glimpse":
        centre, size_wh = centres(xyxy), sizes(xyxy)
        diagonal = np.hypot(*size_wh)
        close, lines, wide = (
            _patch(image, centre, np.full(2, side * diagonal / length), (side, side))
            for side, length in (
                (CLOSE_SIDE, CLOSE_DIAGONAL),
                (LINES_SIDE, LINES_DIAGONAL),
                (WIDE_SIDE, WIDE_DIAGONAL),
            )
        )
        upright = _patch(image, centre, size_wh * UPRIGHT_MARGINS, UPRIGHT_WH)
        return cls(close, wide, upright, _axis_cues(lines, size_wh * LINES_DIAGONAL / diagonal))

    def body(self, axis: float) -> Tensor:
        """How the object's two ends differ along `axis`. Reversing the axis flips the sign."""
        strip = _turned(self.close, axis, (80, 32))
        views = np.stack([strip, strip[::-1], strip[:, ::-1], strip[::-1, ::-1]])
        fine, coarse = _stages(views, 2)
        # Only the middle counts: beside it is the shadow, which differs with each scene.
        middle = torch.cat([functional.avg_pool2d(fine, 2), coarse], 1)[:, :, 1:3].mean(2).sqrt_()
        return (middle[0] + middle[1] - middle[2] - middle[3]).flatten()

    def road(self, axis: float) -> Tensor:
        """How its left differs from its right, which shows the side of the road that it is on."""
        strip = _turned(self.wide, axis, (48, 96))
        across = _stages(np.stack([strip, strip[::-1, ::-1]]), 2)[1].mean(3).sqrt_()
        return (across[0] - across[1]).flatten()

    def pose(self, mirrored: bool = False) -> Tensor:
        """The object as it stands in the picture, which suits a slanted view."""
        picture = standardised(self.upright)[np.newaxis, :, :: -1 if mirrored else 1].copy()
        _, middle, coarse = _stages(picture, 3)
        pooled = ((middle, (7, 4)), (middle, (7, 1)), (coarse, (7, 1)))
        return torch.cat([functional.adaptive_avg_pool2d(*p).flatten() for p in pooled]).sqrt_()


def _stages(images: Array, count: int) -> list[Tensor]:
    return [channels_first(maps) for maps in resnet_stages(images, count)]


def _axis_cues(patch: Image, size_wh: Array) -> Tensor:
    harmonics = line_harmonics(standardised(patch), 0.9, LINE_CELL)
    offsets = (np.arange(len(harmonics)) + 0.5) * LINE_CELL - LINES_SIDE / 2
    widths = np.array([0.3 * size_wh + 1, (15, 15), (30, 30), (60, 60)])
    across, down = np.exp(-0.5 * (offsets / widths.T[..., None]) ** 2)
    pooled = np.tensordot(down[:, :, None] * across[:, None], harmonics)
    lines = strength_along(pooled / (pooled[:, :1].real + 1e-6), FINE_ANGLES)
    elongation = np.log(size_wh[0] / size_wh[1]).clip(-1, 1) * np.cos(2 * FINE_ANGLES)
    return torch.tensor(np.c_[np.log(lines.T + 0.2), elongation], dtype=torch.float32)


def _patch(image: Image, xy: Array, extent_wh: Array, size_wh: tuple[int, int]) -> Image:
    """The `extent_wh` pixels about `xy`, resized, with the image's edge repeated past it."""
    limit, scale = np.array(image.shape[1::-1]), size_wh / extent_wh
    low = np.clip(xy - extent_wh / 2 - 2, 0, limit - 1).astype(int)
    high = np.clip(xy + extent_wh / 2 + 2, low + 1, limit).astype(int)
    # Shrinking first, by area, keeps a large object free of aliasing.
    small = np.ceil((high - low) * np.minimum(scale, 1)).astype(int)
    part = resized(image[low[1] : high[1], low[0] : high[0]], small.tolist())
    rest = scale * (high - low) / small
    warp = np.c_[np.diag(rest), np.divide(size_wh, 2) - (xy - low) * scale + (rest - 1) / 2]
    patch = cv2.warpAffine(part, warp, size_wh, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return np.asarray(patch, np.uint8)


def _turned(patch: Image, radians: float, size_wh: tuple[int, int]) -> Image:
    """The middle of a square patch, turned so that `radians` points right."""
    middle = (len(patch) - 1) / 2
    warp = cv2.getRotationMatrix2D((middle, middle), np.degrees(radians), 1)
    warp[:, 2] += (np.array(size_wh) - 1) / 2 - middle
    return standardised(np.asarray(cv2.warpAffine(patch, warp, size_wh), np.uint8))
