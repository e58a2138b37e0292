"""Drafting a site file from the videos and track files in a folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import pairwise
from pathlib import Path
from typing import Any

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.types import FilePath
from onward.io.cells import parse_times
from onward.io.formats.mot import read_sequence
from onward.io.formats.rows import TrackOptions
from onward.io.formats.ultralytics import label_files
from onward.io.frames import open_frames
from onward.io.image_folder import natural_order
from onward.io.images import IMAGE_SUFFIXES
from onward.io.recording_names import camera_names, start_in_name, words
from onward.io.track_files import camera_meant, cameras_in, read_rows
from onward.io.video import VIDEO_SUFFIXES, index_video
from onward.io.writers import write_site

_TRACK_SUFFIXES = ".csv .json .jsonl .ndjson .parquet .tsv .txt .xml .yaml .yml .zip"
_SIDE_FILES = ("labels.txt", "types.yml", "activities.yml", "events.txt", "mapping.txt")


@dataclass(frozen=True)
class Draft:
    """The site file written, its `[[camera]]` tables, and what the user should check."""

    path: Path
    cameras: Sequence[dict[str, Any]]
    notes: Sequence[str]


@dataclass(frozen=True, eq=False)
class _Found:
    """Footage or tracks. `name` is the path within the folder, without a suffix."""

    path: Path
    name: str
    fps: float | None = None
    seconds: float = 0.0
    created: datetime | None = None
    camera_id: str | None = None


def init_site(
    folder: FilePath, output: FilePath | None = None, fps: float | None = None, force: bool = False
) -> Draft:
    """Write a site file, by default FOLDER/site.toml. `fps` is for footage that states none."""
    root = Path(folder)
    target = Path(output or root / "site.toml")
    if not root.is_dir():
        raise OnwardError(f"{root}: this is not a folder")
    if target.exists() and not force:
        raise OnwardError(f"{target}: this exists; choose another name, or pass --force")
    notes: list[str] = []
    footage, tracks = _search(root, notes)
    pairs = _pair(footage, tracks, notes)
    if not pairs:
        raise OnwardError(
            f"{root}: found no video with a track file of its name, as in gate.mp4 and gate.txt"
            + (f" ({notes[0]})" if notes else "")
        )
    starts = _starts([video for video, _ in pairs], notes)
    names = _names(starts, root.resolve().name)
    cameras = []
    for video, rows in pairs:
        if not (video.fps or rows.fps or fps):
            notes.append(f"{video.path} states no frame rate; add fps to its camera")
        cameras.append(
            {
                "name": names[video],
                "video": Path(os.path.relpath(video.path, target.parent)),
                "tracks": Path(os.path.relpath(rows.path, target.parent)),
                "camera_id": rows.camera_id,
                "fps": None if video.fps or rows.fps else fps,
                "start": starts[video],
            }
        )
    write_site(target, cameras, "\n".join(["Check this site with `onward inspect`.", *notes]))
    return Draft(target, cameras, notes)


def _search(root: Path, notes: list[str]) -> tuple[list[_Found], list[_Found]]:
    footage, tracks = [], []
    for path, is_footage in progress(list(_candidates(root)), "Reading the files"):
        inside = path.relative_to(root)
        name = (inside if path.is_dir() else inside.with_suffix("")).as_posix()
        try:
            if is_footage:
                footage.append(_footage(path, name))
            else:
                tracks += _tracks(path, name)
        except OnwardError as error:
            notes.append(f"left out {error}")
    return footage, tracks


def _candidates(root: Path) -> Iterator[tuple[Path, bool]]:
    """Each path that may be part of a recording, and whether it is footage."""
    for parent, folders, names in os.walk(root):
        folder = Path(parent)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = sorted((folder / n for n in names if not n.startswith(".")), key=natural_order)
        images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
        texts = [file for file in files if file.suffix.lower() in _TRACK_SUFFIXES.split()]
        if "labels" not in folders and _holds_labels(folder):
            yield folder, False
            texts = [file for file in texts if file.suffix != ".txt"]
        yield from ((file, False) for file in texts if not file.name.endswith(_SIDE_FILES))
        yield from ((file, True) for file in files if file.suffix.lower() in VIDEO_SUFFIXES)
        stems = {file.stem for file in texts}
        if len(images) > 1 and not any(image.stem in stems for image in images):
            yield folder, True
        else:
            yield from ((image, True) for image in images)


def _holds_labels(folder: Path) -> bool:
    """Whether a folder's text files are Ultralytics labels: a class, then four fractions."""
    with suppress(OSError, OnwardError, StopIteration, ValueError):
        files = (file for file in label_files(folder) if file.is_file() and file.stat().st_size)
        with next(files).open("rb") as file:
            values = [float(word) for word in file.readline(1000).split()]
        return 5 <= len(values) <= 7 and max(values[1:5]) <= 1
    return False


