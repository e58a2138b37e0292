"""Tables that users type or save from a spreadsheet: pairs, queries, sightings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.spelling import nearest, plain, quoted
from onward.core.types import Array, FilePath
from onward.io.cells import parse_numbers, parse_times
from onward.io.delimited import find_header, read_columns
from onward.io.inputs import locate
from onward.io.output import unguarded

_TRUTHS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "no", "n"), False
)


@dataclass(frozen=True)
class Table:
    """Cells as written. An optional column that is absent reads as empty cells."""

    path: Path
    _cells: Mapping[str, pl.Series]
    _lines: Array
    _separator: str

    def __len__(self) -> int:
        return len(self._lines)

    def place(self, row: int) -> str:
        """The file and line of a row, to begin an error message."""
        return f"{self.path}, line {self._lines[row]}"

    def text(self, column: str) -> list[str]:
        return self._cells[column].to_list()

    def numbers(self, column: str) -> Array:
        """Finite floats, and NaN where a cell is empty."""
        cells = self._cells[column]
        numbers = parse_numbers(cells, self._separator, lambda row: self._cell(row, column))
        return self._finite(numbers, column)

    def flags(self, column: str, default: bool) -> Array:
        """Booleans from 1 and 0, true and false or yes and no, with `default` for empty cells."""
        truths = _TRUTHS | {"": default}
        for row, cell in enumerate(cells := self.text(column)):
            if cell.lower() not in truths:
                raise OnwardError(f"{self._cell(row, column)}: write 1 or 0, not {quoted(cell)}")
        return np.array([truths[cell.lower()] for cell in cells])

    def seconds(self, column: str) -> Array:
        """Times, written as seconds or as date-times."""
        return self.times(column)[0]

    def clock(self, column: str) -> Clock:
        """How the times were written."""
        return self.times(column)[1]

    def times(self, column: str) -> tuple[Array, Clock]:
        cells = self.text(column)
        seconds, clock = parse_times(cells, self._separator, lambda row: self._cell(row, column))
        return self._finite(seconds, column), clock

    def files(self, column: str) -> list[Path | None]:
        """Paths taken from the table's own folder, None where a cell is empty."""
        folder = self.path.parent
        return [
            locate(folder, cell, self.place(row)) if cell else None
            for row, cell in enumerate(self.text(column))
        ]

    def _cell(self, row: int, column: str) -> str:
        return f"{self.place(row)}, column {column!r}"

    def _finite(self, numbers: Array, column: str) -> Array:
        cells = self._cells[column]
        if (faulty := ~np.isfinite(numbers) & (cells != "").to_numpy()).any():
            row = int(faulty.argmax())
            raise OnwardError(f"{self._cell(row, column)}: {quoted(cells[row])} is not a number")
        return numbers


def read_table(path: FilePath, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read a table in which every `required` column has a value in every row."""
    wanted = {plain(name): name for name in (*required, *optional)}
    layout = find_header(path, lambda header: len(wanted.keys() & map(plain, header)))
    names = [plain(name) for name in layout.header]
    others = [name for name in layout.header if plain(name) not in wanted]
    place = f"{path}, line {layout.skip}"
    for key, column in wanted.items():
        if names.count(key) > 1:
            raise OnwardError(f"{place}: two columns are named {column!r}")
        if key in names:
            continue
        # Columns of the user's own are welcome, but a misspelt one would be lost silently.
        if near := nearest(column, others, 0.6 if column in required else 0.8):
            raise OnwardError(f"{place}: unknown column {quoted(near)}; did you mean {column!r}?")
        if column in required:
            raise OnwardError(
                f"{path}: no column named {column!r}; the header needs {', '.join(required)}"
            )
    positions = {column: names.index(key) for key, column in wanted.items() if key in names}
    found = read_columns(path, layout, texts=list(positions.values()))
    empty = pl.repeat("", len(found.lines), dtype=pl.String, eager=True)
    cells = dict.fromkeys(optional, empty)
    cells |= {column: unguarded(found.texts[at]) for column, at in positions.items()}
    if "camera" in cells:
        cells["camera"] = _camera_names(cells["camera"], path)
    table = Table(Path(path), cells, found.lines, layout.separator)
    for column in required:
        if (blank := cells[column] == "").any():
            raise OnwardError(f"{table.place(blank.arg_true()[0])}: {column!r} is empty")
    return table


def _camera_names(cells: pl.Series, path: FilePath) -> pl.Series:
    """A second spelling of a name would silently become another camera."""
    cells, spellings = cells.str.normalize("NFC"), dict[str, str]()
    for name in cells.unique(maintain_order=True):
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise OnwardError(
                f"{path}: cameras {quoted(first)} and {quoted(name)} differ only in letter case"
            )
    return cells
