"""PETS CVML and KIT AIS, which share one tree: dataset, frame, objectlist, object, box."""

from datetime import datetime
from pathlib import Path, PureWindowsPath

import numpy as np

from onward.core.types import Array
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.formats.xml_elements import Element, elements


def read_cvml(path: Path, _: TrackOptions) -> Rows:
    rows, frames = [], []
    for element in elements(path):
        if element.name == "frame":
            frames.append(element)
        elif element.name == "box" and (track := element.parent) and track.name == "object":
            centre = ("xc", "yc") if "x" not in element.attributes else ("x", "y")  # CAVIAR's.
            box = element.numbers(*centre, "w", "h")
            number = (element.above("frame") or element).numbers("number")
            rows.append([element.line, *number, *track.numbers("id"), *box])
    table = np.array(rows).reshape(-1, 7)
    numbers = [frame.numbers("number")[0] for frame in frames]
    names = {
        int(number): PureWindowsPath(frame.attributes["file"]).stem
        for number, frame in zip(numbers, frames, strict=True)
        if "file" in frame.attributes and number.is_integer()
    }
    times = _times(frames) if numbers == list(range(len(frames))) else None
    return Rows(
        "kit-ais" if names else "cvml",
        table[:, 1],
        table[:, 2],
        table[:, 3:],
        ("cxcywh",),
        first_frame=0,
        lines=table[:, 0].astype(np.int64),
        fps=None if times is None else (len(times) - 1) / float(times[-1]),
        image_names=names,
        frame_times=times,
    )


def _times(frames: list[Element]) -> Array | None:
    """Each frame's seconds after the first, if every frame has a later `utc` than the last."""
    try:
        written = [frame.attributes["utc"] for frame in frames]
        moments = [
            datetime.strptime(text if "." in text else f"{text}.0", "%Y-%b-%d %H:%M:%S.%f")
            for text in written
        ]
    except (KeyError, ValueError):
        return None
    times = np.array([(moment - moments[0]).total_seconds() for moment in moments])
    return times if len(times) > 1 and (np.diff(times) > 0).all() else None
