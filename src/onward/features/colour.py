"""Colour spaces, and histograms of colour for each cell of a crop."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array

_LINEAR_SPACES = {
    "rgb": np.eye(3),
    "yuv": np.array([[0.299, 0.587, 0.114], [-0.147, -0.289, 0.436], [0.615, -0.515, -0.1]]),
    "opponent": np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[9], [2], [6]]),
}
_BINS = (5, 7, 7)  # brightness, red against green, yellow against blue
HISTOGRAM_BINS = int(np.prod(_BINS))
_BLACK_LEVEL = 0.04  # keeps sensor noise in the dark from reading as colour


def in_space(pixels: Array, space: str) -> Array:
    """(..., 3) RGB from 0 to 255 as float32 coordinates in which black to white spans about 1."""
    rgb = pixels.astype(np.float32) / 255
    if space != "hsv":
        return rgb @ _LINEAR_SPACES[space].T.astype(np.float32)
    # The HSV cone, where hue wraps around and counts for nothing in greys.
    value = rgb.max(axis=-1)
    radius = (value - rgb.min(axis=-1)) / 2
    red, green, blue = np.moveaxis(rgb, -1, 0)
    hue = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)
    return np.stack([value, radius * np.cos(hue), radius * np.sin(hue)], axis=-1)


def cell_histograms(images: Array, grid: tuple[int, int]) -> list[Tensor]:
    """Two (N, HISTOGRAM_BINS, rows, columns) maps of (N, H, W, 3) images that the grid tiles.

    Both count log-opponent colours, in which a change of light is a shift: the first as they
    are, the second relative to the crop's mean, which cancels that shift.
    """
    red, green, blue = (torch.tensor(images) / 255 + _BLACK_LEVEL).log().unbind(-1)
    colours = torch.stack([(red + green + blue) / 3, red - green, (red + green) / 2 - blue], -1)
    relative = colours - colours.mean((1, 2), keepdim=True)
    return [
        _histograms(colours * torch.tensor([1 / 3, 0.7, 0.7]) + torch.tensor([1, 0.5, 0.5]), grid),
        _histograms(relative * torch.tensor([1 / 3, 0.9, 0.9]) + 0.5, grid),
    ]


def _histograms(colours: Tensor, grid: tuple[int, int]) -> Tensor:
    """Share each pixel among its nearest bins, and each cell's counts with its neighbours."""
    cells = colours.clamp(0, 1).unflatten(2, (grid[1], -1)).unflatten(1, (grid[0], -1))
    channels = cells.permute(5, 0, 1, 3, 2, 4).flatten(-2)[..., None, :]
    first, second, third = (
        (1 - (values * (bins - 1) - torch.arange(bins)[:, None]).abs_()).relu_()
        for values, bins in zip(channels, _BINS, strict=True)
    )
    counts = (first[..., None, :] * second[..., None, :, :]).flatten(-3, -2) @ third.mT
    shares = counts.flatten(-2).permute(0, 3, 1, 2) / channels.shape[-1]
    edged = functional.pad(shares, (1, 1, 1, 1), mode="replicate")
    beside = edged[..., 1:-1, 2:] + edged[..., 1:-1, :-2]
    above_and_below = edged[..., 2:, 1:-1] + edged[..., :-2, 1:-1]
    return 0.4 * shares + 0.2 * beside + 0.1 * above_and_below
