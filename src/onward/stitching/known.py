"""Matches and non-matches that the user knows, and finding tracks by the names they gave them."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from typing import TypeAlias

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.tables import read_table
from onward.stitching.journeys import Rules
from onward.stitching.sightings import Sightings

# (camera, track), or (camera, track, recording) where the camera's recordings share the id.
TrackName: TypeAlias = tuple[str, int | str] | tuple[str, int | str, str]
Known: TypeAlias = FilePath | Iterable[tuple[TrackName, TrackName, bool]]


class TrackIndex:
    def __init__(self, camera: Array, track: Array, recording: Array) -> None:
        self._rows: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for row, name in enumerate(zip(camera.tolist(), track.tolist(), strict=True)):
            self._rows[name][str(recording[row])] = row

    def row(self, name: TrackName, place: str) -> int | None:
        """None if there is no such track. `place` begins the message for a name that fits two."""
        rows, recording = self._rows.get((name[0], str(name[1])), {}), "".join(name[2:])
        if not recording and len(rows) > 1:
            raise OnwardError(
                f"{place}: camera {name[0]!r} has a track {name[1]} in the recordings "
                f"{', '.join(rows)}; say which"
            )
        return rows.get(recording) if recording else next(iter(rows.values()), None)


def known_rules(known: Known | None, sightings: Sightings) -> Rules:
    if known is None:
        return Rules()
    index = TrackIndex(sightings.camera, sightings.track, sightings.recording)
    pairs: dict[bool, list[list[int]]] = {True: [], False: []}
    for place, (*names, same) in _listed(known):
        rows = []
        for name in names:
            if (row := index.row(name, place)) is None:
                raise OnwardError(f"{place}: camera {name[0]!r} has no track {name[1]}")
            rows.append(row)
        if rows[0] == rows[1]:
            raise OnwardError(f"{place}: both sides name {sightings.name(rows[0])}")
        pairs[bool(same)].append(rows)
    matches, others = (np.array(pairs[same], np.int64).reshape(-1, 2) for same in (True, False))
    return Rules(matches, others)


def _listed(known: Known) -> list[tuple[str, tuple[TrackName, TrackName, bool]]]:
    if not isinstance(known, str | PathLike):
        return [(f"known pair {number}", pair) for number, pair in enumerate(known, 1)]
    required = [f"{column}_{side}" for side in "ab" for column in ("camera", "track")]
    table = read_table(known, required, ("recording_a", "recording_b", "same"))
    a, b = (
        zip(
            table.text(f"camera_{s}"),
            table.text(f"track_{s}"),
            table.text(f"recording_{s}"),
            strict=True,
        )
        for s in "ab"
    )
    pairs = zip(a, b, table.flags("same", True).tolist(), strict=True)
    return [(table.place(row), pair) for row, pair in enumerate(pairs)]
