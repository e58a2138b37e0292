"""A crop as a grid of cells, each described by two networks and by its colours."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
import torch
from torch.nn import functional

from onward.compute.cache import digest, recall, remember
from onward.core.types import Array, Image
from onward.features.colour import HISTOGRAM_BINS, cell_histograms
from onward.features.dinov2 import PATCH, WIDTH, dinov2_tokens
from onward.features.resnet import STAGE_CHANNELS, resnet_stages

RECIPE = "cells-1"  # Models and the cache rely on this name: other features need another.
GRID = (12, 5)
_BLOCKS = (4, 6)
_STAGES = 3
# A cell's channels, in order: the family and the width of each group.
GROUPS = (
    *(("dinov2", WIDTH) for _ in _BLOCKS),
    *(("resnet", width) for width in STAGE_CHANNELS[:_STAGES]),
    *(("colour", HISTOGRAM_BINS) for _ in range(2)),
)
ABSOLUTE_COLOUR = len(GROUPS) - 2  # the group that a colour cast changes most


def resized(image: Array, shape: tuple[int, int]) -> Array:
    """An 8-bit image or mask at (height, width), filtered so that shrinking doesn't alias."""
    return np.asarray(PIL.Image.fromarray(image).resize(shape[::-1], PIL.Image.Resampling.BICUBIC))


def cell_features(images: Sequence[Image]) -> Array:
    """(N, cells, channels) int8 features of a small batch of crops of any size and shape."""
    keys = [digest(RECIPE, image) for image in images]
    known = [recall(key) for key in keys]
    fresh = [image for image, found in zip(images, known, strict=True) if found is None]
    computed = iter(_computed(fresh) if fresh else ())
    features = []
    for key, found in zip(keys, known, strict=True):
        if found is None:
            found = {"cells": next(computed)}
            remember(key, found)
        features.append(found["cells"])
    return np.stack(features)


def _computed(images: Sequence[Image]) -> Array:
    def batch(cell_px: int) -> Array:
        return np.stack([resized(i, (GRID[0] * cell_px, GRID[1] * cell_px)) for i in images])

    # Each group is scaled to fill a byte. Roots keep a few strong responses from dominating.
    tokens = dinov2_tokens(batch(PATCH), _BLOCKS)
    stages = resnet_stages(batch(16), _STAGES)
    maps = [
        *(12 * functional.layer_norm(x, (WIDTH,)).permute(0, 3, 1, 2) for x in tokens),
        *(40 * functional.adaptive_avg_pool2d(x, GRID).sqrt() for x in stages),
        *(127 * x.sqrt() for x in cell_histograms(batch(8), GRID)),
    ]
    cells = torch.cat([x.flatten(2).mT for x in maps], dim=2)
    return cells.round_().clamp_(-127, 127).to(torch.int8).numpy()
