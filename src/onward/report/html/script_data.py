"""What the page's scripts read: tracks in columns, their crops, and the pairs to review."""

import hashlib
import json
from base64 import b64encode
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from onward.core.progress import progress
from onward.core.types import Array
from onward.report.html.markup import camera_colours
from onward.stitching import Stitched
from onward.stitching.sightings import ENTRY, EXIT

MOST_TRACKS = 100_000
MOST_CROP_BYTES = 24_000_000


def script_data(result: Stitched, pictures: bool) -> dict[str, Any]:
    """Tracks are named by their place in the columns, and times count from `origin`.

    The listed journeys' tracks come first, journey by journey and in time order. After them come
    any others that the review names.
    """
    review, tracks = result.review, result.identities.with_row_index("row")
    asked = np.c_[review.earlier, review.later]
    known = np.r_[review.known.same, review.known.different]
    ordered = tracks.sort("identity", "start", "end", maintain_order=True)
    cut = ordered["identity"][MOST_TRACKS] if len(ordered) > MOST_TRACKS else np.inf
    listed = ordered.filter(pl.col("identity") < cut)
    rows = np.r_[listed["row"], np.setdiff1d(np.r_[asked, known], listed["row"])].astype(np.int64)
    place = np.zeros(len(tracks), np.int64)
    place[rows] = np.arange(len(rows))

    shown, colours = tracks[rows], camera_colours(result)
    origin = float(np.floor(tracks["start"].to_numpy().min()))
    journeys = result.journeys.filter(pl.col("identity") < cut)
    data = {
        "cameras": list(colours),
        "colours": list(colours.values()),
        "origin": origin,
        "utcOffset": _utc_offset(result, origin),
        "tracks": {
            "camera": shown["camera"].cast(pl.Enum(list(colours))).to_physical().to_list(),
            "name": shown["track"].to_list(),
            "recording": shown["recording"].to_list(),
            "identity": shown["identity"].to_list(),
            **{side: (shown[side] - origin).round(2).to_list() for side in ("start", "end")},
            "probability": shown["probability"].round(3).to_list(),
        },
        "journeys": {"tracks": journeys["tracks"].to_list(), "label": journeys["label"].to_list()},
        "questions": [
            [*pair, round(chance, 3)]
            for pair, chance in zip(place[asked].tolist(), review.probability.tolist(), strict=True)
        ],
        "known": np.c_[place[known], np.arange(len(known)) < len(review.known.same)].tolist(),
    }
    # The browser keeps answers under this, so that they never show up in another report.
    data["fingerprint"] = hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
    crops = _crops(result, asked.ravel(), listed) if pictures else {}
    data["crops"] = [[crops.get((row, end), "") for row in rows.tolist()] for end in (ENTRY, EXIT)]
    data["cropsLeftOut"] = pictures and len(crops) < len(result.source.album.pictures)
    return data


def _utc_offset(result: Stitched, seconds: float) -> float | None:
    """Seconds by which the site's clock is ahead of UTC at that time. None if it has no dates."""
    clock = result.source.clock
    if not clock.dated:
        return None
    offset = datetime.fromtimestamp(seconds, clock.zone).utcoffset()
    return offset.total_seconds() if offset else 0


def _crops(result: Stitched, asked: Array, listed: pl.DataFrame) -> dict[tuple[int, int], str]:
    """As many as the budget holds: the review's, then one a track, then the second of each."""
    source = result.source
    if not source.album.pictures:  # Stitching by the user's embeddings reads no crops.
        every = (shots for reel in source.reels(False) for shots in reel())
        for shots in progress(every, "Reading crops", 2 * len(source.sightings)):
            source.album.keep(shots, len(source.sightings))
    longest_first = listed.sort(pl.len().over("identity"), descending=True, maintain_order=True)
    wanted = [(row, end) for row in asked.tolist() for end in (ENTRY, EXIT)]
    wanted += [(row, end) for end in (ENTRY, EXIT) for row in longest_first["row"]]
    crops, spent = {}, 0
    for key in dict.fromkeys(wanted):
        if file := source.album.pictures.get(key):
            if (spent := spent + len(file)) > MOST_CROP_BYTES:
                break
            crops[key] = b64encode(file).decode()
    return crops
