"""The user's own ONNX network, which turns a crop into one vector."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath, Image
from onward.features.backbone import start_session
from onward.features.cells import resized
from onward.features.layers import normalised
from onward.io.inputs import reading
from onward.io.threads import free_threads

_USUAL_SHAPE = (256, 128)


@dataclass(frozen=True)
class Embedder:
    """A network with one float (batch, 3, height, width) input: RGB, normalised as for ImageNet.

    A side that the network leaves open is 256 high or 128 wide. The first output is the vector.
    """

    name: str
    network: bytes = field(repr=False)

    @classmethod
    def read(cls, path: FilePath) -> "Embedder":
        with reading(path) as file:
            return cls(Path(path).name, file.read())

    def __call__(self, images: Sequence[Image]) -> Array:
        """The (N, width) vectors of a small batch of crops."""
        source = self._session.get_inputs()[0]
        wanted = [
            size if isinstance(size, int) else usual
            for size, usual in zip(
                source.shape, (min(len(images), 16), 3, *_USUAL_SHAPE), strict=True
            )
        ]
        stacked = np.stack([resized(image, (wanted[2], wanted[3])) for image in images])
        pixels = normalised(stacked).transpose(0, 3, 1, 2)
        vectors = []
        for start in range(0, len(pixels), wanted[0]):
            batch = np.resize(pixels[start : start + wanted[0]], wanted)  # Repeats fill the last.
            try:
                vectors.append(self._session.run(None, {source.name: batch})[0])
            except Exception as error:  # ONNX Runtime's errors have no common type.
                raise self._failure(error) from error
        return np.concatenate(vectors)[: len(images)].reshape(len(images), -1)

    @cached_property
    def _session(self) -> Any:
        try:
            session = start_session(self.network, free_threads())
        except Exception as error:
            raise self._failure(error) from error
        shapes = [source.shape for source in session.get_inputs()]
        if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] != 3:
            raise OnwardError(f"{self.name}: takes {shapes}, not one (batch, 3, height, width)")
        return session

    def _failure(self, error: Exception) -> OnwardError:
        return OnwardError(f"{self.name}: can't run the embedder: {' '.join(str(error).split())}")
