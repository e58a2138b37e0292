"""Ultralytics `save_txt`: a file for each frame, with lines of `class cx cy w h [score] id`.

A video's files are named `<video>_<n>.txt`, where n counts the frames processed, from 1. An image's
file takes the image's name.
"""

import re
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.io.formats.rows import Rows, TrackOptions, class_names
from onward.io.image_folder import natural_order
from onward.io.inputs import files_in
from onward.io.text import check_rows, lines

_NAME = re.compile(r"(.*?)_?(\d{1,11})")


def label_files(folder: Path) -> dict[Path, tuple[str, int]]:
    """Each frame's file, with its video's name and its number."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    files = sorted((f for f in files_in(folder) if f.suffix == ".txt"), key=natural_order)
    names = {file: _NAME.fullmatch(file.stem) for file in files}
    return {file: (name[1], int(name[2])) for file, name in names.items() if name}


def read_ultralytics(path: Path, _: TrackOptions) -> Rows:
    files = label_files(path)
    if not files:
        raise OnwardError(f"{path}: the folder has no label files, such as gate_17.txt")
    rows, sources, videos = [], [], []
    for file, (video, frame) in files.items():
        for number, line in lines(file) if file.is_file() and file.stat().st_size else ():
            try:
                values = [float(word) for word in line.split()]
            except ValueError:
                values = []
            if not 5 <= len(values) <= 7:
                raise OnwardError(
                    f"{file}, line {number}: not `class cx cy w h [score] id`; track with a "
                    "detection model"
                )
            rows.append([number, frame, len(values), values[-1], *values[:5]])
            sources.append(file)
            videos.append(video)
        check_rows(len(rows), path)
    table = np.array(rows).reshape(-1, 9)
    fields, last = table[:, 2], table[:, 3]
    # An untracked detection has no id, so with scores saved, a sixth field is its score.
    scored = (fields == 7).any() or (last[fields == 6] != np.floor(last[fields == 6])).any()
    several = len(set(videos)) > 1
    return Rows(
        "ultralytics",
        table[:, 1],
        np.where(fields == (7 if scored else 6), last, -1),
        table[:, 5:],
        ("cxcywh",),
        first_frame=1,
        label=class_names(table[:, 4], {}),
        lines=table[:, 0].astype(np.int64),
        sources=np.array(sources, object),
        camera=np.array(videos, object) if several else None,
        units="fractions",
        image_names={} if several else {frame: file.stem for file, (_, frame) in files.items()},
        files=[next(iter(files)).parent],
    )
