"""Features kept on disk under a digest of everything that they were computed from."""

import hashlib
import os
from pathlib import Path

import numpy as np
import platformdirs
from safetensors import SafetensorError
from safetensors.numpy import load, save

from onward.core.types import Array
from onward.io.output import atomic


def cache_folder() -> Path:
    return Path(os.environ.get("ONWARD_CACHE") or platformdirs.user_cache_path("onward"))


def digest(*parts: str | Array) -> str:
    """A key for a recipe's name and the pixels that it is applied to."""
    hasher = hashlib.sha256()
    for part in parts:
        array = np.frombuffer(part.encode(), np.uint8) if isinstance(part, str) else part
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()


def recall(key: str) -> dict[str, Array] | None:
    try:
        return load((cache_folder() / key).read_bytes())
    except (OSError, SafetensorError):
        return None


def remember(key: str, arrays: dict[str, Array]) -> None:
    with atomic(cache_folder() / key) as scratch:
        scratch.write_bytes(save({name: np.asarray(a, order="C") for name, a in arrays.items()}))
