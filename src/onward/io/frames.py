"""Frames from a video, a folder or a still, behind one interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.site import Footage
from onward.core.types import Array, FilePath, Image
from onward.io.image_folder import frame_numbers, images_in, read_images
from onward.io.images import IMAGE_SUFFIXES, image_size, read_image
from onward.io.video import index_video


@dataclass(frozen=True, eq=False)
class Frames:
    """The pixels of one recording.

    Attributes:
        fps: The rate that the file states, if it states one; its mean, if it varies.
        numbers: The rising numbers of the frames that have a picture. None for a still.
        times: Each frame's seconds after frame 0, where the rate varies.
        images: A folder's files, one for each of `numbers`.
        keyframes: The numbers of a video's frames that can be decoded without any other.
    """

    source: str
    size_wh: tuple[int, int]
    _pictures: Callable[[list[int]], Iterable[Image]]
    numbers: Array | None = None
    fps: float | None = None
    times: Array | None = None
    images: Sequence[Path] = ()
    keyframes: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def still(self) -> bool:
        """One picture stands for every frame, so it shows no tracked object."""
        return self.numbers is None

    @property
    def count(self) -> int | None:
        """One more than the last frame's number. None for a still."""
        return None if self.numbers is None else int(self.numbers[-1]) + 1

    def read(self, numbers: Iterable[int]) -> Iterator[tuple[int, Image]]:
        """Each distinct frame asked for, in rising order, in one pass and bounded memory.

        A missing frame shows the picture before it, as in a player. `read_site` drops the rows
        of such frames, so no box is laid on it.
        """
        wanted = sorted({int(number) for number in numbers})
        if not wanted:
            return
        positions = np.zeros(len(wanted), np.int64)
        if self.numbers is not None:
            if wanted[0] < 0 or wanted[-1] > self.numbers[-1]:
                absent = wanted[0] if wanted[0] < 0 else wanted[-1]
                raise OnwardError(
                    f"{self.source}: there is no frame {absent}; the last is {self.numbers[-1]}"
                )
            positions = np.maximum(np.searchsorted(self.numbers, wanted, "right") - 1, 0)
        distinct, repeats = np.unique(positions, return_counts=True)
        remaining = iter(wanted)
        for image, count in zip(self._pictures(distinct.tolist()), repeats, strict=True):
            for _ in range(count):
                yield next(remaining), image


def open_frames(video: FilePath | Array | Sequence[Image]) -> Frames:
    if not isinstance(video, str | PathLike):
        return _arrays(video)
    footage = video if isinstance(video, Footage) else Footage(video)
    path = Path(footage)
    if path.is_dir():
        return _folder(footage)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        still = cache(lambda: read_image(path, footage.rotate))
        return Frames(str(path), image_size(path, footage.rotate), lambda _: [still()])
    return _video(footage)


def _arrays(pixels: Array | Sequence[Image]) -> Frames:
    if isinstance(pixels, np.ndarray) and pixels.ndim != 4:
        height, width = read_image(pixels).shape[:2]
        return Frames("the still", (width, height), lambda _: [pixels])
    if not len(pixels):
        raise OnwardError("there are no frames")
    height, width = read_image(pixels[0]).shape[:2]

    def pictures(positions: list[int]) -> Iterator[Image]:
        for n in positions:
            yield _sized(read_image(pixels[n]), (width, height), f"frame {n}")

    return Frames("the frames", (width, height), pictures, np.arange(len(pixels)))


def _sized(image: Image, size_wh: tuple[int, int], place: object) -> Image:
    if image.shape[1::-1] != size_wh:
        raise OnwardError(
            f"{place}: this is {image.shape[1]}×{image.shape[0]}, but the first frame is "
            f"{size_wh[0]}×{size_wh[1]}"
        )
    return image


def _folder(footage: Footage) -> Frames:
    images = images_in(Path(footage))
    numbers = None if footage.numbering == "order" else frame_numbers(images)
    by_name = footage.numbering == "slots" or footage.first_image is not None
    if by_name and numbers is None:
        raise OnwardError(f"{footage}: the images' names have no frame numbers to go by")
    if numbers is not None and (by_name or numbers[0] <= 1):
        numbers = numbers - (numbers[0] if footage.first_image is None else footage.first_image)
        images, numbers = images[int((numbers < 0).sum()) :], numbers[numbers >= 0]
        if not images:
            raise OnwardError(f"{footage}: no image is numbered {footage.first_image} or later")
    else:
        numbers = np.arange(len(images))
    size = image_size(images[0], footage.rotate)

    def pictures(positions: list[int]) -> Iterator[Image]:
        chosen = [images[position] for position in positions]
        for file, image in zip(chosen, read_images(chosen, footage.rotate), strict=True):
            yield _sized(image, size, file)

    return Frames(str(footage), size, pictures, numbers, images=images)


def _video(footage: Footage) -> Frames:
    video = index_video(Path(footage))
    width, height = video.size_wh
    size = (height, width) if footage.rotate and video.quarter_turns % 2 else (width, height)
    numbers, fps, times = np.arange(video.count), video.rate, None
    if video.times is not None and video.rate:
        if footage.numbering == "slots":
            steps = np.maximum(np.rint(np.diff(video.times) * video.rate), 1)
            numbers = np.r_[0, np.cumsum(steps)].astype(np.int64)
        elif np.abs(video.times * video.rate - numbers).max() > 0.25:
            fps, times = (video.count - 1) / float(video.times[-1]), video.times
    pictures = partial(video.pictures, rotate=footage.rotate)
    return Frames(str(footage), size, pictures, numbers, fps, times, (), numbers[video.keyframes])
