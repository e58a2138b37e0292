"""The site file: TOML with a `[[camera]]` table for each recording."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.site import Camera, Footage, Site
from onward.core.spelling import plain, unknown
from onward.core.types import FilePath
from onward.io.alignment import Aligned, align
from onward.io.formats.mot import read_sequence
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.frames import Frames
from onward.io.inputs import locate, reading
from onward.io.site_keys import checked_keys
from onward.io.text import read_text
from onward.io.track_files import insist, one_camera, read_rows

MAX_SITE_MB = 16

Entry = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Recording:
    """A `[[camera]]` table once its files are read. See `Reading` for `assumed` and `doubts`."""

    camera: Camera
    frames: Frames
    track_file: Path
    format: str
    first_frame: int
    files: Sequence[Path]
    assumed: Sequence[str]
    doubts: Sequence[str]


def read_site(source: FilePath | Site) -> Site:
    """Read a site file and its tracks, and check them against the footage. A `Site` passes."""
    if isinstance(source, Site):
        return source
    path = Path(source)
    entries, clock = read_entries(path)
    cameras, files = [], [path]
    for recording in read_recordings(path, entries):
        if isinstance(recording, OnwardError):
            raise recording
        insist(recording.track_file, recording.assumed, recording.doubts)
        cameras.append(recording.camera)
        files += recording.files
    return Site(cameras, files, clock)


def read_camera(name: str, video: FilePath, tracks: FilePath, fps: float | None = None) -> Camera:
    """One recording without a site file, with the same checks."""
    entry: Entry = {"video": str(video), "tracks": str(tracks), "recording": Path(tracks).stem}
    entry |= {"name": name, "fps": fps, "zones": {}, "ignore": []}
    recording = _recording(Path(), entry, str(video), {})
    insist(tracks, recording.assumed, recording.doubts)
    return recording.camera


def is_site_file(path: Path) -> bool:
    if path.suffix.lower() == ".toml" or path.is_dir():
        return not path.is_dir()
    with reading(path) as file:
        return bool(re.search(rb"(?im)^\W*\[\[ *camera *\]\]", file.read(2**14)))


def read_entries(path: Path) -> tuple[list[Entry], Clock]:
    """The checked keys of each recording, and the site's clock."""
    try:
        document = tomllib.loads(read_text(path, MAX_SITE_MB))
    except (ValueError, RecursionError) as error:
        hint = (
            "; write paths with / or in single quotes"
            if "\\" in str(error) or "hex" in str(error)
            else ""
        )
        raise OnwardError(f"{path}: not a valid TOML site file: {error}{hint}") from error
    tables = []
    for key, value in document.items():
        if plain(key) != "camera":
            cause = unknown("key", key, ["[[camera]]"]).replace("use one of", "keys go under")
            raise OnwardError(f"{path}: {cause}")
        tables += value if isinstance(value, list) else [value]
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise OnwardError(f"{path}: a site needs a [[camera]] table for each recording")
    entries = [checked_keys(table, f"{path}, camera {n}") for n, table in enumerate(tables, 1)]
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry["name"].casefold(), []).append(entry)
    for recordings in by_name.values():
        _share(recordings, f"{path}, camera {recordings[0]['name']!r}")
    return entries, _clock(entries, path)


def read_recordings(path: Path, entries: Sequence[Entry]) -> Iterator[Recording | OnwardError]:
    """Each entry's recording, or why it can't be read, so that one fault doesn't hide the next."""
    shared: dict[str, Rows] = {}  # One file can hold the rows of every camera.
    sizes: dict[str, tuple[int, int]] = {}
    for entry in progress(entries, "Reading the site"):
        place = f"{path}, camera {entry['name']!r}"
        try:
            recording = _recording(path.parent, entry, place, shared)
            size = recording.frames.size_wh
            if sizes.setdefault(entry["name"], size) != size:
                raise OnwardError(
                    f"{place}: {entry['video']} is {size[0]}×{size[1]}, unlike the camera's other "
                    "recordings; give another view another name"
                )
        except OnwardError as error:
            yield error
        else:
            yield recording


