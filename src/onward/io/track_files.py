"""Track files."""

from pathlib import Path

import numpy as np
import polars as pl

from onward.core.geometry import corners
from onward.core.tracks import Tracks
from onward.core.types import FilePath
from onward.io.formats.mot import CLASSES


def read_tracks(path: FilePath) -> Tracks:
    """Read MOT rows, Stanford Drone annotations, or a table with a header."""
    with Path(path).open() as file:
        first = file.readline()
    if first[0].isalpha():
        t = pl.read_csv(Path(path))
        label = next((t[c].to_numpy() for c in ("label", "class") if c in t.columns), "")
        if "left" in t.columns:
            box = corners(t["left", "top", "width", "height"].to_numpy())
            return Tracks(t["frame"], t["id"], box, label)
        return Tracks.from_points(t["frame"], t["id"], t["x", "y"].to_numpy(), label)
    if '"' in first:
        t = pl.read_csv(Path(path), separator=" ", has_header=False).filter(pl.nth(6) == 0)
        return Tracks(t[:, 5], t[:, 0], t[:, 1:5].to_numpy(), t[:, 9].to_numpy())
    rows = np.loadtxt(path, delimiter=",", ndmin=2)
    rows = rows[rows[:, 1] >= 0]
    label = [CLASSES.get(int(c), "") for c in rows[:, 7]] if rows.shape[1] == 9 else ""
    return Tracks(rows[:, 0] - 1, rows[:, 1], corners(rows[:, 2:6]), label)
