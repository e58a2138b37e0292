"""A small picture of each end of each track, kept for the report while the crops pass by."""

import io

import PIL.Image

from onward.core.types import Image
from onward.stitching.crops import Shots
from onward.stitching.sightings import ENTRY

SIDE_PX, SMALL_SIDE_PX = 128, 64
MANY_TRACKS = 3000


class Album:
    """`pictures` holds WebP files by (row, `ENTRY` or `EXIT`). One crop counts as the entry's."""

    def __init__(self) -> None:
        self.pictures: dict[tuple[int, int], bytes] = {}

    def keep(self, shots: Shots, tracks: int) -> None:
        """Of one end's crops, keep the middle one, which the frame's edge seldom cuts."""
        row, ends, crops = shots
        crop = crops[(len(crops) - (ends[0] != ENTRY)) // 2]
        side = SIDE_PX if tracks <= MANY_TRACKS else SMALL_SIDE_PX
        self.pictures[row, ends[0]] = webp(crop.pixels(), side)


def webp(image: Image, longest_px: int, quality: int = 70) -> bytes:
    """A WebP file of the image, shrunk if a side is longer than `longest_px`."""
    picture, file = PIL.Image.fromarray(image), io.BytesIO()
    picture.thumbnail((longest_px, longest_px))
    picture.save(file, "WEBP", quality=quality, method=1)
    return file.getvalue()
