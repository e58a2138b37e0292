"""A model is one safetensors file: arrays, with its kind, format and settings as metadata."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.inputs import reading
from onward.io.output import atomic

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Stored:
    """What a model keeps: `settings` as JSON, and named numeric arrays."""

    settings: dict[str, Any]
    arrays: dict[str, Array]


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name one part's arrays so that several parts can share a file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def write_model(path: FilePath, kind: str, stored: Stored) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in stored.arrays.items()}
    settings = json.loads(json.dumps(stored.settings))  # As they will be read.
    header = {"kind": kind, "format": FORMAT_VERSION, "settings": settings}
    header["crc32"] = _checksum(Stored(settings, arrays))
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, {"onward": json.dumps(header)}))


def read_model(path: FilePath, kind: str) -> Stored:
    damaged = OnwardError(f"{path}: not an Onward model, or a damaged or cut-off one")
    try:
        with reading(path), safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["onward"])
            if header["format"] > FORMAT_VERSION:
                raise OnwardError(
                    f"{path}: made by a newer Onward (format {header['format']}); upgrade"
                )
            if header["kind"] != kind:
                raise OnwardError(f"{path}: this is a {header['kind']} model, not a {kind} model")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            stored = Stored(header["settings"], arrays)
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    if "crc32" in header and header["crc32"] != _checksum(stored):
        raise damaged
    return stored


def _checksum(stored: Stored) -> int:
    """safetensors notices a cut-off file, but not a changed byte."""
    crc = zlib.crc32(json.dumps(stored.settings).encode())
    for name, array in sorted(stored.arrays.items()):
        crc = zlib.crc32(f"{name}{array.dtype.name}{array.shape}".encode(), crc)
        crc = zlib.crc32(array.reshape(-1).view(np.uint8).data, crc)
    return crc
