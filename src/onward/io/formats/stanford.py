"""Stanford Drone: id, two corners, frame, lost, occluded, generated, quoted label."""

from pathlib import Path

from onward.io.formats.headerless import read_fields
from onward.io.formats.rows import Rows, TrackOptions


def read_stanford(path: Path, _: TrackOptions) -> Rows:
    found = read_fields(path, 10, 7, box_at=1, texts=[9])
    fields = found.numbers
    return Rows(
        "stanford-drone",
        fields[5],
        fields[0],
        found.box,
        ("xyxy",),
        first_frame=0,
        label=found.texts[9].to_numpy(),
        drop={"lost": fields[6] == 1},
        lines=found.lines,
        fps=30.0,
    )
