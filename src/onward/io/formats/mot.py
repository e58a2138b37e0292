"""MOTChallenge: frame, id, left, top, width, height, then a flag or a score, and more."""

import configparser
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.io.formats.headerless import read_fields
from onward.io.formats.rows import Rows, TrackOptions, class_names
from onward.io.text import read_text

CLASSES = {1: "person", 3: "car", 4: "bicycle", 5: "motorbike", 6: "non-motorised vehicle"}
# A person on a vehicle, a static person, a distractor, occluders, a reflection and a crowd.
DISTRACTORS = (2, 7, 8, 9, 10, 11, 12, 13)


@dataclass(frozen=True)
class Sequence:
    """What `seqinfo.ini` states."""

    files: tuple[Path, ...] = ()
    fps: float | None = None
    size_wh: tuple[int, int] | None = None
    length: int | None = None


def read_mot(path: Path, options: TrackOptions) -> Rows:
    found = read_fields(path, 6, 10, box_at=2)
    fields = found.numbers
    truth = options.format == "mot-truth" or (options.format != "mot-results" and _is_truth(fields))
    drop, label, files = {}, np.array("", object), []
    if truth and 6 in fields:
        drop["ignored"] = fields[6] == 0
    if truth and _has_truth_classes(fields):
        names = CLASSES
        if (listed := path.with_name("labels.txt")).is_file():  # As CVAT exports it.
            names, files = dict(enumerate(read_text(listed, 1).splitlines(), 1)), [listed]
        else:
            drop["distractor class"] = np.isin(fields[7], DISTRACTORS)
        label = class_names(fields[7], names)
    elif _has_detector_classes(fields):
        label = class_names(fields[7], {})
    sequence = read_sequence(
        path.parent.parent if path.parent.name in ("gt", "det") else path.parent
    )
    return Rows(
        "mot",
        fields[0],
        fields[1],
        found.box,
        ("ltwh", "xyxy"),
        first_frame=1,
        label=label,
        drop=drop,
        lines=found.lines,
        fps=sequence.fps,
        size_wh=sequence.size_wh,
        length=sequence.length,
        files=[*files, *sequence.files],
    )


def read_sequence(folder: Path) -> Sequence:
    path = folder / "seqinfo.ini"
    if not path.is_file():
        return Sequence()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(read_text(path, 1))
        section = parser["Sequence"]
        width, height, length = map(section.getint, ("imWidth", "imHeight", "seqLength"))
        fps = section.getfloat("frameRate")
        if not all(0 < value < 1e9 for value in (width, height, length, fps) if value is not None):
            raise ValueError("its sizes and rate must be above 0")
    except (configparser.Error, KeyError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise OnwardError(f"{path}: can't read the [Sequence] section: {cause}") from error
    return Sequence((path,), fps, (width, height) if width and height else None, length)


def _is_truth(fields: dict[int, Array]) -> bool:
    """Whether column 7 is a keep flag. Any other value makes it a score, as does a constant 0."""
    if 6 not in fields or not ((fields[6] == 0) | (fields[6] == 1)).all() or not fields[6].any():
        return False
    return _has_truth_classes(fields) or not _has_detector_classes(fields)


def _has_truth_classes(fields: dict[int, Array]) -> bool:
    """Nine columns that end in a class from 1 and a visibility."""
    if 8 not in fields or 9 in fields:
        return False
    return _all_whole(fields[7], 1) and bool(((fields[8] >= 0) & (fields[8] <= 1)).all())


def _has_detector_classes(fields: dict[int, Array]) -> bool:
    """With ten columns, the eighth is a class only if the ninth is not a world position."""
    return 7 in fields and _all_whole(fields[7], 0) and (9 not in fields or (fields[8] == -1).all())


def _all_whole(values: Array, least: int) -> bool:
    return bool(values.min() >= least and (values == np.floor(values)).all())
