"""Track files."""

from pathlib import Path

import numpy as np

from onward.core.geometry import corners
from onward.core.tracks import Tracks
from onward.core.types import FilePath


def read_tracks(path: FilePath) -> Tracks:
    """Read MOT rows, or a table of points with the header `frame,id,x,y`."""
    if Path(path).read_text().startswith("frame"):
        rows = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        return Tracks.from_points(rows[:, 0], rows[:, 1], rows[:, 2:4])
    rows = np.loadtxt(path, delimiter=",", usecols=range(6), ndmin=2)
    rows = rows[rows[:, 1] >= 0]
    return Tracks(rows[:, 0] - 1, rows[:, 1], corners(rows[:, 2:6]))
