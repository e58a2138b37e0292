"""Directions as bins: a coarse set for maps, and a fine one for steering."""

import numpy as np

from onward.core.geometry import wrap
from onward.core.types import Array

COARSE, FINE = 32, 128
COARSE_ANGLES = np.arange(COARSE) * 2 * np.pi / COARSE
FINE_ANGLES = np.arange(FINE) * 2 * np.pi / FINE
EVEN = np.full(FINE, 1 / FINE)
# A smooth function's coarse values, times this, are its fine values.
REFINE = (np.fft.irfft(np.fft.rfft(np.eye(COARSE)), FINE) * FINE / COARSE).astype(np.float32)


def fine_bin(radians: Array) -> Array:
    return np.round(radians * FINE / (2 * np.pi)).astype(int) % FINE


def bump(angles: Array, centres: Array | float, width: float) -> Array:
    """(..., angles): a distribution about each centre, with a deviation of `width` radians."""
    weights = np.exp(-0.5 * (wrap(angles - np.asarray(centres)[..., None]) / width) ** 2)
    return weights / weights.sum(-1, keepdims=True)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
