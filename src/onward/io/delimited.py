"""Rows of cells with a separator between them, under a header or not."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.cells import parse_numbers
from onward.io.text import blocks, count_lines, count_newlines, decode, first_lines
from onward.io.threads import map_ahead

SEPARATORS = (",", ";", "\t", "|", " ")
MAX_TITLE_LINES = 50
MAX_COLUMNS = 10_000


@dataclass(frozen=True)
class Layout:
    """How a file's rows are split.

    Attributes:
        separator: A space stands for any run of spaces and tabs.
        skip: The lines before the first row.
        header: The column names, if there are any. Without them every row must be full.
    """

    separator: str
    width: int
    skip: int = 0
    header: Sequence[str] = ()


@dataclass(frozen=True)
class Columns:
    """Columns by position, the line of each row, and the columns asked for as one `box`."""

    lines: Array
    numbers: dict[int, Array]
    texts: dict[int, pl.Series]
    box: Array = field(default_factory=lambda: np.empty(0))


def split_line(line: str, separator: str) -> list[str]:
    """A line's cells, less empty ones at its end."""
    line = line.replace("\t", " ") if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(path: FilePath, known: Callable[[Sequence[str]], int]) -> Layout:
    """The layout under which some early line has the most `known` column names."""
    options = [
        (known(header[:MAX_COLUMNS]), Layout(separator, len(header), number, header))
        for number, line in enumerate(islice(first_lines(path), MAX_TITLE_LINES), 1)
        for separator in SEPARATORS
        if (header := split_line(line, separator))
    ]
    if not options:
        raise OnwardError(f"{path}: the file is empty")
    # A title is words with spaces, so spaces separate columns only as a last resort.
    layout = max(options, key=lambda o: o[0] - (1.5 if o[1].separator == " " else 0))[1]
    if layout.width > MAX_COLUMNS:
        raise OnwardError(f"{path}: over the limit of {MAX_COLUMNS:,} columns")
    return layout


def read_columns(
    path: FilePath,
    layout: Layout,
    numbers: Sequence[int] = (),
    texts: Sequence[int] = (),
    box: Sequence[int] = (),
) -> Columns:
    """Read some columns, a block at a time. Blank rows and `#` comments are passed over."""
    room = count_lines(path)
    lines, filled = np.empty(room, np.int32), 0
    values = {column: np.empty(room) for column in numbers if column not in box}
    boxes, numbers = np.empty((room, len(box))), [*values, *box]
    words = {column: pl.Series(dtype=pl.String) for column in texts}

    def parse(numbered: tuple[int, bytes]) -> Columns:
        first, block = numbered
        if (skip := layout.skip + 1 - first) > 0:
            first, block = first + skip, b"".join(block.split(b"\n", skip)[skip:])
        return _regular(block.rstrip(b"\n"), first, layout, numbers, texts) or _irregular(
            decode(block, path, first), first, path, layout, numbers, texts
        )

    # Polars has threads of its own; two here keep them busy while results are copied.
    for part in map_ahead(parse, blocks(path), most=2):
        rows = slice(filled, filled := filled + len(part.lines))
        if filled > room:
            raise OnwardError(
                f"{path}: the file grew while it was read; is it still being written?"
            )
        lines[rows] = part.lines
        for column in values:
            values[column][rows] = part.numbers[column]
        for at, column in enumerate(box):
            boxes[rows, at] = part.numbers[column]
        for column in words:
            words[column].append(part.texts[column])
    if not filled:
        raise OnwardError(f"{path}: there are no rows")
    return Columns(
        lines[:filled], {c: v[:filled] for c, v in values.items()}, words, boxes[:filled]
    )


def _regular(
    block: bytes, first: int, layout: Layout, numbers: Sequence[int], texts: Sequence[int]
) -> Columns | None:
    """The quick way, for what programs write: a full row on every line, with plain numbers."""
    if not numbers or (layout.separator == ";" and layout.header):
        return None  # A spreadsheet's 1.234 needs a closer look.
    if b'"' in block and block.count(b'"') % 2:
        return None  # Polars panics at a quote that is left open.
    schema = {str(c): pl.Float64 if c in numbers else pl.String for c in range(layout.width)}
    try:
        table = pl.read_csv(block, has_header=False, separator=layout.separator, schema=schema)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    needed = numbers if layout.header else range(layout.width)
    if len(table) != count_newlines(block) + 1 or any(
        table[:, column].has_nulls() for column in needed
    ):
        return None
    if table[:, -1].has_nulls() and block.count(layout.separator.encode()) < len(table) * (
        layout.width - 1
    ):
        return None
    return Columns(
        np.arange(first, first + len(table)),
        {column: table[:, column].to_numpy() for column in numbers},
        {column: table[:, column].fill_null("").str.strip_chars() for column in texts},
    )


def _irregular(
    text: str,
    first: int,
    path: FilePath,
    layout: Layout,
    numbers: Sequence[int],
    texts: Sequence[int],
) -> Columns:
    found = list(_rows(text, first, path, layout, whole=bool(numbers)))
    lines = np.array([line for line, _ in found], np.int32)
    cells = {
        column: pl.Series([row[column] for _, row in found], dtype=pl.String).str.strip_chars()
        for column in (*numbers, *texts)
    }
    return Columns(
        lines,
        {
            column: parse_numbers(
                cells[column], layout.separator, lambda row: f"{path}, line {lines[row]}"
            )
            for column in numbers
        },
        {column: cells[column] for column in texts},
    )


def _rows(
    text: str, first: int, path: FilePath, layout: Layout, whole: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line. Unless rows must be `whole`, short ones are filled out."""
    text = text.replace("\t", " ") if layout.separator == " " else text
    # In a single column, a comma is part of the cell.
    delimiter = layout.separator if layout.width > 1 else "\x1f"
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    header, width, line = list(layout.header), layout.width, first
    try:
        for row in reader:
            start, line = line, first + reader.line_num
            if not "".join(row).strip() or (header and row[:width] == header):
                continue
            if row[0].startswith("# ") or (row[0][:1] == "#" and width > 1 == len(row)):
                continue
            if (whole and len(row) < width) or "".join(row[width:]).strip():
                fault = "is cut short" if len(row) < width else "has too many cells"
                raise OnwardError(f"{path}, line {start}: the row {fault}: {len(row)}, not {width}")
            yield start, row + [""] * (width - len(row))
    except csv.Error as error:
        raise OnwardError(f"{path}, line {line}: can't split the row: {error}") from error
