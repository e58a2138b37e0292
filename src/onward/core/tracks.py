"""The one track type: a validated table with a row for each object in each frame."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from onward.core.box_layouts import choose_layout, to_corners
from onward.core.errors import OnwardError
from onward.core.geometry import centres
from onward.core.polygons import inside
from onward.core.track_columns import FLAGS, track_columns
from onward.core.types import Array

MAX_FRAME = 2**36
MAX_COORDINATE = 1e9
UNTRACKED = "untracked"


class RowError(OnwardError):
    """A fault in one row, whose position lets a reader name the line."""

    def __init__(self, row: int, cause: str, message: str) -> None:
        super().__init__(message)
        self.row, self.cause = row, cause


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

    Untracked rows, whose id is -1, NaN, None or empty, are dropped. So are those that `drop`
    marks: it maps a reason to an (N,) mask. Boxes may be given in another `layout`: "ltwh" or
    "cxcywh".

    Attributes:
        frame: (N,) frame numbers, from 0.
        id: (N,) track ids, all integers or all strings.
        xyxy: (N, 4) left, top, right and bottom in pixels. A point is a box of no size.
        label: (N,) class names in lower case, "" where unknown. A track takes its commonest.
        dropped: The number of rows left out, by reason.
    """

    def __init__(
        self,
        frame: ArrayLike,
        id: ArrayLike,
        xyxy: ArrayLike,
        label: ArrayLike = "",
        drop: Mapping[str, Array] | None = None,
        layout: str = "xyxy",
    ) -> None:
        frames, ids, boxes, labels = _columns(frame, id, xyxy, label)
        ids, untracked = _track_ids(ids)
        kept = np.ones(len(frames), bool)
        self.dropped: dict[str, int] = {}
        for reason, marked in {UNTRACKED: untracked, **(drop or {})}.items():
            if count := int((marked & kept).sum()):
                self.dropped[reason] = count
                kept &= ~marked
        for faulty, cause in _key_faults(frames, ids):
            if (faulty := faulty & kept).any():
                raise _row_error(int(faulty.argmax()), frames, ids, cause)
        rows = np.flatnonzero(kept) if self.dropped else slice(None)
        kept_ids = ids[rows].astype(np.int64 if ids.dtype.kind != "U" else str, copy=False)
        kept_frames = frames[rows].astype(np.int64, copy=False)
        order = _by_id_and_frame(kept_ids, kept_frames)
        self.id: Array = kept_ids[order]
        self.frame: Array = kept_frames[order]
        del kept_ids, kept_frames
        order = order if isinstance(rows, slice) else rows[order]
        repeated = (self.id[1:] == self.id[:-1]) & (self.frame[1:] == self.frame[:-1])
        if repeated.any():
            row = int(np.maximum(order[1:][repeated], order[:-1][repeated]).min())
            raise _row_error(row, frames, ids, "the id is used twice in this frame")
        self.xyxy: Array = to_corners(boxes.take(order, axis=0), layout)
        for faulty, cause in _box_faults(self.xyxy):
            if faulty.any():
                raise _row_error(int(order[faulty].min()), frames, ids, cause)
        self.label: Array = _commonest(labels[order] if labels.ndim else labels, self.bounds)

    @classmethod
    def from_points(
        cls, frame: ArrayLike, id: ArrayLike, xy: ArrayLike, label: ArrayLike = ""
    ) -> "Tracks":
        """Tracks of (N, 2) positions with no extent."""
        return cls(frame, id, np.tile(np.asarray(xy), 2), label)

    @classmethod
    def from_dataframe(
        cls, table: Any, box: str | None = None, columns: Mapping[str, str] | None = None
    ) -> "Tracks":
        """Tracks from a pandas or Polars data frame with the usual column names, frames from 0.

        Args:
            box: "ltwh", "xyxy" or "cxcywh", where the names (x, y, w, h) leave it open.
            columns: Unusual names, such as {"frame": "step"}.
        """
        names = list(table.columns)
        found = track_columns([str(name) for name in names], columns or {})
        values = {role: np.asarray(table[names[at]]) for role, at in found.roles.items()}
        if len(set(values.get("camera", ()))) > 1:
            raise OnwardError("the table holds several cameras; pass the rows of one")
        numbers = _floats(np.stack([np.asarray(table[names[at]]) for at in found.box], 1), "box")
        layout = box or choose_layout(numbers, found.layouts, None)
        if layout is None:
            raise OnwardError('x, y may be a corner or the centre: pass box="ltwh" or "cxcywh"')
        drop = {flag: _floats(values[flag], flag) > 0 for flag in FLAGS if flag in values}
        if len(found.box) == 2:
            numbers, layout = np.tile(numbers, 2), "xyxy"
        return cls(values["frame"], values["id"], numbers, values.get("label", ""), drop, layout)

    @classmethod
    def from_detections(cls, stream: Iterable[Any]) -> "Tracks":
        """Tracks from supervision `Detections`: one for every frame, or (frame, detections)."""
        parts = []
        for number, item in enumerate(stream):
            frame, seen = item if isinstance(item, tuple) else (number, item)
            if rows := len(seen.xyxy):
                ids = -1 if seen.tracker_id is None else seen.tracker_id
                labels = np.asarray(seen.data.get("class_name", seen.class_id), object)
                # Copies, since trackers reuse their arrays.
                parts.append([*(np.full(rows, v) for v in (frame, ids, labels)), seen.xyxy.copy()])
        if not parts:
            return cls([], [], [])
        frames, ids, labels, boxes = map(np.concatenate, zip(*parts, strict=True))
        return cls(frames, ids, boxes, labels)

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

    @cached_property
    def has_boxes(self) -> bool:
        return bool((self.xyxy[:, 2:] > self.xyxy[:, :2]).any())

    def without(self, rows: Array, reason: str) -> "Tracks":
        """These tracks less the rows of a mask, which are added to `dropped`."""
        if not rows.any():
            return self
        kept = Tracks(self.frame, self.id, self.xyxy, self.label, {reason: rows})
        kept.dropped = dict(Counter(self.dropped) + Counter(kept.dropped))
        return kept

    def outside_of(self, regions: Sequence[Array]) -> "Tracks":
        """These tracks less the rows whose centre lies in one of these polygons."""
        if not regions:
            return self
        centre = self.centre
        ignored = np.any([inside(polygon, centre) for polygon in regions], axis=0)
        return self.without(ignored, "in an ignored region")

    def relabelled(self, names: Mapping[str, str]) -> "Tracks":
        """These tracks with some labels replaced."""
        renamed = copy(self)
        labels = [_label(names.get(label, label)) for label in self.label[self.bounds[:-1]]]
        renamed.label = np.repeat(np.array(labels, object), np.diff(self.bounds))
        return renamed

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


