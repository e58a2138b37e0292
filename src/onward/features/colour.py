"""Colour spaces, and histograms of colour for each cell of a crop."""

import numpy as np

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


def cell_histograms(images: Array, grid: tuple[int, int]) -> list[Array]:
    """Two (N, rows, columns, HISTOGRAM_BINS) maps of (N, H, W, 3) images that the grid tiles.

    Both count log-opponent colours, in which a change of light is a shift: the first as they
    are, the second relative to the crop's mean, which cancels that shift.
    """
    count, height, width = images.shape[:3]
    tiles = images.reshape(count, grid[0], height // grid[0], grid[1], width // grid[1], 3)
    cells = tiles.transpose(5, 0, 1, 3, 2, 4).reshape(3, count, *grid, -1).astype(np.float32)
    red, green, blue = np.log(cells / 255 + _BLACK_LEVEL)
    light, *hues = (red + green + blue) / 3, red - green, (red + green) / 2 - blue
    level, *casts = (x.mean((1, 2, 3), keepdims=True) for x in (light, *hues))
    relative = (0.9 * (hue - cast) + 0.5 for hue, cast in zip(hues, casts, strict=True))
    return [
        _histograms(light / 3 + 1, *(0.7 * hue + 0.5 for hue in hues)),
        _histograms((light - level) / 3 + 0.5, *relative),
    ]


def _histograms(*channels: Array) -> Array:
    """Share each pixel among its nearest bins, and each cell's counts with its neighbours."""
    first, second, third = map(_bin_shares, channels, _BINS)
    pixels = channels[0].shape[-1]
    pairs = (first[:, None] * second).reshape(-1, *first.shape[1:])
    counts = np.moveaxis(pairs, 0, -2) @ np.ascontiguousarray(np.moveaxis(third, 0, -1))
    shares = counts.reshape(*counts.shape[:3], -1) / pixels
    edged = np.pad(shares, ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    beside = edged[:, 1:-1, 2:] + edged[:, 1:-1, :-2]
    above_and_below = edged[:, 2:, 1:-1] + edged[:, :-2, 1:-1]
    return 0.4 * shares + 0.2 * beside + 0.1 * above_and_below


def _bin_shares(values: Array, bins: int) -> Array:
    """(bins, ...) for values from 0 to 1."""
    apart = np.subtract.outer(np.arange(bins, dtype=np.float32), values.clip(0, 1) * (bins - 1))
    return np.maximum(1 - np.abs(apart, out=apart), 0, out=apart)
