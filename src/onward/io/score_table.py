"""The table of every pair's score."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.output import write_table

MOST_ROWS = 50_000_000


def check_size(a: int, b: int) -> None:
    if a * b > MOST_ROWS:
        raise OnwardError(
            f"{a:,} × {b:,} pairs are over the limit of {MOST_ROWS:,} rows; split the lists"
        )


def write_scores(path: FilePath, a: Sequence[str], b: Sequence[str], **columns: Array) -> None:
    """Write `a`, `b` and each of the (A, B) `columns`, with a row for every pair."""
    rows, others = np.divmod(np.arange(len(a) * len(b)), len(b))
    names = {"a": pl.Series(a).gather(rows), "b": pl.Series(b).gather(others)}
    write_table(path, pl.DataFrame(names | {name: x.ravel() for name, x in columns.items()}))
