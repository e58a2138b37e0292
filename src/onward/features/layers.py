"""The layers that the backbones are written in, once, for the CPU and for a GPU."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from onward.core.types import Array

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
NORM_EPSILON = 1e-6


class Affine(NamedTuple):
    """`weight` has a row for each output, as `bias` has."""

    weight: Array
    bias: Array


class Layers(Protocol):
    """Each method takes and gives the implementation's own kind of value.

    `reach` is about the most that each output channel can be, which 8 bits must span.
    """

    def pixels(self, images: Any) -> Any:
        """(N, H, W, 3) uint8 RGB as a map, normalised as for ImageNet."""

    def convolve(self, x: Any, layer: Affine, stride: int, reach: Array, relu: bool) -> Any: ...

    def max_pool(self, x: Any) -> Any:
        """Over 3×3 cells, at a stride of 2."""

    def add_relu(self, x: Any, shortcut: Any) -> Any:
        """Both maps must have the same reach, which the result keeps."""

    def channels_last(self, x: Any) -> Any:
        """A map as (N, h, w, C) floats."""

    def linear(self, tokens: Any, layer: Affine) -> Any: ...

    def layer_norm(self, tokens: Any, layer: Affine) -> Any: ...

    def attention(self, queries_keys_values: Any, heads: int) -> Any: ...

    def gelu(self, tokens: Any) -> Any: ...

    def add(self, tokens: Any, others: Any) -> Any: ...


# Takes layers and the inputs, and gives the outputs.
Network: TypeAlias = Callable[[Layers, Sequence[Any]], list[Any]]


def normalised(pixels: Array) -> Array:
    """RGB from 0 to 255 as an ImageNet network takes it. The last axis is one or more pixels."""
    mean, deviation = np.tile([IMAGENET_MEAN, IMAGENET_DEVIATION], pixels.shape[-1] // 3)
    return (pixels - 255 * mean) / (255 * deviation)
