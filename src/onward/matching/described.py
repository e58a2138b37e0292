"""Crops in the form that a method reads: computed once, then fitted on and scored many times."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.types import Array, Image
from onward.features.cells import GRID, GROUPS, cell_features, resized
from onward.features.embedder import Embedder
from onward.io.crop_lists import Crop, Items, Track, as_track
from onward.matching.options import Method, checked

if TYPE_CHECKING:
    from onward.matching.reduction import Reduction

Rows: TypeAlias = Array | Sequence[int] | slice
_BLOCK = 32
_BATCH = 128  # crops at a time, enough that no thread waits long for the others
_THUMBNAIL_PX = 96
_OUTSIDE_MASK = 0.1  # Masks are rough, so a cell outside one still counts a little.


@dataclass(frozen=True)
class Cells:
    """Tracks as the default method reads them: the mean of their crops' grids of cells.

    Attributes:
        values: (N, cells, channels) int8, with cells in reading order.
        weights: (N, cells) float16, how far each cell is on the object.
        own: (N, width) float32, the user's embeddings; of width 0 without any.
    """

    values: Array
    weights: Array
    own: Array

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.values[rows], self.weights[rows], self.own[rows])

    @property
    def grid(self) -> tuple[int, int]:
        return GRID[0], self.values.shape[1] // GRID[0]

    @property
    def full(self) -> bool:
        """Whether the cells are as described, and not yet reduced."""
        return self.values.shape[2] == sum(width for _, width in GROUPS)

    @property
    def widths(self) -> list[int]:
        """How many channels belong to each of `GROUPS`."""
        return [n if self.full else self.values.shape[2] // len(GROUPS) for _, n in GROUPS]

    def blocks(self) -> Iterator[Self]:
        """A few rows at a time, which as floats still fit the processor's cache."""
        return (self[start : start + _BLOCK] for start in range(0, len(self), _BLOCK))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len({part.own.shape[1] for part in parts}) > 1:
            raise OnwardError("every crop needs an embedding of the same length, or none does")
        values, weights, own = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("values", "weights", "own")
        )
        return cls(values, weights, own)

    def pooled(self, groups: Iterable[Rows]) -> Self:
        """One row for each group of rows, which show one object."""
        parts = [self[rows] for rows in groups]
        return replace(
            self,
            values=np.stack([_rounded_mean(part.values) for part in parts]),
            weights=np.stack([part.weights.mean(axis=0) for part in parts]),
            own=np.stack([part.own.mean(axis=0) for part in parts]),
        )


@dataclass(frozen=True)
class Thumbnails:
    """Tracks as the paper's methods read them: each crop as small (H, W, 4) RGB and mask."""

    tracks: list[tuple[Array, ...]]

    def __len__(self) -> int:
        return len(self.tracks)

    def __getitem__(self, rows: Rows) -> Self:
        if isinstance(rows, slice):
            return type(self)(self.tracks[rows])
        chosen = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows
        return type(self)([self.tracks[row] for row in chosen])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls([track for part in parts for track in part.tracks])

    def pooled(self, groups: Iterable[Rows]) -> Self:
        """One row for each group of rows, which show one object."""
        return type(self)([sum(self[rows].tracks, ()) for rows in groups])


Described: TypeAlias = Cells | Thumbnails


def describe(
    items: Items,
    method: Method = "onward",
    *,
    embedder: Embedder | None = None,
    reduction: "Reduction | None" = None,
) -> Described:
    """Describe crops or tracks, a row each. `items` may be a generator: few are held at a time.

    A `reduction` makes the default method's rows smaller as they come.
    """
    total = len(items) if isinstance(items, Sized) else None
    tracks = map(as_track, progress(items, "Describing crops", total))
    described: Described | None
    if checked(method) == "onward":
        parts = (_cells(batch, embedder) for batch in _batches(tracks))
        kept = [reduction(part) if reduction else part for part in parts]
        described = Cells.joined(kept) if kept else None
    else:
        described = Thumbnails([tuple(map(_thumbnail, track)) for track in tracks])
    if not described:
        raise OnwardError("no crops were given")
    return described


def _batches(tracks: Iterable[Track]) -> Iterator[list[Track]]:
    batch: list[Track] = []
    for track in tracks:
        batch.append(track)
        if sum(map(len, batch)) >= _BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def _cells(tracks: list[Track], embedder: Embedder | None) -> Cells:
    crops = [crop for track in tracks for crop in track]
    parts = []
    for start in range(0, len(crops), 2 * _BATCH):
        batch = crops[start : start + 2 * _BATCH]
        images = [crop.pixels() for crop in batch]
        covered = np.stack([_mask(crop, GRID).ravel() for crop in batch]) / 255
        weights = np.maximum(covered, _OUTSIDE_MASK).astype(np.float16)
        parts.append(Cells(cell_features(images), weights, _own(batch, images, embedder)))
    cells = Cells.joined(parts)
    if len(crops) == len(tracks):
        return cells
    ends = np.cumsum([len(track) for track in tracks])
    return cells.pooled(slice(end - len(t), end) for t, end in zip(tracks, ends, strict=True))


def _own(crops: list[Crop], images: list[Image], embedder: Embedder | None) -> Array:
    given = [np.ravel(() if crop.embedding is None else crop.embedding) for crop in crops]
    if len({len(vector) for vector in given}) > 1:
        raise OnwardError("every crop needs an embedding of the same length, or none does")
    sources = [np.stack(given), *([embedder(images)] if embedder else [])]
    if not all(source.dtype.kind in "fiu" and np.isfinite(source).all() for source in sources):
        raise OnwardError("an embedding holds a value that is not a finite number")
    vectors = [source.astype(np.float32) for source in sources]
    return np.hstack([v / np.linalg.norm(v, axis=1, keepdims=True).clip(1e-12) for v in vectors])


def _thumbnail(crop: Crop) -> Array:
    image = crop.pixels()
    scale = min(1, _THUMBNAIL_PX / max(image.shape[:2]))
    shape = max(1, round(scale * image.shape[0])), max(1, round(scale * image.shape[1]))
    return np.dstack([resized(image, shape), _mask(crop, shape)])


def _mask(crop: Crop, shape: tuple[int, int]) -> Array:
    mask = crop.silhouette()
    return np.full(shape, 255, np.uint8) if mask is None else resized(mask, shape)


def _rounded_mean(values: Array) -> Array:
    return values.mean(axis=0, dtype=np.float32).round().astype(np.int8)
