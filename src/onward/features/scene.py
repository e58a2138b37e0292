"""The scene encoder: one dense pass over a frame, shared by all of its objects."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array, Image
from onward.features.dinov2 import PATCH, WIDTH, dinov2_tokens
from onward.features.resnet import STAGE_CHANNELS, resnet_stages

RECIPE = "scene-1"  # names these features in the cache; stored models depend on them too
STRIDE = 8
# ResNet's channels come first and place things sharply; DINOv2's are coarse but know what they are.
TEXTURE_CHANNELS = sum(STAGE_CHANNELS[:3])
CHANNELS = TEXTURE_CHANNELS + WIDTH
PIXELS_PER_TOKEN = 24
LAST_BLOCK = 12


@dataclass(frozen=True)
class SceneFeatures:
    """A (CHANNELS, rows, columns) map whose cells tile an image of `size_wh` exactly.

    `pixels` is that image as the networks saw it, STRIDE pixels to a cell.
    """

    map: Tensor
    size_wh: tuple[int, int]
    pixels: Image

    def at(self, xy: Array) -> Tensor:
        """The (..., CHANNELS) features at (..., 2) image positions; zero outside the image."""
        grid = torch.tensor(2 * xy / self.size_wh - 1, dtype=torch.float32).reshape(1, 1, -1, 2)
        sampled = functional.grid_sample(self.map[None], grid, align_corners=False)
        return sampled[0, :, 0].T.reshape(*xy.shape[:-1], -1)


def encode_scene(image: Image, scale: float) -> SceneFeatures:
    """Describe `image` after resizing it by about `scale`."""
    height, width = image.shape[:2]
    size = [STRIDE * max(2, round(side * scale / STRIDE)) for side in (width, height)]
    pixels = standardised(resized(image, size))
    token_size = [PATCH * max(1, round(side / PIXELS_PER_TOKEN)) for side in size]
    maps = [
        *resnet_stages(pixels[np.newaxis], 3),
        *dinov2_tokens(resized(pixels, token_size)[np.newaxis], [LAST_BLOCK]),
    ]
    fine, middle, coarse, tokens = map(channels_first, maps)
    cells = middle.shape[2:]
    parts = [
        functional.avg_pool2d(fine, 2).sqrt_(),
        middle.sqrt_(),
        functional.interpolate(coarse.sqrt_(), cells, mode="bilinear"),
        functional.interpolate(tokens, cells, mode="bilinear"),
    ]
    joined = torch.cat([x[0].permute(1, 2, 0) for x in parts], dim=2)
    return SceneFeatures(joined.permute(2, 0, 1), (width, height), pixels)


def channels_first(maps: Array) -> Tensor:
    return torch.from_numpy(maps).permute(0, 3, 1, 2)


def resized(image: Array, size_wh: list[int]) -> Array:
    shrinks = size_wh[0] < image.shape[1]
    return cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def standardised(image: Image) -> Image:
    """The image at a fixed brightness and contrast, which takes out haze and exposure."""
    mean, deviation = (moment.item() for moment in cv2.meanStdDev(image.reshape(len(image), -1)))
    levels = 115 + 55 * (np.arange(256) - mean) / (deviation + 4)
    return np.asarray(cv2.LUT(image, levels.clip(0, 255).astype(np.uint8)), np.uint8)
