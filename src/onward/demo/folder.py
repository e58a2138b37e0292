"""The demo's folder, in which it replaces only what it wrote itself and nobody has changed."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from onward.core.errors import OnwardError
from onward.io.output import atomic_folder

RECORD = ".onward-demo"


@contextmanager
def demo_folder(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """Give a scratch folder for the files and folders `names`, which then move into `folder`."""
    with atomic_folder(folder) as scratch:
        _refuse_others_files(folder, names)
        yield scratch
        _refuse_others_files(folder, names)  # Someone may have begun editing meanwhile.
        entries = [_entry(scratch, file) for file in _files(scratch, names)]
        (scratch / RECORD).write_bytes(b"\n".join(entries))


def _refuse_others_files(folder: Path, names: Collection[str]) -> None:
    record = folder / RECORD
    written = record.read_bytes().splitlines() if record.exists() else []
    for file in _files(folder, names):
        if _entry(folder, file) not in written:
            raise OnwardError(
                f"{file}: the demo didn't write this file, or it has been changed since; "
                "move it, or choose another folder"
            )


def _files(folder: Path, names: Collection[str]) -> list[Path]:
    tops = [folder / name for name in names]
    return [file for top in tops for file in (top, *sorted(top.rglob("*"))) if file.is_file()]


def _entry(folder: Path, file: Path) -> bytes:
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    return digest.encode() + b"  " + bytes(file.relative_to(folder))
