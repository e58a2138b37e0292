"""A frozen DINOv2-small, run straight from its weights and only as deep as needed."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

import cv2
import numpy as np

from onward.compute.cache import digest, remembered
from onward.core.types import Array
from onward.features.backbone import run
from onward.features.layers import Affine, Layers, normalised
from onward.features.weights import backbone_weights

REPOSITORY = "facebook/dinov2-small"
PATCH, WIDTH, HEADS = 14, 384, 6
_PROJECTION = "embeddings.patch_embeddings.projection"
_PLAIN = Affine(np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32))


def dinov2_tokens(images: Array, blocks: Sequence[int]) -> list[Array]:
    """The (N, rows, columns, WIDTH) patch tokens after each of `blocks`, counted from 1.

    Each token has a mean of 0 and a deviation of 1. `images` is (N, H, W, 3) RGB, with sides that
    are multiples of PATCH.
    """
    count, rows, columns = len(images), images.shape[1] // PATCH, images.shape[2] // PATCH
    tiles = images.reshape(count, rows, PATCH, columns, 3 * PATCH).swapaxes(2, 3)
    # The summary token is a blank patch, whose position holds its value.
    patches = np.zeros((count, 1 + rows * columns, 3 * PATCH**2), np.float32)
    patches[:, 1:] = normalised(tiles.reshape(count, rows * columns, -1))
    name = f"{REPOSITORY} {list(blocks)}"
    outputs = run(name, partial(dinov2, blocks), patches, _positions(rows, columns))
    return [x[:, 1:].reshape(count, rows, columns, WIDTH) for x in outputs]


def dinov2(blocks: Sequence[int], layers: Layers, inputs: Sequence[Any]) -> list[Any]:
    patches, positions = inputs
    x, outputs = layers.add(layers.linear(patches, _projection()), positions), {}
    for block in range(1, max(blocks) + 1):
        norm1, mixing, mixed, norm2, widening, narrowing = _block(block)
        heads = layers.attention(layers.linear(layers.layer_norm(x, norm1), mixing), HEADS)
        x = layers.add(x, layers.linear(heads, mixed))
        hidden = layers.gelu(layers.linear(layers.layer_norm(x, norm2), widening))
        x = outputs[block] = layers.add(x, layers.linear(hidden, narrowing))
    return [layers.layer_norm(outputs[block], _PLAIN) for block in blocks]


@cache
def _block(number: int) -> tuple[Affine, ...]:
    """A block's layers in order, with queries, keys and values as one, and gains folded in."""
    start = f"encoder.layer.{number - 1}"

    def scaled(name: str, branch: int) -> Affine:
        gain = _weights()[f"{start}.layer_scale{branch}.lambda1"]
        weight, bias = _layer(f"{start}.{name}")
        return Affine(weight * gain[:, None], bias * gain)

    parts = (_layer(f"{start}.attention.attention.{part}") for part in ("query", "key", "value"))
    return (
        _layer(f"{start}.norm1"),
        Affine(*map(np.concatenate, zip(*parts, strict=True))),
        scaled("attention.output.dense", 1),
        _layer(f"{start}.norm2"),
        _layer(f"{start}.mlp.fc1"),
        scaled("mlp.fc2", 2),
    )


@cache
def _projection() -> Affine:
    weight, bias = _layer(_PROJECTION)
    return Affine(weight.transpose(0, 2, 3, 1).reshape(WIDTH, -1), bias)


@lru_cache(maxsize=8)
def _positions(rows: int, columns: int) -> Array:
    """(1, 1 + rows × columns, WIDTH)."""
    learned = remembered(digest(REPOSITORY, "positions"), _learned_positions)
    side = round((len(learned) - 1) ** 0.5)
    down, across = (
        cv2.resize(np.eye(side, dtype=np.float32), (side, n), interpolation=cv2.INTER_CUBIC)
        for n in (rows, columns)
    )
    grid = across @ (down @ learned[1:].reshape(side, -1)).reshape(rows, side, WIDTH)
    return np.r_[learned[:1], grid.reshape(-1, WIDTH)][np.newaxis]


def _learned_positions() -> Array:
    positions = _weights()["embeddings.position_embeddings"][0].copy()
    positions[0] += _weights()["embeddings.cls_token"].ravel() - _layer(_PROJECTION).bias
    return positions


def _layer(name: str) -> Affine:
    return Affine(_weights()[f"{name}.weight"], _weights()[f"{name}.bias"])


@cache
def _weights() -> dict[str, Array]:
    return backbone_weights(REPOSITORY)
