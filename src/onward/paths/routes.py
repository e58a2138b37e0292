"""Tracks as routes: the travelling parts, free of jitter, with points at even distances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onward.core.geometry import arc_lengths, direction, interpolate, sizes
from onward.core.site import Camera
from onward.core.tracks import Track
from onward.core.types import Array

# Distances are in units, the size of a typical object, so that resolution doesn't matter.
STEP_UNITS = 0.5
LEAST_TRAVEL_UNITS = 2.5  # less than this is a parked object's jitter, or camera shake
LONGEST_JUMP_UNITS = 4  # across missing frames; the way taken over a longer one is unknown
UNITS_PER_DIAGONAL = 40  # for points, which have no size
FEWEST_UNITS_PER_DIAGONAL = 20  # a close view still needs fine steps


@dataclass(frozen=True, eq=False)
class Route:
    """One unbroken stretch of a track, with a point every `STEP_UNITS`.

    Attributes:
        points: (N, 2) box centres.
        size_wh: (N, 2) box sizes.
        seconds: (N,) time since the first point.
        ended: The object stopped or vanished at the last point; the recording didn't just end.
    """

    points: Array
    size_wh: Array
    seconds: Array
    label: str
    ended: bool
    recording: str
    track: str

    @property
    def headings(self) -> Array:
        """(N,) directions of travel, in radians."""
        return direction(np.gradient(self.points, axis=0))


def box_unit(size_wh: Array) -> Array:
    return np.sqrt(size_wh[..., 0] * size_wh[..., 1])


def typical_unit(recordings: Sequence[Camera], size_wh: tuple[int, int]) -> float:
    """The size in pixels of a typical tracked object in one camera's view."""
    units = [np.median(box_unit(sizes(t.xyxy))) for camera in recordings for t in camera.tracks]
    typical = float(np.median(units)) if units else 0.0
    diagonal = math.hypot(*size_wh)
    return min(typical or diagonal / UNITS_PER_DIAGONAL, diagonal / FEWEST_UNITS_PER_DIAGONAL)


def routes_of(camera: Camera, unit: float) -> list[Route]:
    last_frame = camera.tracks.frame.max(initial=0)
    return [
        _route(
            camera, track, rows, unit, rows[-1] == len(track) - 1 and track.frame[-1] < last_frame
        )
        for track in camera.tracks
        for rows in travelling_stretches(track, unit)
    ]


def travelling_stretches(track: Track, unit: float) -> list[Array]:
    """The row numbers of each part of a track that is unbroken and goes somewhere."""
    if len(track) < 2:
        return []
    centre, gaps = track.centre, np.diff(track.frame)
    jumps = np.hypot(*np.diff(centre, axis=0).T) > LONGEST_JUMP_UNITS * unit
    stretches = np.split(np.arange(len(track)), np.flatnonzero(jumps & (gaps > gaps.min())) + 1)
    return [
        rows
        for rows in stretches
        if np.hypot(*np.ptp(centre[rows], axis=0)) >= LEAST_TRAVEL_UNITS * unit
    ]


def _route(camera: Camera, track: Track, rows: Array, unit: float, ended: bool) -> Route:
    rows = rows[_spaced(track.centre[rows], STEP_UNITS * unit / 2)]
    seconds = camera.seconds(track.frame[rows])
    values = np.c_[track.centre[rows], sizes(track.xyxy[rows]), seconds - seconds[0]]
    arc = arc_lengths(values[:, :2])
    even = interpolate(
        np.linspace(0, arc[-1], round(arc[-1] / (STEP_UNITS * unit)) + 1), arc, values
    )
    return Route(
        smoothed(even[:, :2]),
        even[:, 2:4],
        even[:, 4],
        track.label,
        bool(ended),
        camera.recording,
        str(track.id),
    )


def smoothed(points: Array) -> Array:
    """A polyline blurred over about one point each way, with both ends left in place."""
    blurred = points.astype(float)
    for _ in range(2):
        blurred[1:-1] = (blurred[:-2] + 2 * blurred[1:-1] + blurred[2:]) / 4
    return blurred


def _spaced(points: Array, distance: float) -> list[int]:
    """Rows that each lie `distance` from the one before, so that standing adds no length."""
    listed = points.tolist()
    kept = [0]
    for row, point in enumerate(listed):
        if math.dist(point, listed[kept[-1]]) >= distance:
            kept.append(row)
    return kept
