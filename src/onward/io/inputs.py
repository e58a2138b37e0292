"""Opening what the user names: local regular files only, each remembered as an input."""

import os
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from onward.core.errors import OnwardError
from onward.core.spelling import quoted
from onward.core.types import FilePath

# Not a ContextVar, because worker threads read files too.
_guards: list[set[str]] = []


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Within the block, no file that has been read can be written."""
    _guards.append(set())
    try:
        yield
    finally:
        _guards.pop()


def was_read(path: FilePath) -> bool:
    return bool(_guards) and os.path.realpath(path) in _guards[-1]


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file that isn't empty. A failure to read it, even in the block, is an OnwardError."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise OnwardError(f"{path}: this is {kind}, not a file")
        if not status.st_size:
            raise OnwardError(f"{path}: the file is empty")
        if _guards:
            _guards[-1].add(os.path.realpath(path))
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise OnwardError(f"{path}: can't read: {error.strerror or error}") from error


def files_in(folder: Path) -> list[Path]:
    """A folder's entries, less hidden ones such as macOS's `._` copies."""
    try:
        return [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    except OSError as error:
        raise OnwardError(f"{folder}: can't read: {error.strerror}") from error


def locate(folder: Path, written: str, place: str) -> Path:
    """The local path that a file in `folder` means. `place` begins the error message."""
    if "://" in written or "\0" in written or "\n" in written or len(written) > 4096:
        raise OnwardError(f"{place}: {quoted(written)} is not a local path")
    if written.isascii() and "\\" not in written:
        return folder / written
    # Windows writes backslashes, and macOS stores accents apart from their letters.
    slashed = written.replace("\\", "/")
    spellings = written, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))
    paths = [folder / spelling for spelling in spellings]
    return next((path for path in paths if os.access(path, os.F_OK)), paths[0])
