"""Writing results so that a failure never leaves a partial file or harms an input."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import FilePath
from onward.io.images import IMAGE_SUFFIXES
from onward.io.inputs import was_read

PARTIAL = ".partial-"

# Spreadsheets run a cell that starts with one of these. Numbers are no formula, and nor are file
# names such as -1_c5s1.jpg, which scripts must get back as they wrote them.
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_HARMLESS = r"^([+-]?\d+\.?\d*([eE][+-]?\d+)?|[+\-@][\w\-. /\\]*\.[A-Za-z]\w{1,3})$"


def check_output(path: FilePath, inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any long work, an output that can't be written or would harm an input."""
    target = Path(path)
    with _writing(path):
        exists = target.exists()
        joins_folder = target.suffix.lower() in {*IMAGE_SUFFIXES, ".txt"} and target.parent.is_dir()
        for source in {Path(i) for i in inputs if i} if exists or joins_folder else ():
            if exists and source.exists() and target.samefile(source):
                raise _over_input(path)
            if joins_folder and source.is_dir() and target.parent.samefile(source):
                raise OnwardError(f"{path}: {source} is an input, so write outside that folder")
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OnwardError(f"{path}: can't write: {folder} is not a folder that you can write")
        _check_replaceable(target)


@contextmanager
def atomic(path: FilePath, durable: bool = True) -> Iterator[Path]:
    """Give a scratch path with the same suffix, and move it to `path` once the block succeeds.

    A `durable` file is on the disk before it takes the old one's place.
    """
    with _writing(path):
        _check_replaceable(Path(path))
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f"{PARTIAL}{secrets.token_hex(6)}{Path(path).suffix[:16]}")
        try:
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Iterator[Path]:
    """Give a scratch folder, and move its files into `path` once all of them are written."""
    folder = Path(path)
    scratch = folder / f"{PARTIAL}{secrets.token_hex(6)}"
    with _writing(path):
        scratch.mkdir(parents=True)
        try:
            yield scratch
            files = [file for file in sorted(scratch.rglob("*")) if file.is_file()]
            targets, sources = [folder / file.relative_to(scratch) for file in files], list(inputs)
            for target in targets:
                check_output(target, sources)
            for file, target in zip(files, targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
        except OnwardError as error:
            raise OnwardError(str(error).replace(str(scratch), str(folder))) from error
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def safe_name(text: str) -> str:
    """One file name for a user's text, valid on every system, and different for different texts."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_-")[:48]
    if name == text != "" and not re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", name):
        return name
    return f"{name or '_'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def write_table(path: FilePath, table: pl.DataFrame) -> None:
    """Write CSV in which text that a spreadsheet would run starts with an apostrophe."""
    table = table.select(
        _guarded(column.cast(pl.String))
        if column.dtype in (pl.String, pl.Categorical, pl.Enum)
        else column
        for column in table
    )
    table.columns = _guarded(pl.Series(table.columns, dtype=pl.String)).to_list()
    with atomic(path) as scratch, scratch.open("wb") as file:
        table.write_csv(file)


def write_json_lines(path: FilePath, records: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, allow_nan=False) + "\n" for record in records)


def unguarded(cells: pl.Series) -> pl.Series:
    """Text as it was before `write_table`."""
    return cells.str.replace(f"^'({_FORMULA})", "$1")


def _guarded(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(f"^({_FORMULA})").fill_null(False)
    if not risky.any():
        return cells
    return ("'" + cells).zip_with(risky & ~cells.str.contains(_HARMLESS), cells).alias(cells.name)


def _check_replaceable(target: Path) -> None:
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "a pipe or a device"
        raise OnwardError(f"{target}: this is {kind}; name a file for the output")
    if was_read(target):
        raise _over_input(target)


def _over_input(path: FilePath) -> OnwardError:
    return OnwardError(f"{path}: this is an input, so choose another name for the output")


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OnwardError(f"{path}: can't write: {error.strerror or error}") from error
