"""A model is one safetensors file: arrays, with its kind, format and settings as metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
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
    header = {"kind": kind, "format": FORMAT_VERSION, "settings": stored.settings}
    arrays = {name: np.asarray(array, order="C") for name, array in stored.arrays.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, {"onward": json.dumps(header)}))


def read_model(path: FilePath, kind: str) -> Stored:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["onward"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise OnwardError(f"{path}: can't read the model: {error}") from error
    except (SafetensorError, KeyError, ValueError) as error:
        raise OnwardError(f"{path}: not an Onward model, or a damaged one") from error
    if header["format"] > FORMAT_VERSION:
        raise OnwardError(f"{path}: made by a newer Onward (format {header['format']}); upgrade")
    if header["kind"] != kind:
        raise OnwardError(f"{path}: this is a {header['kind']} model, not a {kind} model")
    return Stored(header["settings"], arrays)
