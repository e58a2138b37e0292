"""The scene encoder: one dense pass over a frame, shared by all of its objects."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array, Image
from onward.features.resnet import STAGE_CHANNELS, resnet_stages

STRIDE = 8
CHANNELS = sum(STAGE_CHANNELS[:3])


@dataclass(frozen=True)
class SceneFeatures:
    """A (CHANNELS, rows, columns) map whose cells tile an image of `size_wh` exactly."""

    map: Tensor
    size_wh: tuple[int, int]

    def at(self, xy: Array) -> Tensor:
        """The (..., CHANNELS) features at (..., 2) image positions; zero outside the image."""
        grid = torch.tensor(2 * xy / self.size_wh - 1, dtype=torch.float32).reshape(1, 1, -1, 2)
        sampled = functional.grid_sample(self.map[None], grid, align_corners=False)
        return sampled[0, :, 0].T.reshape(*xy.shape[:-1], -1)


def encode_scene(image: Image, scale: float) -> SceneFeatures:
    """Describe `image` after resizing it by about `scale`."""
    height, width = image.shape[:2]
    size = [2 * STRIDE * max(1, round(side * scale / (2 * STRIDE))) for side in (width, height)]
    resized = cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    return SceneFeatures(encode_pixels(resized[np.newaxis])[0], (width, height))


def encode_pixels(images: Array) -> Tensor:
    """(N, CHANNELS, H / STRIDE, W / STRIDE) maps of (N, H, W, 3) images, sides a multiple of 16."""
    fine, middle, coarse = resnet_stages(images, 3)
    coarse = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
    return torch.cat([functional.avg_pool2d(fine, 2), middle, coarse], dim=1)
