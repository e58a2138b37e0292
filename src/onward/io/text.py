"""UTF-8 text, whole or in blocks of lines, within limits."""

import codecs
from collections.abc import Iterator

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import FilePath
from onward.io.inputs import reading

MAX_LINE_BYTES = 2**20
MAX_ROWS = 100_000_000
BLOCK_BYTES = 2**22


def decode(data: bytes, path: FilePath, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise OnwardError(f"{path}, line {line}: this is not UTF-8; save it as UTF-8") from error


def read_text(path: FilePath, max_mb: int) -> str:
    with reading(path) as file:
        if file.seek(0, 2) > max_mb * 2**20:
            raise OnwardError(f"{path}: over the limit of {max_mb} MB for this kind of file")
        file.seek(0)
        return decode(file.read(), path)


def blocks(path: FilePath, size: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
    """Whole lines, about `size` bytes at a time, each block with the number of its first line."""
    line = 1
    with reading(path) as file:
        while block := file.read(size):
            block += file.readline(MAX_LINE_BYTES + 1)
            if b'"' in block and block.count(b'"') % 2:  # A quoted cell may span lines.
                for _ in range(100):
                    block += (more := file.readline(MAX_LINE_BYTES + 1))
                    if more.count(b'"') % 2 or len(more) > MAX_LINE_BYTES:
                        break
            if line == 1:
                block = block.removeprefix(codecs.BOM_UTF8)
            # Twice, for the \r\r\n that Python's csv module can write on Windows.
            for ending in (b"\r\n", b"\r\n", b"\r"):
                block = block.replace(ending, b"\n") if b"\r" in block else block
            _check_line_lengths(block, path, line)
            yield line, block
            line += count_newlines(block)
            check_rows(line - 1, path)


def lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Each line that isn't blank, stripped, with its number."""
    for first, block in blocks(path):
        for number, line in enumerate(decode(block, path, first).split("\n"), first):
            if line := line.strip():
                yield number, line


def first_lines(path: FilePath) -> list[str]:
    """The lines of about the first 64 KB, blank ones included."""
    return decode(next(blocks(path, 2**16))[1], path).split("\n")


def count_lines(path: FilePath) -> int:
    """No fewer than the lines of `blocks`, at a fraction of its cost."""
    count = 1
    with reading(path) as file:
        while chunk := file.read(2**18):
            count += count_newlines(chunk)
            if b"\r" in chunk:
                data = np.frombuffer(chunk + b" ", np.uint8)
                count += int(np.count_nonzero((data[:-1] == 13) & (data[1:] != 10)))
            check_rows(count - 1, path)
    return count


def count_newlines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))  # Faster than bytes.count.


def check_rows(rows: int, path: FilePath) -> None:
    if rows > MAX_ROWS:
        raise OnwardError(f"{path}: over the limit of {MAX_ROWS:,} rows; split the file")


def _check_line_lengths(block: bytes, path: FilePath, first_line: int) -> None:
    start = 0
    while len(block) - start > MAX_LINE_BYTES:
        end = block.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            line = first_line + block.count(b"\n", 0, start)
            raise OnwardError(f"{path}, line {line}: over the limit of 1 MB for a line")
        start = end + 1
