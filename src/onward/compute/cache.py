"""Features kept on disk under a digest of everything that they were computed from."""

import hashlib
import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from safetensors.numpy import load, save

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.io.output import atomic

DEFAULT_LIMIT_GB = 5.0
SUFFIX = ".onward-features"

# The bytes that each folder can take before it is measured again.
_room: dict[Path, float] = {}
_unwritable: set[Path] = set()


def cache_folder() -> Path:
    return Path(os.environ.get("ONWARD_CACHE") or platformdirs.user_cache_path("onward"))


def cache_limit() -> int:
    """The most bytes to keep."""
    written = os.environ.get("ONWARD_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return max(0, int(float(written) * 1e9))
    except (ValueError, OverflowError) as error:
        raise OnwardError(f"ONWARD_CACHE_GB is {written!r}, not a number of gigabytes") from error


def digest(*parts: str | Array) -> str:
    """A key for a recipe's name and the pixels that it is applied to."""
    hasher = hashlib.sha256()
    for part in parts:
        array = np.frombuffer(part.encode(), np.uint8) if isinstance(part, str) else part
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()


def remembered(key: str, compute: Callable[[], Array]) -> Array:
    """The array kept under `key`, which is computed and kept if it isn't there."""
    if (array := recall(key)) is None:
        remember(key, array := compute())
    return array


def recall(key: str) -> Array | None:
    """What was remembered under `key`, or None if that is absent or damaged."""
    entry = cache_folder() / f"{key}{SUFFIX}"
    try:
        with entry.open("rb") as file:
            checksum, content = file.read(4), file.read()
    except OSError:
        return None
    if checksum != _checksum(key, content):
        return None
    with suppress(OSError):
        os.utime(entry)  # The least recently used entries go first.
    return load(content)["array"]


def remember(key: str, array: Array) -> None:
    """Keep `array` if there is room. A cache that can't be written doesn't stop the job."""
    folder, limit = cache_folder(), cache_limit()
    if array.nbytes >= limit or folder in _unwritable:
        return
    content = save({"array": np.asarray(array, order="C")})
    if (size := len(content) + 4) > limit:
        return
    if _room.get(folder, 0) < size:
        used = _trim(min(0.9 * limit, limit - size))
        # Other processes write too, so measure again after a tenth of the limit.
        _room[folder] = min(limit - used, 0.1 * limit)
    _room[folder] -= size
    try:
        with atomic(folder / f"{key}{SUFFIX}", durable=False) as scratch:
            scratch.write_bytes(_checksum(key, content) + content)
    except OnwardError as error:
        _unwritable.add(folder)
        logging.getLogger("onward").warning("going on without the cache: %s", error)


def cache_entries() -> dict[Path, os.stat_result]:
    """Onward's own files in the cache folder, half-written ones included."""
    entries = {}
    for entry in cache_folder().glob(f"*{SUFFIX}"):
        with suppress(OSError):
            entries[entry] = entry.stat()
    return entries


def clear_cache() -> None:
    if _trim(-1):
        raise OnwardError(f"{cache_folder()}: can't delete some of the entries")


def _trim(keep_bytes: float) -> int:
    """Delete the least recently used entries until the rest fit, and give their size."""
    entries = cache_entries()
    used = sum(status.st_size for status in entries.values())
    for entry in sorted(entries, key=lambda entry: entries[entry].st_mtime_ns):
        if used <= keep_bytes:
            break
        with suppress(OSError):
            entry.unlink(missing_ok=True)
            used -= entries[entry].st_size
    return used


def _checksum(key: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)
