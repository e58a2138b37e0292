"""What is asked of a path predictor, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.geometry import arc_lengths, centres, corners, direction, sizes
from onward.core.types import Array
from onward.paths.routes import box_unit

HISTORY_UNITS = 0.8  # a history gives its heading over about this much travel
LEAST_HISTORY_UNITS = 0.25  # less is a standing object's jitter


@dataclass(frozen=True, eq=False)
class Query:
    """One object in one frame. `heading` is in radians; `tracked` if a history gave it."""

    xyxy: Array
    label: str = ""
    heading: float | None = None
    tracked: bool = False

    @classmethod
    def of(
        cls,
        box: ArrayLike,
        label: str = "",
        heading: float | None = None,
        history: ArrayLike | None = None,
    ) -> "Query":
        """From a (left, top, width, height) box, with degrees or (N, 2) earlier centres."""
        ltwh = np.asarray(box, float)
        if ltwh.shape != (4,) or not np.isfinite(ltwh).all() or (ltwh[2:] < 0).any():
            raise OnwardError(
                f"a box is left, top, width and height, with no negative size; got {ltwh.tolist()}"
            )
        if heading is not None and not np.isfinite(heading):
            raise OnwardError(f"a heading is a number of degrees, not {heading}")
        radians = None if heading is None else float(np.radians(heading % 360))
        if radians is None and history is not None:
            radians = _heading_from(np.asarray(history, float), corners(ltwh))
        return cls(
            corners(ltwh), label.strip().lower(), radians, heading is None and radians is not None
        )

    @property
    def centre(self) -> Array:
        return centres(self.xyxy)

    @property
    def size_wh(self) -> Array:
        return sizes(self.xyxy)


def _heading_from(history: Array, xyxy: Array) -> float | None:
    if history.ndim != 2 or history.shape[1] != 2 or not np.isfinite(history).all():
        raise OnwardError(f"a history is (N, 2) numbers, oldest first; got shape {history.shape}")
    offsets = centres(xyxy) - history[::-1]
    travelled = np.hypot(*offsets.T) / max(float(box_unit(sizes(xyxy))), 8.0)
    if travelled.max(initial=0) < LEAST_HISTORY_UNITS:
        return None
    return float(direction(offsets[np.minimum(travelled, HISTORY_UNITS).argmax()]))


@dataclass(frozen=True, eq=False)
class PredictedPath:
    """(N, 2) image `points` from the box's centre, and the chance that it is the nearest path."""

    points: Array
    probability: float


@dataclass(frozen=True, eq=False)
class Prediction:
    """Where one object will go.

    Attributes:
        paths: Best first.
        heading: Degrees from +x towards +y, within [-180, 180).
        heading_probabilities: Of equal bins around the circle, the first centred on 0 degrees.
        reward: From 0 to 1, how well each place suits this object, in cells that tile the image.
        model: Which model answered.
    """

    paths: Sequence[PredictedPath]
    heading: float
    heading_probabilities: Array
    reward: Array
    _passing: Callable[[], Array] = field(repr=False)
    model: str = ""
    _scene: tuple[bytes, Array] | None = field(default=None, repr=False)  # a JPEG, and the box

    @property
    def passing(self) -> Array:
        """The chance that the object passes within about its own size of each cell of `reward`."""
        return self._passing()

    def __str__(self) -> str:
        lines = [f"model {self.model}, heading {self.heading:.0f}°"]
        for rank, path in enumerate(self.paths, 1):
            (x, y), length = path.points[-1], arc_lengths(path.points)[-1]
            lines.append(
                f"{rank:3}. {path.probability:4.0%}  {length:5.0f} px, to ({x:.0f}, {y:.0f})"
            )
        return "\n".join(lines)

    def _repr_png_(self) -> bytes | None:
        from onward.report.notebook import prediction_png

        return self._scene and prediction_png(self, *self._scene)

    def as_json(self) -> dict[str, Any]:
        paths = [
            {"points": path.points.round(2).tolist(), "probability": round(path.probability, 6)}
            for path in self.paths
        ]
        return {"model": self.model, "heading": round(self.heading, 2), "paths": paths}
