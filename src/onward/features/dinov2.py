"""A frozen DINOv2-small, run straight from its weights and only as deep as needed."""

from collections.abc import Sequence
from functools import cache, lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.resnet import normalised
from onward.features.weights import backbone_weights

REPOSITORY = "facebook/dinov2-small"
PATCH, WIDTH, HEADS, BLOCKS = 14, 384, 6, 12


@torch.no_grad()
def dinov2_tokens(images: Array, blocks: Sequence[int]) -> list[Tensor]:
    """The (N, rows, columns, WIDTH) patch tokens after each of `blocks`, counted from 1.

    `images` is (N, H, W, 3) RGB, with sides that are multiples of PATCH.
    """
    patches = functional.conv2d(
        normalised(images), *_layer("embeddings.patch_embeddings.projection"), stride=PATCH
    )
    count, _, rows, columns = patches.shape
    summary = _weights()["embeddings.cls_token"].expand(count, 1, WIDTH)
    x = torch.cat([summary, patches.flatten(2).mT], dim=1) + _positions(rows, columns)
    outputs = {}
    for block in range(max(blocks)):
        x = _block(x, f"encoder.layer.{block}")
        outputs[block + 1] = x[:, 1:].reshape(count, rows, columns, WIDTH)
    return [outputs[block] for block in blocks]


def _block(x: Tensor, name: str) -> Tensor:
    normed = functional.layer_norm(x, (WIDTH,), *_layer(f"{name}.norm1"), 1e-6)
    query, key, value = (
        functional.linear(normed, *_layer(f"{name}.attention.attention.{part}"))
        .unflatten(2, (HEADS, -1))
        .transpose(1, 2)
        for part in ("query", "key", "value")
    )
    mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    mixed = functional.linear(mixed, *_layer(f"{name}.attention.output.dense"))
    x = torch.addcmul(x, mixed, _weights()[f"{name}.layer_scale1.lambda1"])
    normed = functional.layer_norm(x, (WIDTH,), *_layer(f"{name}.norm2"), 1e-6)
    hidden = functional.gelu(functional.linear(normed, *_layer(f"{name}.mlp.fc1")))
    mixed = functional.linear(hidden, *_layer(f"{name}.mlp.fc2"))
    return torch.addcmul(x, mixed, _weights()[f"{name}.layer_scale2.lambda1"])


@lru_cache(maxsize=8)
def _positions(rows: int, columns: int) -> Tensor:
    learned = _weights()["embeddings.position_embeddings"]
    side = round((learned.shape[1] - 1) ** 0.5)
    grid = learned[:, 1:].mT.unflatten(2, (side, side))
    resized = functional.interpolate(grid, (rows, columns), mode="bicubic")
    return torch.cat([learned[:, :1], resized.flatten(2).mT], dim=1)


def _layer(name: str) -> tuple[Tensor, Tensor]:
    return _weights()[f"{name}.weight"], _weights()[f"{name}.bias"]


@cache
def _weights() -> dict[str, Tensor]:
    return backbone_weights(REPOSITORY)
