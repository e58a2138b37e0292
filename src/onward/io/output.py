"""Writing results so that a failure never leaves a partial file or harms an input."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import FilePath


def check_output(path: FilePath, inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any long work, an output that is one of the inputs."""
    target = Path(path)
    if target.exists() and any(i and Path(i).exists() and target.samefile(i) for i in inputs):
        raise OnwardError(f"{path}: this is an input, so choose another name for the output")


@contextmanager
def atomic(path: FilePath) -> Iterator[Path]:
    """Give a scratch path with the same suffix, and move it to `path` once the block succeeds."""
    target = Path(path)
    scratch = target.with_name(f".partial-{os.getpid()}-{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OnwardError(f"{path}: can't write: {error.strerror or error}") from error


def write_table(path: FilePath, table: pl.DataFrame) -> None:
    with atomic(path) as scratch:
        table.write_csv(scratch)


def write_json_lines(path: FilePath, records: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, allow_nan=False) + "\n" for record in records)
