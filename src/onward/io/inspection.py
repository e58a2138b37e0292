"""What was read from a site or a track file, what was dropped, and what looks wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.geometry import sizes
from onward.core.tracks import Tracks
from onward.core.types import FilePath
from onward.io.formats.rows import TrackOptions
from onward.io.frames import Frames
from onward.io.site_file import Recording, is_site_file, read_entries, read_recordings
from onward.io.track_files import cameras_in, interpret, one_camera, read_rows

SHORT_TRACK_ROWS = 3
JUMP_BOX_SIZES = 4


@dataclass(frozen=True, eq=False)
class Inspected:
    """One recording: the facts as JSON values, and what a plot needs."""

    facts: dict[str, Any]
    tracks: Tracks
    recording: Recording | None = None


@dataclass(frozen=True, eq=False)
class Inspection:
    """The findings on a site or a track file.

    Attributes:
        errors: What would stop the other commands.
        warnings: What was assumed, or looks wrong.
        files: Everything that was read.
    """

    path: Path
    is_site: bool
    parts: Sequence[Inspected]
    errors: Sequence[str]
    warnings: Sequence[str]
    files: Sequence[Path]

    def as_json(self) -> dict[str, Any]:
        facts = [part.facts for part in self.parts]
        totals = {
            "boxes": sum(f["boxes"] for f in facts),
            "tracks": sum(f["tracks"] for f in facts),
            "dropped": dict(sum((Counter(f["dropped"]) for f in facts), Counter[str]())),
        }
        findings = {"errors": list(self.errors), "warnings": list(self.warnings)}
        if self.is_site:
            return totals | {"cameras": facts} | findings
        if len(facts) == 1:
            return facts[0] | findings
        # In a multi-camera file, an id is the same object in every camera.
        totals["tracks"] = len({id for part in self.parts for id in part.tracks.ids.tolist()})
        return {"format": facts[0]["format"]} | totals | {"cameras": facts} | findings


def inspect(path: FilePath, **options: Any) -> Inspection:
    """Look over a site file, or a track file with the `TrackOptions` given."""
    if not is_site_file(Path(path)):
        return _inspect_tracks(Path(path), TrackOptions(**options))
    if any(value is not None for value in options.values()):
        raise OnwardError(f"{path}: a site's options are keys in the site file")
    return _inspect_site(Path(path))


def _inspect_tracks(path: Path, options: TrackOptions) -> Inspection:
    rows = read_rows(path, options)
    named = [options.camera_id] if options.camera_id else cameras_in(rows)
    cameras: Sequence[str | None] = named or [None]
    parts, warnings = [], []
    for camera in cameras:
        reading = interpret(path, one_camera(path, rows, camera), options, None)
        facts = _track_facts(reading.tracks, rows.format, reading.first_frame) | {"fps": rows.fps}
        parts.append(Inspected(({"camera": camera} if camera else {}) | facts, reading.tracks))
        # Its video may settle a doubt, so alone the file is not at fault.
        warnings += [*reading.doubts, *reading.assumed]
        prefix = f"camera {camera!r}: " if len(cameras) > 1 else ""
        warnings += [prefix + oddity for oddity in _oddities(reading.tracks)]
    return Inspection(path, False, parts, [], list(dict.fromkeys(warnings)), [path, *rows.files])


def _inspect_site(path: Path) -> Inspection:
    entries, clock = read_entries(path)
    parts, errors, warnings, files = [], [], [], [path]
    for recording in read_recordings(path, entries):
        if isinstance(recording, OnwardError):
            errors.append(str(recording))
            continue
        tracks, frames = recording.camera.tracks, recording.frames
        parts.append(Inspected(_recording_facts(recording, clock), tracks, recording))
        files += recording.files
        errors += [f"{recording.track_file}: {doubt}" for doubt in recording.doubts]
        found = [*recording.assumed, *_oddities(tracks), *_footage_oddities(tracks, frames)]
        warnings += [f"{recording.track_file}: {finding}" for finding in found]
        try:
            if len(tracks) and not recording.doubts:
                for _ in frames.read(np.quantile(tracks.frame, [0, 0.5, 1], method="lower")):
                    pass
        except OnwardError as error:
            errors.append(str(error))
    warnings += _clock_oddities([part.recording for part in parts if part.recording], clock)
    return Inspection(path, True, parts, errors, warnings, files)


def _track_facts(tracks: Tracks, format: str, first_frame: int) -> dict[str, Any]:
    return {
        "format": format,
        "boxes": len(tracks),
        "tracks": len(tracks.ids),
        "dropped": tracks.dropped,
        "shape": "boxes" if tracks.has_boxes or not len(tracks) else "points",
        "labels": dict(Counter(filter(None, tracks.label[tracks.bounds[:-1]])).most_common()),
        "frames": [int(f) + first_frame for f in (tracks.frame.min(), tracks.frame.max())]
        if len(tracks)
        else None,
        "first_frame": first_frame,
    }


def _recording_facts(recording: Recording, clock: Clock) -> dict[str, Any]:
    camera, frames = recording.camera, recording.frames
    start, end = (clock.text(t) if clock.dated else round(t, 3) for t in _span(recording))
    return (
        {"camera": camera.name, "recording": camera.recording}
        | _track_facts(camera.tracks, recording.format, recording.first_frame)
        | {
            "video": frames.source,
            "size": list(frames.size_wh),
            "video_frames": frames.count,
            "fps": camera.fps,
            "variable_rate": camera.frame_times is not None,
            "start": start,
            "end": end,
            "zones": list(camera.zones),
        }
    )


def _span(recording: Recording) -> tuple[float, float]:
    camera = recording.camera
    count = recording.frames.count or camera.tracks.frame.max(initial=0) + 1
    return camera.start, float(camera.seconds(np.array(count)))


def _oddities(tracks: Tracks) -> Iterator[str]:
    lengths = np.diff(tracks.bounds)
    if (short := int((lengths < SHORT_TRACK_ROWS).sum())) > len(lengths) / 2:
        yield f"{short} of {len(lengths)} tracks have one or two rows; are the ids a tracker's?"
    if not tracks.has_boxes:
        return
    extent = sizes(tracks.xyxy)
    if flat := int((extent == 0).any(1).sum()):
        yield f"{flat} boxes have no width or no height"
    steps = np.abs(np.diff(tracks.centre, axis=0)).max(1)
    next_frame = (tracks.id[1:] == tracks.id[:-1]) & (np.diff(tracks.frame) == 1)
    jumps = np.flatnonzero(next_frame & (steps > JUMP_BOX_SIZES * extent[1:].max(1)))
    if len(jumps):
        yield (
            f"{len(jumps)} steps are over {JUMP_BOX_SIZES} box sizes in one frame, as if an id "
            f"changed hands; the first is in track {tracks.id[jumps[0]]}"
        )


def _footage_oddities(tracks: Tracks, frames: Frames) -> Iterator[str]:
    outside = ((tracks.xyxy[:, :2] > frames.size_wh) | (tracks.xyxy[:, 2:] < 0)).any(1)
    if outside.any():
        yield f"{outside.sum()} of {len(tracks)} rows lie wholly outside the frame"
    if frames.numbers is not None and frames.count:
        if missing := frames.count - len(frames.numbers):
            yield f"{missing} of {frames.count} frames have no picture in {frames.source}"
        if len(tracks) and tracks.frame.max() + 1 <= frames.count / 2:
            yield (
                f"the tracks end {tracks.frame.max() + 1} frames into {frames.count}; if the "
                "tracker skipped frames, set vid_stride"
            )


def _clock_oddities(recordings: Sequence[Recording], clock: Clock) -> Iterator[str]:
    spans: dict[str, list[tuple[float, float]]] = {}
    for recording in recordings:
        spans.setdefault(recording.camera.name, []).append(_span(recording))
    whole = {name: (min(own)[0], max(end for _, end in own)) for name, own in spans.items()}
    for name, own in spans.items():
        for (_, end), (start, _) in pairwise(sorted(own)):
            if end - start > 1:
                yield f"camera {name!r}: two recordings overlap at {clock.text(start)}"
        start, end = whole[name]
        others = [span for other, span in whole.items() if other != name]
        if others and not any(start < e and s < end for s, e in others):
            yield f"camera {name!r} never records at the same time as another; check its start"
