"""Classical descriptors: GIST, dense SIFT and HOG."""

from functools import cache

import cv2
import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter

from onward.core.types import Array

GIST_SIDE, GIST_SCALES, GIST_ANGLES, GIST_BLOCKS = 256, 4, 8, 4
SIFT_CELLS, SIFT_BINS = 4, 8
HOG_CELL, HOG_BINS = 8, 9


def gist(grey: Array) -> Array:
    """(512,) a square picture's Gabor energy by scale, angle and block (Oliva and Torralba)."""
    light = np.log1p(grey.astype(np.float32))
    detail = light - gaussian_filter(light, 12)
    detail /= 0.2 + np.sqrt(gaussian_filter(detail**2, 12))
    energy = np.abs(fft.ifft2(fft.fft2(detail) * _gabor_bank()))
    block = GIST_SIDE // GIST_BLOCKS
    return energy.reshape(-1, GIST_BLOCKS, block, GIST_BLOCKS, block).mean((2, 4)).ravel()


@cache
def _gabor_bank() -> Array:
    across, down = np.meshgrid(fft.fftfreq(GIST_SIDE), fft.fftfreq(GIST_SIDE))
    peaks = 0.3 / 1.85 ** np.arange(GIST_SCALES)[:, None, None, None]
    angles = np.pi / GIST_ANGLES * np.arange(GIST_ANGLES)[:, None, None]
    turn = np.angle((across + 1j * down) * np.exp(-1j * angles))
    bank = np.exp(-3.5 * (np.hypot(across, down) / peaks - 1) ** 2 - 2 * np.pi * turn**2)
    return bank.reshape(-1, GIST_SIDE, GIST_SIDE).astype(np.float32)


def dense_sift(grey: Array, cell: int) -> Array:
    """(H / cell, W / cell, 128) uint8: an upright SIFT descriptor about every cell."""
    histograms = _gradient_histograms(grey[None], SIFT_BINS, 2 * np.pi, cell)[0]
    padded = np.pad(histograms, ((2, 1), (2, 1), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (SIFT_CELLS, SIFT_CELLS), (0, 1))
    described = _unit(np.minimum(_unit(windows.reshape(*histograms.shape[:2], -1), 1.0), 0.2), 0.01)
    return (255 * described).astype(np.uint8)


def hog(pictures: Array) -> Array:
    """(N, D) for (N, side, side, 3) pictures: each cell's oriented gradients and mean colour."""
    count, side = pictures.shape[:2]
    lab = cv2.cvtColor(pictures.reshape(-1, side, 3), cv2.COLOR_RGB2LAB).reshape(pictures.shape)
    histograms = _gradient_histograms(lab[..., 0], HOG_BINS, np.pi, HOG_CELL)
    energy = gaussian_filter((histograms**2).sum(-1, keepdims=True), (0, 0.8, 0.8, 0))
    edges = np.minimum(histograms / np.sqrt(energy + 1), 0.8)
    colours = (_pooled(lab[..., 1:].astype(np.float32), HOG_CELL) - 128) / 64
    return np.concatenate([edges, colours], axis=-1).reshape(count, -1)


def _gradient_histograms(greys: Array, bins: int, period: float, cell: int) -> Array:
    """(N, rows, columns, bins): each gradient's length, shared between the two nearest bins."""
    down, across = np.gradient(greys.astype(np.float32), axis=(1, 2))
    place = np.arctan2(down, across)[..., None] * np.float32(bins / period) % bins
    apart = np.abs(place - np.arange(bins, dtype=np.float32))
    shares = np.maximum(0, 1 - np.minimum(apart, bins - apart))
    return _pooled(shares * np.hypot(down, across)[..., None], cell)


def _pooled(maps: Array, cell: int) -> Array:
    count, height, width, depth = maps.shape
    return maps.reshape(count, height // cell, cell, width // cell, cell, depth).mean(2).mean(3)


def _unit(vectors: Array, floor: float) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + floor)
