"""A site is its recordings, each with its camera's name, pixels, tracks and clock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import fspath
from pathlib import Path
from typing import Literal

import numpy as np

from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.polygons import as_polygon
from onward.core.tracks import Tracks
from onward.core.types import Array, FilePath, Image


@dataclass(frozen=True)
class Footage:
    """A video, folder or still, with how its pictures are numbered and turned. Usable as a path.

    Attributes:
        numbering: "order" counts the pictures that there are. "slots" leaves room for missing
            ones, going by a video's timestamps or the numbers in a folder's file names. By
            default videos go by order, and folders by slots if their names start at 0 or 1.
        first_image: The number in the name of a folder's frame 0; by default its lowest.
        rotate: Turn pictures as their metadata says, as players do.
    """

    path: FilePath
    numbering: Literal["order", "slots"] | None = None
    first_image: int | None = None
    rotate: bool = True

    def __fspath__(self) -> str:
        return fspath(self.path)

    def __str__(self) -> str:
        return fspath(self.path)


@dataclass(frozen=True, eq=False)
class Camera:
    """One recording from a fixed camera. Recordings with the same `name` share a view.

    Attributes:
        video: A video file, a folder of frames or one still; or RGB arrays, (T, H, W, 3) for
            frames and (H, W, 3) for a still; or a sequence of frames, which may be lazy.
        fps: Frames a second.
        start: When frame 0 was taken, in seconds on the site's clock.
        recording: Tells this recording from the camera's others, in outputs.
        zones: Named (N, 2) polygons in pixels, for counts between places.
        ignore: (N, 2) polygons. Rows whose centre lies in one are dropped from `tracks`.
        frame_times: Each frame's seconds after frame 0, where the rate varies.
    """

    name: str
    video: FilePath | Array | Sequence[Image]
    tracks: Tracks
    fps: float
    start: float = 0.0
    recording: str = "0"
    zones: Mapping[str, Array] = field(default_factory=dict)
    ignore: Sequence[Array] = ()
    frame_times: Array | None = None

    def __post_init__(self) -> None:
        if not 0 < self.fps < np.inf:
            raise OnwardError(f"camera {self.name!r}: fps must be above 0, not {self.fps}")
        if not np.isfinite(self.start):
            raise OnwardError(f"camera {self.name!r}: start must be a time, not {self.start}")
        zones = {
            name: as_polygon(points, f"camera {self.name!r}, zone {name!r}")
            for name, points in self.zones.items()
        }
        ignore = [as_polygon(points, f"camera {self.name!r}, ignore") for points in self.ignore]
        object.__setattr__(self, "zones", zones)
        object.__setattr__(self, "ignore", ignore)
        object.__setattr__(self, "tracks", self.tracks.outside_of(ignore))

    def seconds(self, frames: Array) -> Array:
        """When each frame was taken, on the site's clock."""
        if self.frame_times is None:
            return self.start + frames / self.fps
        times, last = self.frame_times, len(self.frame_times) - 1
        within = np.clip(frames, 0, last)
        before = within.astype(np.int64)
        step = times[np.minimum(before + 1, last)] - times[before]
        return self.start + times[before] + (within - before) * step + (frames - within) / self.fps


@dataclass(frozen=True, eq=False)
class Site:
    """Recordings on one clock. Iterating gives each `Camera`.

    Attributes:
        files: What the site was read from, which no output may overwrite.
        clock: Whether times are date-times. `clock.text(seconds)` writes one for an output.
    """

    cameras: Sequence[Camera]
    files: Sequence[Path] = ()
    clock: Clock = field(default_factory=Clock)

    def __post_init__(self) -> None:
        if not self.cameras:
            raise OnwardError("a site needs at least one camera")
        seen = set()
        for camera in self.cameras:
            if (camera.name, camera.recording) in seen:
                raise OnwardError(
                    f"camera {camera.name!r} has two recordings named {camera.recording!r}"
                )
            seen.add((camera.name, camera.recording))

    @property
    def names(self) -> list[str]:
        """The distinct camera names, in order of first mention."""
        return list(dict.fromkeys(camera.name for camera in self.cameras))

    def __iter__(self) -> Iterator[Camera]:
        return iter(self.cameras)
