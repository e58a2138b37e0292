"""Which way the lines in a picture run: kerbs, lane marks, the sides of a car."""

import cv2
import numpy as np

from onward.core.types import Array, Image

HARMONICS = 5
FAINT_GRADIENT = 4.0  # grey levels a pixel; weaker edges count less, stronger ones no more


def line_harmonics(image: Image, blur: float, cell: int) -> Array:
    """(rows, columns, 1 + HARMONICS) complex: each cell's mean of strength × exp(2ik × angle).

    Harmonics in place of bins turn exactly with the picture and favour no angle.
    """
    grey = cv2.GaussianBlur(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), blur
    )
    dx, dy = (cv2.Scharr(grey, -1, *order, scale=max(blur, 1) / 32) for order in ((1, 0), (0, 1)))
    half = [image.shape[1] // 2, image.shape[0] // 2]
    xx, yy, xy = (
        cv2.GaussianBlur(cv2.resize(product, half, interpolation=cv2.INTER_AREA), (0, 0), blur)
        for product in (dx * dx, dy * dy, dx * dy)
    )
    doubled = (yy - xx) - 2j * xy  # a line runs across its gradient
    length = np.abs(doubled) + 1e-6
    turn = doubled / length
    terms = [(length / (xx + yy + FAINT_GRADIENT**2)).astype(np.complex64)]
    for _ in range(HARMONICS):
        terms.append(terms[-1] * turn)
    cells = [image.shape[1] // cell, image.shape[0] // cell]
    pooled = [
        cv2.resize(term[..., None].view(np.float32), cells, interpolation=cv2.INTER_AREA)
        for term in terms
    ]
    return np.concatenate(pooled, axis=2).view(np.complex64)


def strength_along(harmonics: Array, radians: Array) -> Array:
    """(..., angles): the strength of lines near each angle, never negative (Fejér's kernel)."""
    orders = np.arange(HARMONICS + 1)[:, None]
    weights = np.where(orders, 2, 1) * (1 - orders / (HARMONICS + 1))
    waves = (weights * np.exp(-2j * orders * radians)).astype(np.complex64)
    return np.maximum((harmonics @ waves).real, 0)
