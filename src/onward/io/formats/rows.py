"""What every reader is told, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from onward.core.types import Array


@dataclass(frozen=True)
class TrackOptions:
    """What a track file can't say for itself. Each is also a key of the site file.

    Attributes:
        format: Overrides what the content suggests.
        first_frame: The number that the file gives to the video's first frame.
        box: "ltwh", "xyxy" or "cxcywh".
        vid_stride: The tracker numbered only every nth frame, as Ultralytics does.
        camera_id: Whose rows to take from a file that holds several cameras.
        tracks_size: The (width, height) of the pictures that the tracker saw.
        classes: Labels to use for the file's own, such as {"0": "person"}.
        columns: A table's unusual column names, such as {"frame": "step"}.
    """

    format: str | None = None
    first_frame: int | None = None
    box: str | None = None
    vid_stride: int | None = None
    camera_id: str | None = None
    tracks_size: tuple[int, int] | None = None
    classes: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Rows:
    """A file's rows with their values as written, and what the file says about them.

    Attributes:
        box: (N, 4) numbers in one of `layouts`, or (N, 2) points.
        first_frame: The format's number for the first frame.
        base_is_usual: Every writer of the format keeps to `first_frame`.
        drop: For each reason, a mask of the rows that show no tracked object.
        lines: Each row's line, for error messages.
        sources: Each row's file, where there are several.
        camera: Each row's camera, if the format can hold several.
        units: "pixels", "fractions" of the frame, or "metres".
        image_names: The stem of each frame's image, by frame as written.
        frame_times: Each frame's seconds after the first.
        files: Other files that were read.
        assumed: Choices that the user should hear of.
    """

    format: str
    frame: Array
    id: Array
    box: Array
    layouts: Sequence[str]
    first_frame: int
    base_is_usual: bool = True
    label: Array | str = ""
    drop: Mapping[str, Array] = field(default_factory=dict)
    lines: Array | None = None
    sources: Array | None = None
    camera: Array | None = None
    units: str = "pixels"
    fps: float | None = None
    size_wh: tuple[int, int] | None = None
    length: int | None = None
    ignore: Sequence[Array] = ()
    image_names: Mapping[int, str] = field(default_factory=dict)
    frame_times: Array | None = None
    files: Sequence[Path] = ()
    assumed: Sequence[str] = ()


def class_names(numbers: Array, names: Mapping[int, str]) -> Array:
    """Labels for a column of class numbers. One that has no name is written out."""
    distinct = np.unique(numbers)
    labels = [names.get(n, f"{n:g}" if n >= 0 else "") for n in distinct.tolist()]
    return np.array(labels, object)[np.searchsorted(distinct, numbers)]