def _footage(path: Path, name: str) -> _Found:
    frames, created = open_frames(path), None
    if frames.images:
        return _Found(path, name, read_sequence(path.parent).fps)
    if not frames.still:
        with suppress(ValueError):
            created = datetime.fromisoformat(index_video(path).created or "")
    seconds = (frames.count or 0) / frames.fps if frames.fps else 0.0
    # A camera whose clock was never set says 1904 or 1970.
    return _Found(
        path, name, frames.fps, seconds, created if created and created.year > 1990 else None
    )


def _tracks(path: Path, name: str) -> list[_Found]:
    rows = read_rows(path, TrackOptions())
    if rows.id.dtype.kind != "U" and (rows.id == -1).all():
        raise OnwardError(f"{path}: detections with no track ids")
    if len(cameras := cameras_in(rows)) > 1:
        return [_Found(path, f"{name}/{c}", rows.fps, camera_id=c) for c in cameras]
    if rows.format == "ultralytics":
        name = f"{name}/{next(iter(label_files(path).values()))[0]}".rstrip("/")
    return [_Found(path, name, rows.fps)]


def _pair(
    footage: list[_Found], tracks: list[_Found], notes: list[str]
) -> list[tuple[_Found, _Found]]:
    """Pair by ever looser likeness of names, and only where neither side has a rival."""
    pairs: dict[_Found, _Found] = {}
    for alike in _LIKENESSES:
        # A picture beside a video is a thumbnail, so stills wait their turn.
        for stills in (False, True):
            taken = set(pairs.values())
            options = [
                (video, rows)
                for video in footage
                if video not in pairs and (video.path.suffix.lower() in IMAGE_SUFFIXES) == stills
                for rows in tracks
                if rows not in taken and alike(video, rows)
            ]
            claims = Counter(side for option in options for side in option)
            pairs |= {video: rows for video, rows in options if claims[video] == claims[rows] == 1}
    paired = {*pairs, *pairs.values()}
    for group, partner in ((footage, "track file"), (tracks, "video")):
        notes += [
            f"left out {found.path}: no single {partner} goes with it"
            for found in group
            if found not in paired and found.path.suffix.lower() not in IMAGE_SUFFIXES
        ]
    return [(video, pairs[video]) for video in footage if video in pairs]


def _own_words(found: _Found) -> tuple[str, ...]:
    return next(filter(None, map(words, reversed(found.name.split("/")))), ())


def _extends(video: _Found, rows: _Found) -> bool:
    """gate_bytetrack.txt goes with gate.mp4, but gate_2.txt doesn't."""
    own, longer = _own_words(video), _own_words(rows)
    return bool(own) and longer[: len(own)] == own and "".join(longer[len(own) :]).isalpha()


def _is_its_camera(video: _Found, rows: _Found) -> bool:
    return bool(rows.camera_id and camera_meant([rows.camera_id], video.name.split("/")))


def _are_unnamed_neighbours(video: _Found, rows: _Found) -> bool:
    """S2L1.mp4 goes with a tracks.txt beside it, but gate.mp4 doesn't go with yard.txt."""
    unnamed = not (words(Path(video.name).name) and words(Path(rows.name).name))
    return unnamed and video.path.parent == rows.path.parent


_LIKENESSES: Sequence[Callable[[_Found, _Found], bool]] = (
    lambda video, rows: words(video.name) == words(rows.name),
    lambda video, rows: _own_words(video) == _own_words(rows),
    _extends,
    _is_its_camera,
    _are_unnamed_neighbours,
)


def _starts(footage: list[_Found], notes: list[str]) -> dict[_Found, date | time | None]:
    """Start times from one source, since names are local time and metadata is UTC."""
    named = {video: start_in_name(video.name) for video in footage}
    if all(isinstance(start, datetime | time) for start in named.values()):
        return named
    if all(video.created for video in footage):
        notes.append("starts come from the videos' metadata, which editing a video can reset")
        return {video: video.created for video in footage}
    if any(start is not None for start in named.values()):
        notes += [
            f"{video.path} has no time of day in its name; set its start"
            for video, start in named.items()
            if not isinstance(start, datetime | time)
        ]
    elif len(footage) > 1:
        notes.append("no start times were found, so all recordings are taken to start together")
    return named


def _names(starts: dict[_Found, date | time | None], fallback: str) -> dict[_Found, str]:
    """Recordings with one short name are one camera if they follow each other in time."""
    parts = {video: camera_names(video.name) or [fallback or "camera"] for video in starts}
    groups = defaultdict(list)
    for video in starts:
        groups[parts[video][-1].casefold()].append(video)
    names: dict[_Found, str] = {}
    for group in groups.values():
        spans = sorted((_seconds(starts[video]), video.seconds) for video in group)
        in_turn = all(b > a + length / 2 for (a, length), (b, _) in pairwise(spans))
        names |= {v: parts[group[0]][-1] if in_turn else "-".join(parts[v]) for v in group}
    return names


def _seconds(start: date | time | None) -> float:
    return parse_times([str(start or 0)], ",", str)[0][0]