def _share(recordings: list[Entry], place: str) -> None:
    """Give one camera's recordings their names, and the zones and regions of them all."""
    if len(names := {entry["name"] for entry in recordings}) > 1:
        raise OnwardError(f"{place}: {sorted(names)} differ only in letter case")
    starts = {entry["start"][0] for entry in recordings if "start" in entry}
    if len(starts) < len(recordings) > 1:
        raise OnwardError(f"{place}: each of its {len(recordings)} recordings needs its own start")
    zones: dict[str, Any] = {}
    for entry in recordings:
        for name, polygon in entry.get("zones", {}).items():
            if not np.array_equal(zones.setdefault(name, polygon), polygon):
                raise OnwardError(f"{place}: zone {name!r} has two different outlines")
    regions = {r.tobytes(): r for entry in recordings for r in entry.get("ignore", ())}
    stems = [Path(entry["tracks"].replace("\\", "/")).stem for entry in recordings]
    distinct = len(set(stems)) == len(stems)
    for entry, stem in zip(recordings, stems, strict=True):
        entry |= {"zones": zones, "ignore": list(regions.values())}
        entry.setdefault("recording", stem if distinct else entry["tracks"])
    name, count = Counter(entry["recording"] for entry in recordings).most_common(1)[0]
    if count > 1:
        raise OnwardError(f'{place}: {count} recordings are named {name!r}; set recording = "..."')


def _clock(entries: Sequence[Entry], path: Path) -> Clock:
    clocks: list[Clock] = [entry.get("start", (0, Clock()))[1] for entry in entries]
    for entry, clock in zip(entries, clocks, strict=True):
        if (clock.dated, not clock.zone) != (clocks[0].dated, not clocks[0].zone):
            need = "a date-time" if clock.dated != clocks[0].dated else "a zone, such as +02:00,"
            raise OnwardError(
                f"{path}: cameras {entries[0]['name']!r} and {entry['name']!r} aren't on one "
                f"clock; give {need} for every start or for none"
            )
    return clocks[0]


def _recording(folder: Path, entry: Entry, place: str, shared: dict[str, Rows]) -> Recording:
    video, track_file = (locate(folder, entry[key], place) for key in ("video", "tracks"))
    options, pixels = (
        {field.name: entry[field.name] for field in fields(kind) if field.name in entry}
        for kind in (TrackOptions, Footage)
    )
    chosen = TrackOptions(**options)
    source = repr((track_file, chosen.format, chosen.columns))
    rows = shared.get(source) or read_rows(track_file, chosen)
    shared.clear()
    shared[source] = rows
    rows = one_camera(track_file, rows, chosen.camera_id, video.stem, entry["name"])
    aligned = align(track_file, rows, chosen, Footage(video, **pixels))
    found, assumed = aligned.reading, list(aligned.reading.assumed)
    fps, steady = _rate(entry, rows, aligned, place, assumed)
    camera = Camera(
        entry["name"],
        video if aligned.footage == Footage(video) else aligned.footage,
        found.tracks,
        fps,
        entry.get("start", [0.0])[0],
        entry["recording"],
        entry["zones"],
        [*entry["ignore"], *found.ignore],
        None if steady else aligned.frame_times,
    )
    files = [video, track_file, *rows.files]
    return Recording(
        camera,
        aligned.frames,
        track_file,
        rows.format,
        found.first_frame,
        files,
        assumed,
        found.doubts,
    )


def _rate(
    entry: Entry, rows: Rows, aligned: Aligned, place: str, assumed: list[str]
) -> tuple[float, bool]:
    """Frames a second, and whether the user's rate overrules the frames' own times."""
    frames, given = aligned.frames, entry.get("fps")
    stated = frames.fps or rows.fps
    if not (given or stated) and frames.images:
        stated = read_sequence(Path(aligned.footage).parent).fps
    if not given:
        if not stated:
            raise OnwardError(f"{place}: neither the video nor the tracks state a rate; set fps")
        return stated, False
    if aligned.frame_times is not None and stated:
        usual = 1 / np.median(np.diff(aligned.frame_times)) if len(aligned.frame_times) > 1 else 0
        if min(abs(rate / given - 1) for rate in (stated, usual)) < 0.05:
            return stated, False  # The user wrote down the nominal rate.
    if frames.fps and abs(frames.fps / given - 1) > 2e-4:
        assumed.append(f"fps = {given:g} is used, though the video says {frames.fps:.5g}")
    return given, True
