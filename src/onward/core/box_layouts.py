"""The ways to write a box as numbers, and telling them apart."""

from collections.abc import Sequence

import numpy as np

from onward.core.errors import OnwardError
from onward.core.spelling import unknown
from onward.core.types import Array

LAYOUTS = {
    "ltwh": "left, top, width, height",
    "xyxy": "left, top, right, bottom",
    "cxcywh": "centre x, centre y, width, height",
}
SAMPLE_ROWS = 200_000


def to_corners(xyxy: Array, layout: str) -> Array:
    """Turn (N, 4) float boxes of a layout into left, top, right and bottom, in place."""
    if layout not in LAYOUTS:
        raise OnwardError(unknown("box", layout, LAYOUTS))
    if layout == "xyxy":
        return xyxy
    with np.errstate(invalid="ignore", over="ignore"):  # Tracks refuses what isn't finite.
        for axis in (0, 1):
            if layout == "cxcywh":
                xyxy[:, axis] -= xyxy[:, axis + 2] / 2
            xyxy[:, axis + 2] += xyxy[:, axis]
    return xyxy


def choose_layout(
    numbers: Array, layouts: Sequence[str], size_wh: tuple[int, int] | None
) -> str | None:
    """The one of two layouts that the numbers bear out, or None if they leave it open.

    "ltwh" is given first. Against "xyxy" it is what the format prescribes, so it stands unless
    the numbers speak against it. Against "cxcywh" it needs evidence.
    """
    if len(layouts) == 1:
        return layouts[0]
    sample = numbers[:: 1 + len(numbers) // SAMPLE_ROWS]
    sample = sample[(np.abs(sample) < 1e9).all(1)]
    usual, other = layouts
    if not len(sample) or (other == "xyxy" and (sample[:, 2:] <= sample[:, :2]).mean() > 0.01):
        return usual
    readings = {layout: to_corners(sample.copy(), layout) for layout in layouts}
    as_usual, as_other = (_overflow(xyxy, size_wh) for xyxy in readings.values())
    if other == "xyxy":
        if as_usual > 0.2 and as_other < as_usual / 4:
            return other
        # A right edge moves with the left one; a width doesn't.
        follows = (sample[:, 2:] - sample[:, :2]).var(0).sum() < sample[:, 2:].var(0).sum() / 4
        return None if follows else usual
    # Detectors cut boxes at the frame's edge, so the true reading hardly ever crosses it. Drawn
    # boxes may cross it, so a box must also be seen to stop there.
    for layout, own, rival in ((usual, as_usual, as_other), (other, as_other, as_usual)):
        if own < rival / 10 and _touches(readings[layout], size_wh):
            return layout
    return None


def _margins(xyxy: Array, size_wh: tuple[int, int] | None) -> Array:
    """How far each box is from the nearest known edge, negative once over it."""
    return np.minimum(xyxy[:, :2], np.array(size_wh or np.inf) - xyxy[:, 2:]).min(1)


def _overflow(xyxy: Array, size_wh: tuple[int, int] | None) -> float:
    return float((_margins(xyxy, size_wh) < -1).mean())


def _touches(xyxy: Array, size_wh: tuple[int, int] | None) -> bool:
    return bool((_margins(xyxy, size_wh) < 0.25 * (xyxy[:, 2:] - xyxy[:, :2]).min(1)).any())
