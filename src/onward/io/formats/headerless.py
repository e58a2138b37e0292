"""What the formats that are rows of numbers have in common."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.io.delimited import MAX_COLUMNS, Columns, Layout, read_columns, split_line
from onward.io.text import first_lines

# Semicolons come first, because commas may then be decimal marks.
_SEPARATORS = (";", "\t", ",", " ")
_NUMBER = re.compile(r"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def sample(lines: Sequence[str]) -> tuple[Layout, list[list[str]]] | None:
    """The layout and the cells of these lines, if the first that isn't a comment is numbers."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")][:1000]
    for separator in _SEPARATORS:
        cells = split_line(lines[0], separator) if lines else []
        if 4 <= len(cells) <= MAX_COLUMNS and all(map(_NUMBER.fullmatch, cells[:3])):
            rows = [split_line(line, separator) for line in lines]
            return Layout(separator, len(cells)), [row for row in rows if len(row) == len(cells)]
    return None


def read_fields(path: Path, least: int, most: int, texts: Sequence[int] = ()) -> Columns:
    """Rows of at least `least` fields. The first `most` are read as numbers."""
    found = sample(first_lines(path))
    if not found or found[0].width < least:
        raise OnwardError(
            f"{path}: this format has {least} or more values on each line, and no header"
        )
    return read_columns(path, found[0], range(min(most, found[0].width)), texts)


def take_box(fields: dict[int, Array], first: int) -> Array:
    """Four columns as (N, 4), removed from `fields` so that their memory is freed."""
    return np.stack([fields.pop(column) for column in range(first, first + 4)], axis=1)
