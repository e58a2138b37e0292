"""The backbones' layers as an ONNX graph in 8-bit integers, for the CPU."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import helper, numpy_helper

from onward.core.types import Array
from onward.features.layers import IMAGENET_DEVIATION, IMAGENET_MEAN, NORM_EPSILON, Affine, Network

# Weights keep to 7 bits: with 8, processors that have only AVX2 overflow as they sum products.
LARGEST_WEIGHT = 63
SIGNED_GAIN = 1.5  # A map with both signs has half the levels for each, so they are made wider.
GREY = 114
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


class Map(NamedTuple):
    """(N, h, w, C) bytes that stand for `(byte - zero) * gain * step + offset`, by channel."""

    name: str
    step: Array
    gain: float = 1.0
    zero: int = 0
    offset: Array | None = None

    @property
    def operands(self) -> tuple[str, np.float32, np.uint8]:
        return self.name, np.float32(self.gain), np.uint8(self.zero)


def int8_graph(network: Network, inputs: Sequence[Array]) -> bytes:
    """`network` as an ONNX file, for inputs of these types. They are named by their position."""
    layers = Int8Layers()
    names = [str(position) for position in range(len(inputs))]
    outputs = [helper.make_empty_tensor_value_info(name) for name in network(layers, names)]
    typed = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)
        for name, array in zip(names, inputs, strict=True)
    ]
    graph = helper.make_graph(layers.nodes, "backbone", typed, outputs, layers.constants)
    operators = [helper.make_opsetid("", 21), helper.make_opsetid(_RUNTIME, 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=operators).SerializeToString()


class Int8Layers:
    """Maps have a fixed step for each channel. Tokens are floats, scaled afresh for each layer."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def pixels(self, images: str) -> Map:
        # The kernels take channels four at a time.
        padded = self._node("Pad", images, np.array([0, 0, 0, 0, 0, 0, 0, 1]))
        offset = (GREY / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
        return Map(padded, np.r_[1 / 255 / IMAGENET_DEVIATION, 0], zero=GREY, offset=offset)

    def convolve(self, x: Map, layer: Affine, stride: int, reach: Array, relu: bool) -> Map:
        weight, bias = layer
        if x.offset is not None:
            bias = bias + weight.sum((2, 3)) @ x.offset
            weight = np.pad(weight, ((0, 0), (0, 1), (0, 0), (0, 0)))
        # Clipping at a zero of 0 is the ReLU.
        out = Map("", reach / 255) if relu else Map("", reach / 255, SIGNED_GAIN, 128)
        rows = (weight * x.step[:, None, None]).reshape(len(weight), -1) / out.step[:, None]
        # Neighbouring inputs are alike and never negative, so carried-over errors cancel.
        scale = _scales(rows, LARGEST_WEIGHT - 1)
        levels = np.diff(np.cumsum(rows / scale[:, None], axis=1).round(), prepend=0)
        name = self._node(
            "QLinearConv",
            *x.operands,
            *(levels.astype(np.int8).reshape(weight.shape), scale, np.zeros(len(scale), np.int8)),
            *out.operands[1:],
            (bias / out.step / scale / x.gain).round().astype(np.int32),
            domain=_RUNTIME,
            strides=[stride] * 2,
            pads=[weight.shape[-1] // 2] * 4,
            channels_last=1,
        )
        return out._replace(name=name)

    def max_pool(self, x: Map) -> Map:
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
        return x._replace(name=self._node("NhwcMaxPool", x.name, domain=_RUNTIME, **window))

    def add_relu(self, x: Map, shortcut: Map) -> Map:
        out = Map("", x.step)
        operands = *x.operands, *shortcut.operands, *out.operands[1:]
        return out._replace(name=self._node("QLinearAdd", *operands, domain=_RUNTIME))

    def channels_last(self, x: Map) -> str:
        floats = self._node("DequantizeLinear", *x.operands)
        return self._node("Mul", floats, x.step.astype(np.float32))

    def linear(self, tokens: str, layer: Affine) -> str:
        scale = _scales(layer.weight, LARGEST_WEIGHT)
        levels = (layer.weight.T / scale).round().astype(np.int8)
        operands = tokens, levels, scale, "", layer.bias
        return self._node("DynamicQuantizeMatMul", *operands, domain=_RUNTIME)

    def layer_norm(self, tokens: str, layer: Affine) -> str:
        return self._node("LayerNormalization", tokens, *layer, epsilon=NORM_EPSILON)

    def attention(self, queries_keys_values: str, heads: int) -> str:
        parts = [f"{queries_keys_values}/{part}" for part in "qkv"]
        self.nodes.append(
            helper.make_node("Split", [queries_keys_values], parts, axis=2, num_outputs=3)
        )
        return self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)

    def gelu(self, tokens: str) -> str:
        return self._node("Gelu", tokens)

    def add(self, tokens: str, others: str) -> str:
        return self._node("Add", tokens, others)

    def _node(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Operands are names of values, or constants. Gives the name of the result."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        result = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name


def _scales(rows: Array, largest: int) -> Array:
    return np.maximum(np.abs(rows).max(1) / largest, 1e-6).astype(np.float32)
