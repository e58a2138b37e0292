"""A frozen ImageNet ResNet-18, run straight from its weights with batch norm folded in."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from onward.core.types import Array
from onward.features.backbone import run
from onward.features.layers import Affine, Layers
from onward.features.weights import backbone_weights

REPOSITORY = "timm/resnet18.a1_in1k"
STAGE_CHANNELS = (64, 128, 256, 512)  # at strides 4, 8, 16 and 32
REACH_DEVIATIONS = 6


def resnet_stages(images: Array, stages: int) -> list[Array]:
    """The (N, h, w, C) outputs of the first `stages` stages for (N, H, W, 3) uint8 RGB images."""
    return run(f"{REPOSITORY} {stages}", partial(resnet, stages), images)


def cell_means(maps: Array, grid: tuple[int, int]) -> Array:
    """(N, h, w, C) maps as (N, rows, columns, C) means over a grid that tiles them."""
    count, height, width, channels = maps.shape
    rows = maps.reshape(count, grid[0], height // grid[0], -1).sum(2)
    sums = rows.reshape(count, *grid, width // grid[1], channels).sum(3)
    return sums * np.float32(grid[0] * grid[1] / (height * width))


def resnet(stages: int, layers: Layers, inputs: Sequence[Any]) -> list[Any]:
    x = layers.convolve(layers.pixels(inputs[0]), _folded("conv1"), 2, _stage_reach(1), relu=True)
    x, outputs = layers.max_pool(x), []
    for stage in range(1, stages + 1):
        reach = _stage_reach(stage)
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            shortcut, stride = x, 2 if stage > 1 and block.endswith("0") else 1
            if stride > 1:
                shortcut = layers.convolve(x, _folded(f"{block}.downsample.0"), 2, reach, False)
            inner = _reach(*_moments(f"{block}.conv1"))
            x = layers.convolve(x, _folded(f"{block}.conv1"), stride, inner, relu=True)
            x = layers.convolve(x, _folded(f"{block}.conv2"), 1, reach, relu=False)
            x = layers.add_relu(x, shortcut)
        outputs.append(layers.channels_last(x))
    return outputs


@cache
def _stage_reach(stage: int) -> Array:
    mean, deviation = _moments("conv1" if stage == 1 else f"layer{stage}.0.downsample.0")
    if stage == 1:  # Pooling keeps the largest of nine.
        mean = np.maximum(mean + deviation, 0)
    for block in range(2):
        more, spread = _moments(f"layer{stage}.{block}.conv2")
        mean, deviation = np.maximum(mean + more, 0), np.hypot(deviation, spread)
    return _reach(mean, deviation)


def _reach(mean: Array, deviation: Array) -> Array:
    reach = mean + REACH_DEVIATIONS * deviation
    return np.maximum(reach, np.median(reach) / 4)  # Some channels are dead.


def _moments(name: str) -> tuple[Array, Array]:
    """A layer's mean and deviation on ImageNet, which its batch norm states: no data is needed."""
    return _norm(name, "bias"), np.abs(_norm(name, "weight"))


@cache
def _folded(name: str) -> Affine:
    gain = _norm(name, "weight") / np.sqrt(_norm(name, "running_var") + 1e-5)
    weight = _weights()[f"{name}.weight"] * gain[:, None, None, None]
    return Affine(weight, _norm(name, "bias") - _norm(name, "running_mean") * gain)


def _norm(name: str, part: str) -> Array:
    return _weights()[f"{name.replace('conv', 'bn').replace('sample.0', 'sample.1')}.{part}"]


@cache
def _weights() -> dict[str, Array]:
    return backbone_weights(REPOSITORY)
