"""From a track file of any format to `Tracks`: frames from 0, and corners in the video's pixels."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from onward.core.box_layouts import LAYOUTS, choose_layout
from onward.core.errors import OnwardError
from onward.core.spelling import plain, quoted
from onward.core.tracks import RowError, Tracks
from onward.core.types import Array, FilePath
from onward.io.formats.recognise import READERS, format_named, recognise
from onward.io.formats.rows import Rows, TrackOptions

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Reading:
    """One camera's tracks, and how they were arrived at.

    Attributes:
        first_frame: The file's number for frame 0.
        ignore: Regions that the file marks, as polygons.
        assumed: Choices made on evidence or by convention, which the user should hear of.
        doubts: Choices that only the user can make. `tracks` may be wrong until then.
    """

    tracks: Tracks
    first_frame: int
    ignore: Sequence[Array]
    assumed: Sequence[str]
    doubts: Sequence[str]


def read_tracks(path: FilePath, size_wh: Size | None = None, **options: Any) -> Tracks:
    """Read a track file of any supported format.

    Args:
        size_wh: The video's size. Ultralytics labels need it, and it settles ambiguous columns.
        options: Fields of `TrackOptions`, such as `format="mot"` or `first_frame=0`.
    """
    chosen = TrackOptions(**options)
    rows = one_camera(Path(path), read_rows(Path(path), chosen), chosen.camera_id)
    reading = interpret(Path(path), rows, chosen, size_wh)
    insist(path, reading.assumed, reading.doubts)
    return reading.tracks


def insist(place: object, assumed: Sequence[str], doubts: Sequence[str]) -> None:
    """Stop at a doubt, and log what was assumed."""
    if doubts:
        raise OnwardError(f"{place}: {doubts[0]}")
    for choice in assumed:
        logging.getLogger("onward").warning("note: %s: %s", place, choice)


def read_rows(path: Path, options: TrackOptions) -> Rows:
    name = format_named(options.format) if options.format else recognise(path)
    rows = READERS[name](path, replace(options, format=name))
    if not len(rows.frame):
        raise OnwardError(f"{path}: there are no tracks in this {rows.format} file")
    return rows


def cameras_in(rows: Rows) -> list[str]:
    return [] if rows.camera is None else list(dict.fromkeys(rows.camera.tolist()))


def camera_meant(cameras: Sequence[str], names: Sequence[str]) -> str | None:
    """The camera that one of `names` spells, or ends with the number of: c041 is camera 41."""
    numbers = [found[1] for name in names if (found := re.fullmatch(r"\D*0*(\d+)", name))]
    alike = (c for name in (*names, *numbers) for c in cameras if plain(c) == plain(name))
    return next((name for name in names if name in cameras), next(alike, None))


def one_camera(path: Path, rows: Rows, camera_id: str | None, *hints: str) -> Rows:
    """The rows of the camera named, or of the one that a hint points to."""
    cameras = cameras_in(rows)
    if rows.camera is None or (len(cameras) == 1 and camera_id is None):
        return rows
    meant = camera_meant(cameras, hints if camera_id is None else [str(camera_id)])
    if meant is None:
        raise OnwardError(f"{path}: set camera_id to one of this file's: {quoted(cameras)}")
    mine = rows.camera == meant
    columns = ("frame", "id", "box", "label", "lines", "sources", "camera")
    chosen = {c: getattr(rows, c)[mine] for c in columns if np.ndim(getattr(rows, c))}
    return replace(rows, drop={reason: mask[mine] for reason, mask in rows.drop.items()}, **chosen)


def interpret(path: Path, rows: Rows, options: TrackOptions, size_wh: Size | None) -> Reading:
    assumed, doubts = list(rows.assumed), list[str]()
    first_frame = _first_frame(rows, options, assumed)
    frames = rows.frame - first_frame
    if (options.vid_stride or 1) < 1:
        raise OnwardError(f"{path}: vid_stride must be 1 or more")
    if options.vid_stride:  # Ultralytics keeps the last frame of each run, not the first.
        frames = frames * options.vid_stride + (options.vid_stride - 1) * (
            rows.format == "ultralytics"
        )
    boxes, layout, ignore = _boxes(rows, options, size_wh, assumed, doubts)
    try:
        tracks = Tracks(frames, rows.id, boxes, rows.label, rows.drop, layout)
    except RowError as error:
        raise _located(path, rows, error) from error
    tracks = tracks.outside_of(ignore)
    if options.classes:
        names = {str(old).strip().lower(): new for old, new in options.classes.items()}
        tracks = tracks.relabelled(names)
    if not len(tracks):
        counts = ", ".join(f"{count} {reason}" for reason, count in tracks.dropped.items())
        doubts.append(f"no row is a tracked object ({counts}); is this a tracker's output?")
    elif rows.length and tracks.frame.max() >= rows.length:
        last = tracks.frame.max() + first_frame
        doubts.append(
            f"the tracks reach frame {last}, but seqinfo.ini says there are {rows.length}"
        )
    return Reading(tracks, first_frame, ignore, assumed, doubts)


def _first_frame(rows: Rows, options: TrackOptions, assumed: list[str]) -> int:
    if options.first_frame is not None:
        return options.first_frame
    has_zero = bool((rows.frame == 0).any())
    if has_zero and rows.first_frame == 1:
        assumed.append("there is a frame 0, so frames count from 0, not from 1 as usual")
    elif not has_zero and not rows.base_is_usual:
        other = 1 - rows.first_frame
        assumed.append(
            f"frames are taken to count from {rows.first_frame}; if not, set first_frame = {other}"
        )
    return 0 if has_zero else rows.first_frame


def _boxes(
    rows: Rows, options: TrackOptions, size_wh: Size | None, assumed: list[str], doubts: list[str]
) -> tuple[Array, str, Sequence[Array]]:
    """The boxes, their layout and the ignored regions, in the video's pixels."""
    seen_wh = options.tracks_size or rows.size_wh or size_wh
    size_wh = size_wh or seen_wh
    numbers = rows.box
    if rows.units == "fractions":
        if not size_wh:
            doubts.append("boxes are fractions of the frame; name its video, or pass size_wh")
        with np.errstate(over="ignore"):
            numbers, seen_wh = numbers * np.tile(size_wh or (1, 1), 2), size_wh
    layout = options.box or choose_layout(numbers, rows.layouts, seen_wh)
    if layout is None:
        choices = " or ".join(f'box = "{name}" ({LAYOUTS[name]})' for name in rows.layouts)
        doubts.append(f"the boxes can be read in two ways; set {choices}")
    elif not options.box and layout != rows.layouts[0]:
        assumed.append(f"boxes are read as {LAYOUTS[layout]}, which alone fits the frame")
    layout = layout or rows.layouts[0]
    if numbers.shape[1] == 2:
        numbers, layout = np.tile(numbers, 2), "xyxy"
    if not seen_wh or not size_wh or tuple(seen_wh) == tuple(size_wh):
        return numbers, layout, rows.ignore
    if not options.tracks_size:
        doubts.append(
            f"the tracks were made at {seen_wh[0]}×{seen_wh[1]}, but the pictures are "
            f"{size_wh[0]}×{size_wh[1]}; to scale them, set tracks_size = {list(seen_wh)}"
        )
        return numbers, layout, rows.ignore
    scale = np.divide(size_wh, seen_wh)
    return numbers * np.tile(scale, 2), layout, [region * scale for region in rows.ignore]


def _located(path: Path, rows: Rows, error: RowError) -> OnwardError:
    row = error.row
    file = path if rows.sources is None else rows.sources[row]
    place = f"row {row + 1}" if rows.lines is None else f"line {rows.lines[row]}"
    track, frame = (str(value[row]).removesuffix(".0") for value in (rows.id, rows.frame))
    return OnwardError(
        f"{file}, {place} ({rows.format} track {track}, frame {frame}): {error.cause}"
    )
