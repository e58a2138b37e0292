"""Frames from a video, a folder or a still, behind one interface."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath, Image
from onward.io.images import IMAGE_SUFFIXES, read_image


@dataclass(frozen=True)
class Frames:
    """The pixels of one recording.

    Attributes:
        fps: The rate that the file states, if it states one.
        still: One picture stands for every frame, so it shows no tracked object.
    """

    size_wh: tuple[int, int]
    fps: float | None
    still: bool
    _decode: Callable[[list[int]], Iterator[tuple[int, Image]]]

    def read(self, numbers: Iterable[int]) -> Iterator[tuple[int, Image]]:
        """Each distinct frame asked for, in rising order, in one pass and bounded memory."""
        return self._decode(sorted({int(number) for number in numbers}))


def open_frames(video: FilePath | Array) -> Frames:
    if isinstance(video, np.ndarray) and video.ndim == 4:
        return _pictures(list(video))
    if isinstance(video, np.ndarray) or Path(video).suffix.lower() in IMAGE_SUFFIXES:
        still = read_image(video)
        size = still.shape[1], still.shape[0]
        return Frames(size, None, True, lambda numbers: ((n, still) for n in numbers))
    path = Path(video)
    if path.is_dir():
        return _pictures(sorted(f for f in path.iterdir() if f.suffix.lower() in IMAGE_SUFFIXES))
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        fps = float(stream.average_rate) if stream.average_rate else None
        return Frames((stream.width, stream.height), fps, False, partial(_decode_video, path))


def _pictures(sources: list[Path] | list[Array]) -> Frames:
    height, width = read_image(sources[0]).shape[:2]
    return Frames(
        (width, height), None, False, lambda numbers: ((n, read_image(sources[n])) for n in numbers)
    )


def _decode_video(path: Path, numbers: list[int]) -> Iterator[tuple[int, Image]]:
    wanted = set(numbers)
    with av.open(str(path)) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if not wanted:
                return
            if number in wanted:
                wanted.remove(number)
                yield number, frame.to_ndarray(format="rgb24").astype(np.uint8, copy=False)
    if wanted:
        raise OnwardError(f"{path}: the video ends before frame {min(wanted)}")
