"""A site's tracks under their global ids: in MOT for each recording, and in AI City's format."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from onward.core.geometry import sizes
from onward.core.site import Site
from onward.core.tracks import Tracks
from onward.core.types import Array
from onward.io.output import atomic, safe_name
from onward.io.writers import write_mot
from onward.stitching.counts import row_identities


def export_tracks(folder: Path, site: Site, identity: Array) -> pl.DataFrame:
    """Write the files, and list each recording's MOT file and its camera number in AI City's."""
    listed, boxes = [], []
    for number, (camera, ids) in zip(
        _camera_numbers(site), row_identities(site, identity), strict=True
    ):
        tracks = Tracks(camera.tracks.frame, ids, camera.tracks.xyxy, camera.tracks.label)
        file = f"mot/{safe_name(camera.name)}/{safe_name(camera.recording)}.txt"
        write_mot(folder / file, tracks)
        listed.append((camera.name, camera.recording, file, number))
        ltwh = np.c_[tracks.xyxy[:, :2], sizes(tracks.xyxy)].round().astype(np.int64)
        filler = np.ones(len(tracks), np.int64)
        rows = np.c_[number * filler, tracks.id, tracks.frame + 1, ltwh, -filler, -filler]
        boxes.append(rows[np.argsort(tracks.frame, kind="stable")])
    with atomic(folder / "aicity.txt") as scratch, scratch.open("wb") as out:
        pl.DataFrame(np.concatenate(boxes), orient="row").write_csv(
            out, include_header=False, separator=" "
        )
    return pl.DataFrame(listed, ["camera", "recording", "mot", "aicity_camera"], orient="row")


def _camera_numbers(site: Site) -> list[int]:
    """The number that ends each name, as in c041, if that tells all apart; else their order."""
    endings = [re.search(r"[0-9]{1,9}$", camera.name) for camera in site]
    numbers = [int(ending[0]) for ending in endings if ending]
    return numbers if len(set(numbers)) == len(endings) else list(range(1, len(endings) + 1))
