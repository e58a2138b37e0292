"""The grid that paths are searched on, and the answer that all three methods make of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import cv2
import numpy as np

from onward.core.geometry import direction, resample, wrap
from onward.core.types import Array
from onward.paths.query import PredictedPath, Prediction, Query

HEADING_BINS = 128


@dataclass(frozen=True)
class Grid:
    """Cells that tile an image exactly, and are as nearly square as that allows."""

    size_wh: tuple[int, int]
    columns: int
    rows: int

    @classmethod
    def over(cls, size_wh: Sequence[int], cell_px: float, most_cells: int) -> Self:
        width, height = size_wh
        cell_px = max(cell_px, (width * height / most_cells) ** 0.5)
        return cls((width, height), max(2, round(width / cell_px)), max(2, round(height / cell_px)))

    @cached_property
    def cell_wh(self) -> Array:
        return np.divide(self.size_wh, (self.columns, self.rows))

    @cached_property
    def cells(self) -> Array:
        """(rows, columns, 2) each cell's x and y."""
        return np.stack(np.meshgrid(np.arange(self.columns), np.arange(self.rows)), axis=-1)

    @cached_property
    def edge(self) -> Array:
        """(N, 2) the cells along the image's edge."""
        return self.cells[
            np.pad(np.zeros((self.rows - 2, self.columns - 2), bool), 1, constant_values=True)
        ]

    def centres(self, cells: Array) -> Array:
        return (cells + 0.5) * self.cell_wh

    def cell_at(self, xy: Array) -> Array:
        return np.clip(xy // self.cell_wh, 0, (self.columns - 1, self.rows - 1)).astype(int)

    def ring(self, query: Query) -> int:
        """The paper's d: the box's diagonal, in cells."""
        return max(1, int(np.hypot(*(query.size_wh / self.cell_wh))))

    def destinations(self, query: Query) -> Array:
        """(N, 2) edge cells on or beyond the ring: a path that ends sooner has no direction."""
        away = np.abs(self.edge - self.cell_at(query.centre)).sum(1)
        return self.edge[away >= min(self.ring(query), away.max())]

    def path(self, query: Query, cells: Array) -> Array:
        """(N, 2) cells as image points, from the box's own centre."""
        return np.vstack([query.centre, self.centres(cells[1:])])


def prediction(
    query: Query,
    paths: Sequence[Array],
    weights: Array,
    heading: float | None,
    reward: Array,
    grid: Grid,
    model: str,
) -> Prediction:
    """Without a `heading`, in radians, the best path's first direction is given."""
    if heading is None:
        offsets = resample(paths[0]) - paths[0][0]
        reach = np.minimum(np.hypot(*offsets.T), max(np.hypot(*query.size_wh), 8))
        heading = float(direction(offsets[reach.argmax()]))
    chances = weights / weights.sum()
    found = [
        PredictedPath(path, float(chance)) for path, chance in zip(paths, chances, strict=True)
    ]
    certain = np.zeros(HEADING_BINS)
    certain[round(heading / (2 * np.pi) * HEADING_BINS) % HEADING_BINS] = 1
    degrees = float(np.degrees(wrap(np.array(heading))))
    return Prediction(found, degrees, certain, reward, partial(_passing, query, found, grid), model)


def _passing(query: Query, paths: Sequence[PredictedPath], grid: Grid) -> Array:
    total = np.zeros((grid.rows, grid.columns))
    for path in paths:
        line, cells = np.zeros(total.shape, np.uint8), grid.cell_at(path.points).astype(np.int32)
        total += path.probability * cv2.polylines(line, [cells], False, (1,), grid.ring(query))
    return np.minimum(total, 1)
