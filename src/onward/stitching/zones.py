"""Entry and exit zones: the peaks in the density of where a camera's tracks begin and end."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.ndimage import gaussian_filter

from onward.core.geometry import direction, wrap
from onward.core.types import Array
from onward.stitching.sightings import ENTRY, EXIT, Sightings

# Stored models rely on these three.
GRID = 48  # cells along each side of a frame
ELSEWHERE, CUT = 0, 1  # every camera's first two zones; learned ones follow

BLUR_DIAGONALS, BLUR_OBJECTS = 0.03, 0.6
LEAST_PEAK = 2.0  # tracks, each counted as 1 where it lies on the peak
OUTLINE_SHARE = 0.1  # of the peak's density
SADDLE_SHARE = 0.45  # two peaks are two zones if the density between them falls below this
REGULAR_DEGREES = (5, 20)

FrameSizes: TypeAlias = Mapping[str, tuple[int, int] | None]


@dataclass(frozen=True, eq=False)
class Zones:
    """The zones of all cameras, numbered together. A camera without positions is one zone.

    Attributes:
        sizes: Each camera's frame as (width, height), or None without positions.
        maps: (cameras, 2, GRID, GRID) each cell's zone within its camera, for entries and exits.
    """

    sizes: FrameSizes
    maps: Array

    @classmethod
    def fit(cls, sightings: Sightings, sizes: FrameSizes) -> "Zones":
        maps = np.zeros((len(sizes), 2, GRID, GRID), np.int16)
        # An object that stands still didn't enter or leave: the tracker found or lost it.
        moving = ~(0.1 * sightings.size > np.hypot(*sightings.velocity.T).T)
        for number, (name, size_wh) in enumerate(sizes.items()):
            mine = (sightings.camera == name)[:, None] & moving & ~sightings.cut
            for side in (ENTRY, EXIT) if size_wh else ():
                xy, size = sightings.xy[mine[:, side], side], sightings.size[mine[:, side], side]
                if len(xy):
                    maps[number, side] = _peaks(xy, np.array(size_wh), float(np.median(size)))
        return cls(dict(sizes), maps)

    @cached_property
    def _bounds(self) -> Array:
        counts = np.maximum(self.maps.max((2, 3)), CUT) + 1
        return np.r_[0, np.cumsum(counts)]

    def __len__(self) -> int:
        return int(self._bounds[-1])

    @cached_property
    def _map(self) -> Array:
        return np.repeat(np.arange(len(self._bounds) - 1), np.diff(self._bounds))

    @property
    def camera(self) -> Array:
        """(zones,) each zone's camera name."""
        return np.array(list(self.sizes))[self._map // 2]

    @property
    def side(self) -> Array:
        return self._map % 2

    @cached_property
    def local(self) -> Array:
        """(zones,) each zone's number within its camera and side."""
        return np.arange(len(self)) - self._bounds[self._map]

    @cached_property
    def names(self) -> Array:
        """(zones,) such as "entry 1", "exit 2" and "elsewhere", unique in a camera and side."""
        names = []
        for camera, side, local in zip(self.camera, self.side, self.local, strict=True):
            fixed = {ELSEWHERE: "elsewhere" if self.sizes[camera] else "view", CUT: "in view"}
            names.append(fixed.get(local, f"{('entry', 'exit')[side]} {local - CUT}"))
        return np.array(names)

    @cached_property
    def areas(self) -> Array:
        """(zones,) in square pixels. Objects that are cut off may be anywhere in the frame."""
        frames = np.array([np.prod(size or (1, 1)) for size in self.sizes.values()])
        cells = (self.maps.reshape(-1, GRID**2) + self._bounds[:-1, None]).ravel()
        shares = np.where(self.local == CUT, 1, np.bincount(cells, minlength=len(self)) / GRID**2)
        return frames[self._map // 2] * np.maximum(shares, GRID**-2)

    def at(self, camera: str, side: int, xy: Array) -> Array:
        """The zone of each of (N, 2) positions."""
        number, size_wh = list(self.sizes).index(camera), self.sizes[camera]
        local = np.zeros(len(xy), np.int64)
        if size_wh:
            local += self.maps[number, side][_cells(xy, np.array(size_wh))]
        return self._bounds[2 * number + side] + local

    def of(self, sightings: Sightings) -> Array:
        """(N, 2) the zone in which each track began and ended."""
        zones = np.zeros((len(sightings), 2), np.int64)
        for name in self.sizes:
            rows = np.flatnonzero(sightings.camera == name)
            for side in (ENTRY, EXIT):
                zones[rows, side] = self.at(name, side, sightings.xy[rows, side])
        return np.where(sightings.cut, zones - self.local[zones] + CUT, zones)

    def outline(self, zone: int) -> Array:
        """(N, 2) the convex hull of a learned zone in pixels; no points for the other zones."""
        from scipy.spatial import ConvexHull

        size_wh = self.sizes[self.camera[zone]]
        if size_wh is None or self.local[zone] <= CUT:
            return np.zeros((0, 2))
        cells = np.argwhere(self.maps.reshape(-1, GRID, GRID)[self._map[zone]] == self.local[zone])
        corners = (cells[:, None, ::-1] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
        return corners[ConvexHull(corners).vertices] * size_wh / GRID


def heading_regularity(velocity: Array) -> tuple[float, ...]:
    """The mean heading in degrees, then the share of tracks within each of `REGULAR_DEGREES`."""
    headings = direction(velocity[np.hypot(*velocity.T) > 0])
    if not len(headings):
        return (np.nan,) * (1 + len(REGULAR_DEGREES))
    mean = np.angle(np.exp(1j * headings).sum())
    off = np.degrees(np.abs(wrap(headings - mean)))
    return float(np.degrees(mean) % 360), *(float((off <= d).mean()) for d in REGULAR_DEGREES)


def _cells(xy: Array, size_wh: Array) -> tuple[Array, Array]:
    column, row = np.clip(xy / size_wh * GRID, 0, GRID - 1).astype(np.int64).T
    return row, column


def _peaks(xy: Array, size_wh: Array, object_px: float) -> Array:
    """Flood the density from its peaks down, and join peaks that no deep valley parts."""
    counts = np.zeros((GRID, GRID))
    np.add.at(counts, _cells(xy, size_wh), 1)
    blur = max(BLUR_DIAGONALS * np.hypot(*size_wh), BLUR_OBJECTS * object_px) / size_wh[::-1] * GRID
    blur *= np.clip(len(xy) / 100, 0.1, 1) ** -0.2  # Few tracks need more smoothing.
    density = gaussian_filter(counts, blur, mode="constant") * 2 * np.pi * blur.prod()
    heights, side = np.pad(density, 1).ravel(), GRID + 2
    around = [r * side + c for r in (-1, 0, 1) for c in (-1, 0, 1)]
    parent: dict[int, int] = {}

    def peak_of(cell: int) -> int:
        while parent[cell] != cell:
            cell = parent[cell]
        return cell

    flooded = np.argsort(-heights, kind="stable")[: (heights > OUTLINE_SHARE * LEAST_PEAK).sum()]
    for cell in flooded.tolist():
        above = sorted((cell + k for k in around if cell + k in parent), key=lambda c: -heights[c])
        parent[cell] = peak_of(above[0]) if above else cell
        peaks = sorted({peak_of(c) for c in above}, key=lambda c: (-heights[c], c))
        for lower in peaks[1:]:
            if heights[cell] > SADDLE_SHARE * heights[lower]:
                parent[lower] = peaks[0]
    # A zone stands out from what scattered breaks of tracks would give by chance.
    chance = density.mean()
    least = max(LEAST_PEAK, chance + 3 * np.sqrt(chance / 2))
    labels = np.zeros(side**2, np.int16)
    numbers: dict[int, int] = {}
    for cell in flooded.tolist():
        peak = peak_of(cell)
        if heights[peak] >= least and heights[cell] >= OUTLINE_SHARE * heights[peak]:
            labels[cell] = numbers.setdefault(peak, CUT + 1 + len(numbers))
    return labels.reshape(side, side)[1:-1, 1:-1]
