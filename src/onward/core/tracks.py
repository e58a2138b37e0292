"""The one track type: a validated table with a row for each object in each frame."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.geometry import centres
from onward.core.types import Array


@dataclass(frozen=True, eq=False)
class Track:
    """One object's rows, in frame order."""

    id: int | str
    label: str
    frame: Array
    xyxy: Array

    @property
    def centre(self) -> Array:
        return centres(self.xyxy)

    def __len__(self) -> int:
        return len(self.frame)


class Tracks:
    """Rows of one recording, sorted by id and then frame. Iterating gives each `Track`.

    Attributes:
        frame: (N,) frame numbers, from 0.
        id: (N,) track ids, all integers or all strings.
        xyxy: (N, 4) left, top, right and bottom in pixels. A point is a box of no size.
        label: (N,) class names in lower case, "" where unknown. A track takes its commonest.
    """

    def __init__(
        self, frame: ArrayLike, id: ArrayLike, xyxy: ArrayLike, label: ArrayLike = ""
    ) -> None:
        frames, ids, boxes = np.asarray(frame), np.asarray(id), np.asarray(xyxy, np.float64)
        labels = np.asarray(label, object)
        rows = frames.size
        if not (
            frames.shape == ids.shape == (rows,)
            and boxes.shape == (rows, 4)
            and labels.shape in ((), (rows,))
        ):
            raise OnwardError(
                "tracks need frame (N,), id (N,), xyxy (N, 4) and one label or N; got "
                f"{frames.shape}, {ids.shape}, {boxes.shape} and {labels.shape}"
            )
        _refuse((frames < 0) | (frames % 1 != 0), frames, ids, "frames are whole numbers from 0")
        _refuse(~np.isfinite(boxes).all(1), frames, ids, "the box is not a number")
        _refuse((boxes[:, 2:] < boxes[:, :2]).any(1), frames, ids, "the box has a negative size")
        if ids.dtype.kind == "f":
            _refuse(ids % 1 != 0, frames, ids, "an id is a whole number or a name")
        ids = ids.astype(np.int64 if ids.dtype.kind in "iuf" else str)
        order = np.lexsort((frames, ids))
        self.frame: Array = frames[order].astype(np.int64)
        self.id: Array = ids[order]
        self.xyxy: Array = boxes[order]
        repeated = (self.id[1:] == self.id[:-1]) & (self.frame[1:] == self.frame[:-1])
        _refuse(repeated, self.frame, self.id, "the id is used twice in this frame")
        self.label: Array = self._commonest(np.broadcast_to(labels, rows)[order])
        self.dropped: dict[str, int] = {}

    def without(self, rows: Array, reason: str) -> "Tracks":
        """These tracks less the rows of a mask, which are counted in `dropped`."""
        if not rows.any():
            return self
        kept = self[~rows]
        kept.dropped = dict(Counter(self.dropped) + Counter({reason: int(rows.sum())}))
        return kept

    @classmethod
    def from_points(
        cls, frame: ArrayLike, id: ArrayLike, xy: ArrayLike, label: ArrayLike = ""
    ) -> "Tracks":
        """Tracks of (N, 2) positions with no extent."""
        return cls(frame, id, np.tile(np.asarray(xy), 2), label)

    @cached_property
    def bounds(self) -> Array:
        """Track k is rows `bounds[k]:bounds[k + 1]`."""
        changes = np.flatnonzero(self.id[1:] != self.id[:-1]) + 1
        return np.r_[0, changes, len(self)] if len(self) else np.zeros(1, np.int64)

    @property
    def ids(self) -> Array:
        """The distinct ids, in the order of iteration."""
        return self.id[self.bounds[:-1]]

    @property
    def centre(self) -> Array:
        return centres(self.xyxy)

    @property
    def has_boxes(self) -> bool:
        return bool((self.xyxy[:, 2:] > self.xyxy[:, :2]).any())

    def __len__(self) -> int:
        """The number of rows."""
        return len(self.frame)

    def __getitem__(self, rows: Array | slice) -> "Tracks":
        return Tracks(self.frame[rows], self.id[rows], self.xyxy[rows], self.label[rows])

    def __iter__(self) -> Iterator[Track]:
        for first, end in zip(self.bounds[:-1], self.bounds[1:], strict=True):
            rows = slice(first, end)
            yield Track(self.id[first].item(), self.label[first], self.frame[rows], self.xyxy[rows])

    def __repr__(self) -> str:
        return f"<Tracks: {len(self.ids)} tracks, {len(self)} rows>"

    def _commonest(self, labels: Array) -> Array:
        tracks = np.split(labels, self.bounds[1:-1]) if len(self) else []
        chosen = [str(Counter(track).most_common(1)[0][0]).strip().lower() for track in tracks]
        return np.repeat(np.array(chosen, object), np.diff(self.bounds))


def _refuse(faulty: Array, frames: Array, ids: Array, cause: str) -> None:
    if faulty.any():
        row = faulty.argmax()
        raise OnwardError(f"track {ids[row]}, frame {frames[row]}: {cause}")
