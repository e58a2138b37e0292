"""What stitching knows of each track: its camera, its class, and how it began and ended."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from onward.core.geometry import sizes
from onward.core.site import Camera
from onward.core.types import Array
from onward.paths.routes import UNITS_PER_DIAGONAL, box_unit

ENTRY, EXIT = 0, 1
VELOCITY_WINDOW_S = 0.9
# Trackers flicker within a family, so its members may be linked. Other labels match themselves.
FAMILIES = {
    "person": ("pedestrian", "people", "static person", "walker", "man", "woman", "child"),
    "vehicle": ("car", "van", "truck", "bus", "suv", "taxi", "lorry", "pickup", "other vehicle"),
    "cycle": ("bicycle", "bike", "biker", "cyclist", "motorbike", "motorcycle", "scooter"),
}
_FAMILY_OF = {label: family for family, labels in FAMILIES.items() for label in labels}


def family(label: str) -> str:
    return _FAMILY_OF.get(label, label)


@dataclass(frozen=True, eq=False)
class Sightings:
    """A row for each track. The second axis, where there is one, is `ENTRY` and `EXIT`.

    Attributes:
        camera, recording, track, label: (N,) text.
        seconds: (N, 2) on the site's clock.
        xy: (N, 2, 2) box centres in pixels; NaN without positions.
        velocity: (N, 2, 2) pixels a second; NaN if unknown.
        size: (N, 2) the side in pixels of a square as large as the box.
        cut: (N, 2) the recording began or ended here, so the object didn't enter or leave.
        rows: (N,) how many boxes or crops the track has.
    """

    camera: Array
    recording: Array
    track: Array
    label: Array
    seconds: Array
    xy: Array
    velocity: Array
    size: Array
    cut: Array
    rows: Array

    @classmethod
    def without_positions(
        cls, camera: Array, track: Array, seconds: Array, label: Array | None = None
    ) -> Self:
        """Tracks known only by their camera and their (N, 2) first and last times."""
        count = len(camera)
        return cls(
            np.asarray(camera, str),
            np.full(count, "0"),
            np.asarray(track, str),
            np.full(count, "") if label is None else np.char.lower(np.asarray(label, str)),
            np.asarray(seconds, np.float64),
            np.full((count, 2, 2), np.nan),
            np.full((count, 2, 2), np.nan),
            np.full((count, 2), np.nan),
            np.zeros((count, 2), bool),
            np.ones(count, np.int64),
        )

    @classmethod
    def of_recording(cls, camera: Camera, size_wh: tuple[int, int], frames: int | None) -> Self:
        """`frames` is the recording's length, where it is known."""
        tracks = camera.tracks
        first, last = tracks.bounds[:-1], tracks.bounds[1:] - 1
        count, ends = len(first), np.c_[first, last]
        seconds, centre = camera.seconds(tracks.frame), tracks.centre
        # One rising axis for all tracks lets a single search find each one's window.
        stride = np.ptp(seconds) + 2 * VELOCITY_WINDOW_S if count else 0
        axis = seconds - camera.start + stride * np.repeat(np.arange(count), last - first + 1)
        inner = np.c_[
            np.minimum(np.searchsorted(axis, axis[first] + VELOCITY_WINDOW_S), last),
            np.maximum(np.searchsorted(axis, axis[last] - VELOCITY_WINDOW_S, "right") - 1, first),
        ]
        elapsed = np.where(inner == ends, np.nan, seconds[ends] - seconds[inner])
        size = box_unit(sizes(tracks.xyxy))
        size = np.maximum(size[ends], size[inner])  # The frame's edge clips the outermost boxes.
        # A tracker may start late and stop early, which shows in several tracks doing so at once.
        outermost = tracks.frame[ends] == [
            tracks.frame.min(initial=2**62),
            tracks.frame.max(initial=0),
        ]
        cut = (tracks.frame[ends] == [0, (frames or 0) - 1]) | outermost & (outermost.sum(0) > 1)
        return cls(
            np.full(count, camera.name),
            np.full(count, camera.recording),
            tracks.ids.astype(str),
            tracks.label[first].astype(str),
            seconds[ends],
            centre[ends],
            (centre[ends] - centre[inner]) / elapsed[..., None],
            np.where(size > 0, size, np.hypot(*size_wh) / UNITS_PER_DIAGONAL),
            cut,
            last - first + 1,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.camera)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    def shifted(self, seconds: Array) -> Self:
        """With each track's clock put forward by its entry in (N,) `seconds`."""
        return replace(self, seconds=self.seconds + seconds[:, None])

    @property
    def start(self) -> Array:
        return self.seconds[:, ENTRY]

    @property
    def end(self) -> Array:
        return self.seconds[:, EXIT]

    @cached_property
    def rank(self) -> Array:
        """Each track's place in order of starting, which is the order of a journey's tracks."""
        return np.argsort(np.lexsort((self.end, self.start)))

    @cached_property
    def view(self) -> Array:
        """A number for each camera name."""
        return np.unique(self.camera, return_inverse=True)[1]

    @cached_property
    def family(self) -> Array:
        labels, rows = np.unique(self.label, return_inverse=True)
        return np.array([family(label) for label in labels], str)[rows]

    @cached_property
    def kind(self) -> Array:
        """A number for each family. 0 is unlabelled, which may be linked to any."""
        return np.unique(np.r_[[""], self.family], return_inverse=True)[1][1:]

    def name(self, row: int) -> str:
        return f"track {self.track[row]} of camera {str(self.camera[row])!r}"
