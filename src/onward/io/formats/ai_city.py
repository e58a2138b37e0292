"""AI City multi-camera results: camera, id, frame, left, top, width, height, world x and y."""

from pathlib import Path

from onward.io.formats.headerless import read_fields
from onward.io.formats.rows import Rows, TrackOptions, class_names


def read_ai_city(path: Path, _: TrackOptions) -> Rows:
    found = read_fields(path, 7, 7, box_at=3)
    fields = found.numbers
    return Rows(
        "ai-city",
        fields[2],
        fields[1],
        found.box,
        ("ltwh",),
        first_frame=0 if (fields[2] == 0).any() else 1,
        base_is_usual=bool((fields[2] == 0).any()),  # It varies with the challenge's year.
        lines=found.lines,
        camera=class_names(fields[0], {}),
    )
