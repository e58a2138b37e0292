"""A folder of frames: their order, their numbers, and reading ahead."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, Image
from onward.io.images import IMAGE_SUFFIXES, read_image
from onward.io.inputs import files_in
from onward.io.threads import map_ahead


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.findall(r"(\D*)(\d*)", path.as_posix().casefold())
    return [(text, int(digits or -1)) for text, digits in parts]


def images_in(folder: Path) -> list[Path]:
    """A folder's images, in natural order."""
    images = [file for file in files_in(folder) if file.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise OnwardError(f"{folder}: the folder has no images")
    return sorted(images, key=lambda image: (natural_order(Path(image.name)), image.name))


def frame_numbers(images: Sequence[Path]) -> Array | None:
    """The counter in the names of these ordered images, or None if they have no single one."""
    patterns = [re.sub(r"\d+", "#", image.stem.casefold()) for image in images]
    usual = max(set(patterns[:: 1 + len(images) // 50]), key=lambda p: (patterns.count(p), p))
    if "#" not in usual or patterns.count(usual) <= len(images) / 2:
        return None
    for image, pattern in zip(images, patterns, strict=True):
        if pattern != usual:  # It would shift every frame that sorts after it.
            raise OnwardError(f"{image}: this isn't named like the folder's frames; move it out")
    fields = zip(*(re.findall(r"\d+", image.stem) for image in images), strict=True)
    columns = [[int(digits) for digits in field] for field in fields]
    counters = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    if len(counters) > 1 or max(counters[0]) >= 10**9:  # Dates or timestamps.
        return None
    numbers = np.array(counters[0])
    if not (steps := np.diff(numbers)).all():
        twin = int(np.abs(steps).argmin())
        raise OnwardError(f"{images[twin]}: {images[twin + 1].name} has the same frame number")
    return numbers


def read_images(images: Iterable[Path], rotate: bool = True) -> Iterator[Image]:
    """Each image in turn, decoding the next few meanwhile."""
    return map_ahead(lambda image: read_image(image, rotate), images)
