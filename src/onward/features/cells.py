"""A crop as a grid of cells, each described by two networks and by its colours."""

from collections.abc import Sequence

import numpy as np
import PIL.Image

from onward.compute.cache import digest, recall, remember
from onward.core.types import Array, Image
from onward.features.backbone import arithmetic
from onward.features.colour import HISTOGRAM_BINS, cell_histograms
from onward.features.dinov2 import PATCH, WIDTH, dinov2_tokens
from onward.features.resnet import STAGE_CHANNELS, cell_means, resnet_stages
from onward.io.threads import free_threads, map_ahead

RECIPE = "cells-1"  # Models and the cache rely on this name: other features need another.
GRID = (12, 5)
_BLOCKS = (4, 6)
_STAGES = 3
_PART = 8  # crops whose maps stay in the processor's cache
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
    share = min(_PART, -(-len(images) // free_threads()))
    parts = [images[start : start + share] for start in range(0, len(images), share)]
    return np.concatenate(list(map_ahead(_remembered, parts)))


def _remembered(images: Sequence[Image]) -> Array:
    keys = [digest(RECIPE, arithmetic(), image) for image in images]
    features = {key: recall(key) for key in keys}
    fresh = {key: image for key, image in zip(keys, images, strict=True) if features[key] is None}
    for key, cells in zip(fresh, _computed([*fresh.values()]) if fresh else (), strict=True):
        features[key] = cells
        remember(key, cells)
    return np.array([features[key] for key in keys])


def _computed(images: Sequence[Image]) -> Array:
    def batch(cell_px: int) -> Array:
        return np.stack([resized(i, (GRID[0] * cell_px, GRID[1] * cell_px)) for i in images])

    # Each group is scaled to fill a byte. Roots keep a few strong responses from dominating.
    maps = [
        *(12 * x for x in dinov2_tokens(batch(PATCH), _BLOCKS)),
        *(40 * np.sqrt(cell_means(x, GRID)) for x in resnet_stages(batch(16), _STAGES)),
        *(127 * np.sqrt(x) for x in cell_histograms(batch(8), GRID)),
    ]
    cells = np.concatenate(maps, axis=3).reshape(len(images), GRID[0] * GRID[1], -1)
    return np.rint(cells, out=cells).clip(-127, 127, out=cells).astype(np.int8)
