"""The backbones' layers in torch and 32-bit floats, for a GPU."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.layers import IMAGENET_DEVIATION, IMAGENET_MEAN, NORM_EPSILON, Affine, Network


class FloatLayers:
    def __init__(self, device: str) -> None:
        self._device = device
        self._moved: dict[int, tuple[Array, Tensor]] = {}

    @torch.no_grad()
    def run(self, network: Network, inputs: Sequence[Array]) -> list[Tensor]:
        return network(self, [torch.from_numpy(x.copy()).to(self._device) for x in inputs])

    def pixels(self, images: Tensor) -> Tensor:
        mean, deviation = self._kept(IMAGENET_MEAN, IMAGENET_DEVIATION)
        return ((images / 255 - mean) / deviation).permute(0, 3, 1, 2)

    def convolve(self, x: Tensor, layer: Affine, stride: int, reach: Array, relu: bool) -> Tensor:
        weight, bias = self._kept(*layer)
        x = functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)
        return x.relu_() if relu else x

    def max_pool(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(x, 3, 2, 1)

    def add_relu(self, x: Tensor, shortcut: Tensor) -> Tensor:
        return (x + shortcut).relu_()

    def channels_last(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1)

    def linear(self, tokens: Tensor, layer: Affine) -> Tensor:
        return functional.linear(tokens, *self._kept(*layer))

    def layer_norm(self, tokens: Tensor, layer: Affine) -> Tensor:
        weight, bias = self._kept(*layer)
        return functional.layer_norm(tokens, weight.shape, weight, bias, NORM_EPSILON)

    def attention(self, queries_keys_values: Tensor, heads: int) -> Tensor:
        query, key, value = queries_keys_values.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)

    def gelu(self, tokens: Tensor) -> Tensor:
        return functional.gelu(tokens)

    def add(self, tokens: Tensor, others: Tensor) -> Tensor:
        return tokens + others

    def _kept(self, *arrays: Array) -> list[Tensor]:
        """Weights are moved to the device once. Holding each array keeps its id its own."""
        for array in arrays:
            if id(array) not in self._moved:
                self._moved[id(array)] = array, torch.tensor(array, device=self._device)
        return [self._moved[id(array)][1] for array in arrays]
