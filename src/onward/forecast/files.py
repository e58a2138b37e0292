"""Forecasts as files, in pixels: a JSON line for each, or TrajNet++ ndjson."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice
from typing import Any

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.site import Camera, Site
from onward.core.types import Array, FilePath
from onward.forecast.futures import Forecast
from onward.io.output import atomic, check_output, write_json_lines

OBSERVED = 9
BATCH_POINTS = 200_000


def write_forecasts(path: FilePath, forecasts: Iterable[Forecast]) -> None:
    """Write a JSON line for each forecast, with its futures likeliest first."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        for _, alike in groupby(forecasts, lambda each: (type(each.track), each.points.shape)):
            for first in alike:
                rest = islice(alike, 2 * BATCH_POINTS // first.points.size)  # noqa: B031
                _table([first, *rest]).write_ndjson(file)


def _table(forecasts: list[Forecast]) -> pl.DataFrame:
    futures = {
        "probability": np.concatenate([each.probabilities for each in forecasts]),
        "points": np.concatenate([each.points for each in forecasts]).round(3),
    }
    keys = ("camera", "recording", "track", "frame")
    return pl.DataFrame(
        {key: [getattr(each, key) for each in forecasts] for key in keys}
    ).with_columns(
        step_seconds=pl.Series([float(each.seconds[0]) for each in forecasts]),
        futures=pl.DataFrame(futures).to_struct().reshape((len(forecasts), -1)),
    )


def write_trajnet(path: FilePath, site: Site, forecasts: Iterable[Forecast]) -> None:
    """Write a scene for each forecast, with its track's last rows and its futures by rank.

    The format has one run of frames and whole-number ids. So each recording's frames follow the
    last one's, and ids are kept only if there is one recording and they are numbers. A scene's
    `camera`, `recording`, `track` and `frame_offset` lead back to the input.
    """
    check_output(path, site.files)
    write_json_lines(path, _trajnet_records(site, forecasts))


def _trajnet_records(site: Site, forecasts: Iterable[Forecast]) -> Iterator[dict[str, Any]]:
    recordings = {(each.name, each.recording): each for each in site}
    scenes, people, offset = count(), count(), 0
    for key, group in groupby(forecasts, lambda forecast: (forecast.camera, forecast.recording)):
        recording, end = recordings[key], offset
        tracks = {track.id: track for track in recording.tracks}
        keeps_ids = len(recordings) == 1 and recording.tracks.id.dtype.kind == "i"
        person_of = {track: track if keeps_ids else next(people) for track in tracks}
        written = set()
        for forecast in group:
            scene, person, track = next(scenes), person_of[forecast.track], tracks[forecast.track]
            frames = (offset + forecast.frame + _in_frames(recording, forecast.seconds)).tolist()
            lags = _in_frames(recording, forecast.seconds[0] * np.arange(OBSERVED))
            seen = np.isin(track.frame, forecast.frame - lags)
            past = (offset + track.frame[seen]).tolist()
            span = {"id": scene, "p": person, "s": past[0], "e": frames[-1]}
            source = {
                "camera": key[0],
                "recording": key[1],
                "track": track.id,
                "frame_offset": offset,
            }
            yield {"scene": span | {"fps": 1 / float(forecast.seconds[0]), "tag": [0, []]} | source}
            for frame, (x, y) in zip(past, track.centre[seen].round(2).tolist(), strict=True):
                if (frame, person) not in written:  # Scenes share their observed rows.
                    written.add((frame, person))
                    yield {"track": {"f": frame, "p": person, "x": x, "y": y}}
            for rank, points in enumerate(forecast.points.round(2).tolist()):
                tags = {"prediction_number": rank, "scene_id": scene}
                for frame, (x, y) in zip(frames, points, strict=True):
                    yield {"track": {"f": frame, "p": person, "x": x, "y": y} | tags}
            end = max(end, frames[-1])
        offset = end + 1


def _in_frames(recording: Camera, seconds: Array) -> Array:
    frames = np.rint(seconds * recording.fps).astype(np.int64)
    if (np.diff(frames) == 0).any() or frames[-1] == 0:
        raise OnwardError(
            f"camera {recording.name!r}: TrajNet++ numbers points by frame, so steps must last "
            f"at least one frame ({1 / recording.fps:.4g} s)"
        )
    return frames
