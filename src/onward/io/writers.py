"""Writing the files that Onward also reads: MOT tracks and the site file."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
import tomlkit

from onward.core.errors import OnwardError
from onward.core.geometry import sizes
from onward.core.tracks import Tracks
from onward.core.types import FilePath
from onward.io.formats.mot import CLASSES
from onward.io.output import atomic


def write_mot(path: FilePath, tracks: Tracks) -> None:
    """Write MOT rows, frames from 1. Labels are kept if all of them are MOT's classes."""
    if tracks.id.dtype.kind != "i":
        raise OnwardError(f"{path}: MOT ids are whole numbers, and these tracks have names")
    numbers = {name: number for number, name in CLASSES.items()} | {"pedestrian": 1}
    classes = [numbers.get(label, -1) for label in tracks.label[tracks.bounds[:-1]]]
    (left, top), (width, height) = tracks.xyxy[:, :2].T, sizes(tracks.xyxy).T
    table = pl.DataFrame(
        {"frame": tracks.frame + 1, "id": tracks.id, "l": left, "t": top, "w": width, "h": height}
    ).with_columns(flag=1)
    if -1 in classes:
        table = table.with_columns(x=-1, y=-1, z=-1)
    else:
        kinds = np.repeat(np.array(classes, np.int64), np.diff(tracks.bounds))
        table = table.with_columns(kind=kinds, visibility=1)
    with atomic(path) as scratch, scratch.open("wb") as file:
        table.sort("frame", "id").write_csv(file, include_header=False, float_precision=2)


def write_site(path: FilePath, cameras: Iterable[Mapping[str, Any]], comment: str = "") -> None:
    """Write a `[[camera]]` table for each mapping of site-file keys, leaving out None values."""
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    text = tomlkit.dumps({"camera": [_plain(camera) for camera in cameras]})
    with atomic(path) as scratch:
        scratch.write_text(f"{heading}\n{text}".lstrip(), encoding="utf-8")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value.as_posix() if isinstance(value, PurePath) else value
