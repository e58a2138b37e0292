"""Silhouettes of tracked objects, from what a fixed camera sees when they aren't there."""

from collections.abc import Sequence

import cv2
import numpy as np

from onward.core.types import Array, Image

_LEAST_CONTRAST = 12  # grey levels; compression noise stays below it
_LEAST_SHARE = 0.1


def background(frames: Sequence[Image]) -> Image:
    """The empty scene: the median of frames spread over a recording. Some 15 are enough."""
    middle = len(frames) // 2
    return np.partition(np.stack(frames), middle, axis=0)[middle]


def silhouette(crop: Image, behind: Image) -> Array:
    """The (H, W) booleans that mark an object in its crop, given the same box of the background.

    An object that can't be told from the background, such as a parked car, keeps its whole box.
    """
    contrast = cv2.GaussianBlur(cv2.absdiff(crop, behind).max(axis=2), (3, 3), 0)
    # Otsu's level halves the object itself when it has dark and light parts, so go well below.
    level, _ = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)
    moving = (contrast > max(level / 2, _LEAST_CONTRAST)).astype(np.uint8)
    closed = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
    return closed if closed.mean() >= _LEAST_SHARE else np.ones_like(closed)
