"""VIRAT 2.0 `objects.txt`: id, duration, frame, left, top, width, height, class."""

from pathlib import Path

from onward.io.formats.headerless import read_fields
from onward.io.formats.rows import Rows, TrackOptions, class_names

CLASSES = {0: "", 1: "person", 2: "car", 3: "vehicle", 4: "object", 5: "bike"}


def read_virat(path: Path, _: TrackOptions) -> Rows:
    found = read_fields(path, 8, 8, box_at=3)
    fields = found.numbers
    box, label = found.box, class_names(fields[7], CLASSES)
    return Rows("virat", fields[2], fields[0], box, ("ltwh",), 0, label=label, lines=found.lines)
