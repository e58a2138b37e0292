"""A frozen ImageNet ResNet-18, run straight from its weights with batch norm folded in."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.weights import backbone_weights

REPOSITORY = "timm/resnet18.a1_in1k"
STAGE_CHANNELS = (64, 128, 256, 512)  # at strides 4, 8, 16 and 32
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def normalised(images: Array) -> Tensor:
    """(N, H, W, 3) RGB from 0 to 255 as the (N, 3, H, W) input of an ImageNet network."""
    pixels = torch.tensor(images, dtype=torch.float32) / 255
    scaled = (pixels - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_DEVIATION)
    return scaled.permute(0, 3, 1, 2)


@torch.no_grad()
def resnet_stages(images: Array, stages: int) -> list[Tensor]:
    """The (N, C, h, w) outputs of the first `stages` stages for (N, H, W, 3) RGB images."""
    x = functional.max_pool2d(_convolve(normalised(images), "conv1", 2).relu_(), 3, 2, 1)
    outputs = []
    for stage in range(1, stages + 1):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            shrinks = stage > 1 and block.endswith("0")
            shortcut = _convolve(x, f"{block}.downsample.0", 2) if shrinks else x
            x = _convolve(x, f"{block}.conv1", 2 if shrinks else 1).relu_()
            x = _convolve(x, f"{block}.conv2", 1).add_(shortcut).relu_()
        outputs.append(x)
    return outputs


def _convolve(x: Tensor, name: str, stride: int) -> Tensor:
    weight, bias = _folded(name)
    return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)


@cache
def _folded(name: str) -> tuple[Tensor, Tensor]:
    weights = _weights()
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
    weight = weights[f"{name}.weight"] * gain[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    return weight.contiguous(memory_format=torch.channels_last), bias


@cache
def _weights() -> dict[str, Tensor]:
    return backbone_weights(REPOSITORY)
