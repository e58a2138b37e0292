"""What the formats that are rows of numbers have in common."""

import re
from collections.abc import Sequence
from pathlib import Path

from onward.core.errors import OnwardError
from onward.io.delimited import MAX_COLUMNS, Columns, Layout, read_columns, split_line
from onward.io.text import first_lines

# Semicolons come first, because commas may then be decimal marks.
_SEPARATORS = (";", "\t", ",", " ")
_NUMBER = re.compile(r"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def sample(lines: Sequence[str]) -> tuple[Layout, list[list[str]]] | None:
    """The layout and the cells of these lines, if the first that isn't a comment is numbers."""
    used = [
        at
        for at, line in enumerate(lines)
        if line.strip(" \t,;") and not line.startswith(("#", "sep="))
    ]
    lines = [lines[at] for at in used[:1000]]
    for separator in _SEPARATORS:
        cells = split_line(lines[0], separator) if lines else []
        if 4 <= len(cells) <= MAX_COLUMNS and all(map(_NUMBER.fullmatch, cells[:2])):
            rows = [split_line(line, separator) for line in lines]
            layout = Layout(separator, len(cells), skip=used[0])
            return layout, [row for row in rows if len(row) == len(cells)]
    return None


def read_fields(
    path: Path, least: int, most: int, box_at: int, texts: Sequence[int] = ()
) -> Columns:
    """Rows of at least `least` fields. The first `most` are numbers, four of them a box."""
    found = sample(first_lines(path))
    if not found or found[0].width < least:
        raise OnwardError(
            f"{path}: this format has {least} or more values on each line, and no header"
        )
    numbers, box = range(min(most, found[0].width)), range(box_at, box_at + 4)
    return read_columns(path, found[0], numbers, texts, box)
