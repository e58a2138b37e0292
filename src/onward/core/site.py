"""A site is its recordings, each with its camera's name, pixels, tracks and clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.tracks import Tracks
from onward.core.types import Array


@dataclass(frozen=True, eq=False)
class Camera:
    """One recording from a fixed camera. Recordings with the same `name` share a view.

    Attributes:
        video: A video file, a folder of frames or one still; or RGB arrays, (T, H, W, 3) for
            frames and (H, W, 3) for a still.
        fps: Frames a second.
        start: When frame 0 was taken, in seconds on the site's clock.
        recording: Tells this recording from the camera's others, in outputs.
    """

    name: str
    video: Path | Array
    tracks: Tracks
    fps: float
    start: float = 0.0
    recording: str = "0"

    def __post_init__(self) -> None:
        if not 0 < self.fps < np.inf:
            raise OnwardError(f"camera {self.name!r}: fps must be above 0, not {self.fps}")

    def seconds(self, frames: Array) -> Array:
        """When each frame was taken, on the site's clock."""
        return self.start + frames / self.fps


@dataclass(frozen=True, eq=False)
class Site:
    """Recordings on one clock. Iterating gives each `Camera`.

    Attributes:
        files: What the site was read from, which no output may overwrite.
    """

    cameras: Sequence[Camera]
    files: Sequence[Path] = ()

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
