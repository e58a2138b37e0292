"""Tables that users type or save from a spreadsheet: pairs, queries, sightings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath


@dataclass(frozen=True)
class Table:
    """Cells as written. An optional column that is absent reads as empty cells."""

    path: Path
    _cells: pl.DataFrame

    def __len__(self) -> int:
        return len(self._cells)

    def place(self, row: int) -> str:
        """The file and line of a row, to begin an error message."""
        return f"{self.path}, line {row + 2}"

    def text(self, column: str) -> list[str]:
        return self._cells[column].to_list()

    def numbers(self, column: str) -> Array:
        """Floats, NaN where a cell is empty."""
        return np.array([float(cell or "nan") for cell in self.text(column)])

    def seconds(self, column: str) -> Array:
        """Times, written as seconds or as date-times."""
        return self.numbers(column)

    def files(self, column: str) -> list[Path | None]:
        """Paths taken from the table's own folder, None where a cell is empty."""
        return [self.path.parent / cell if cell else None for cell in self.text(column)]


def read_table(path: FilePath, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read a table in which every `required` column has a value in every row."""
    cells = pl.read_csv(Path(path), infer_schema=False).fill_null("")
    for column in required:
        if column not in cells.columns:
            raise OnwardError(f"{path}: no column named {column!r}")
    absent = [pl.lit("").alias(column) for column in optional if column not in cells.columns]
    return Table(Path(path), cells.with_columns(absent))