def _floats(values: ArrayLike, name: str) -> Array:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise OnwardError(f"tracks need numbers for {name}: {error}") from error


def _columns(
    frame: ArrayLike, id: ArrayLike, xyxy: ArrayLike, label: ArrayLike
) -> tuple[Array, Array, Array, Array]:
    frames, ids, labels = np.asarray(frame), np.asarray(id), np.asarray(label, object)
    frames = frames if frames.dtype.kind == "i" else _floats(frames, "frame")
    boxes, rows = _floats(xyxy, "xyxy"), frames.size
    boxes = boxes if boxes.size else boxes.reshape(0, 4)
    if not (
        frames.shape == ids.shape == (rows,)
        and boxes.shape == (rows, 4)
        and labels.shape in ((), (rows,))
    ):
        raise OnwardError(
            "tracks need frame (N,), id (N,), xyxy (N, 4) and one label or N; got "
            f"{frames.shape}, {ids.shape}, {boxes.shape} and {labels.shape}"
        )
    return frames, ids, boxes, labels


def _is_absent(value: object) -> bool:
    return value is None or str(value).strip() in ("", "nan", "<NA>")


def _track_ids(ids: Array) -> tuple[Array, Array]:
    """Ids as numbers or as strings, and which rows have none."""
    if ids.dtype.kind not in "iufU":
        ids = np.array([-1 if _is_absent(value) else value for value in ids.tolist()])
    if ids.dtype.kind in "iuf":
        return ids, (ids == -1) | np.isnan(ids)
    ids = ids.astype(str, copy=False)
    return ids, (ids == "") | (ids == "-1")


def _key_faults(frames: Array, ids: Array) -> Iterator[tuple[Array, str]]:
    yield frames < 0, "the frame comes before the recording's first"
    yield ~(frames <= MAX_FRAME) | (frames != np.floor(frames)), "that is not a frame number"
    if ids.dtype.kind == "f":
        yield ids != np.floor(ids), "an id is a whole number or a name"
        yield (ids > 2**53) | (ids < -(2**53)), "the id is too large"


def _box_faults(boxes: Array) -> Iterator[tuple[Array, str]]:
    if boxes.size and not -MAX_COORDINATE < boxes.min() <= boxes.max() < MAX_COORDINATE:
        yield (
            np.any(~(np.abs(boxes) < MAX_COORDINATE), axis=1),
            "the box is missing, NaN or infinite",
        )
    inverted = (boxes[:, 2] < boxes[:, 0]) | (boxes[:, 3] < boxes[:, 1])
    yield inverted, "the box is inverted, with a negative size"


def _row_error(row: int, frames: Array, ids: Array, cause: str) -> RowError:
    return RowError(row, cause, f"row {row} (track {ids[row]}, frame {frames[row]}): {cause}")


def _by_id_and_frame(ids: Array, frames: Array) -> Array:
    if ids.dtype.kind == "i" and len(ids):
        lowest, span = int(ids.min()), int(frames.max()) + 1
        if (int(ids.max()) - lowest + 1) * span < 2**63:
            return np.argsort((ids - lowest) * span + frames)  # Several times lexsort's speed.
    return np.lexsort((frames, ids))


def _commonest(labels: Array, bounds: Array) -> Array:
    """One label for each row: its track's commonest. `labels` has a row each, or is one value."""
    if not labels.ndim:
        return np.repeat(np.array([_label(labels.item())], object), bounds[-1])
    chosen = np.empty(len(bounds) - 1, object)
    names: dict[object, str] = {}
    for track, (first, end) in enumerate(pairwise(bounds)):
        written = labels[first:end].tolist()
        votes: Counter[str] = Counter()
        distinct = set(written)
        for value, count in (Counter(written if len(distinct) > 1 else distinct)).items():
            if value not in names:
                names[value] = _label(value)
            votes[names[value]] += count if names[value] else 0
        chosen[track] = max(votes, key=votes.__getitem__)
    return np.repeat(chosen, np.diff(bounds))


def _label(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if _is_absent(value) else normalize("NFKC", str(value)).strip().lower()
