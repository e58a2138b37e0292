"""The one image loader."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import PIL.Image
import PIL.ImageOps

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath, Image
from onward.io.inputs import reading

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
# Naming them keeps out PostScript, which Pillow hands to another program.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
MAX_PIXELS = 150_000_000
_ORIENTATION = 0x0112


def read_image(source: FilePath | Array, rotate: bool = True) -> Image:
    """An image file as it is displayed, or an array after checking it: (H, W, 3) uint8 RGB.

    Sixteen bits become eight, alpha is dropped, and EXIF orientation is applied if `rotate`.
    """
    if isinstance(source, np.ndarray):
        if source.ndim != 3 or source.shape[2] != 3 or source.dtype != np.uint8 or not source.size:
            raise OnwardError(f"an image is (H, W, 3) uint8, not {source.shape} {source.dtype}")
        return source
    with _opened(source) as image:
        if rotate:
            PIL.ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            raise OnwardError(f"{source}: floating-point pixels have no scale; save 8 or 16 bits")
        if image.mode.startswith("I"):  # Pillow would clip these at 255.
            grey = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
            return np.repeat(grey[..., None], 3, axis=2)
        image.info.pop("transparency", None)
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def image_size(path: FilePath, rotate: bool = True) -> tuple[int, int]:
    """The width and height that `read_image` would give, mostly without decoding."""
    with _opened(path) as image:
        # Pillow turns TIFFs itself.
        turned = rotate and image.format != "TIFF" and image.getexif().get(_ORIENTATION)
        return (image.height, image.width) if turned in (5, 6, 7, 8) else image.size


def check_pixels(width: int, height: int, path: FilePath) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(path)


def _too_large(path: FilePath) -> OnwardError:
    return OnwardError(f"{path}: over the limit of {MAX_PIXELS:,} pixels for a picture")


@contextmanager
def _opened(path: FilePath) -> Iterator[PIL.Image.Image]:
    with reading(path) as file:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
                image = PIL.Image.open(file, formats=_FORMATS)
            check_pixels(*image.size, path)
            yield image
        except PIL.Image.DecompressionBombError as error:
            raise _too_large(path) from error
        except PIL.UnidentifiedImageError as error:
            raise OnwardError(f"{path}: not a JPEG, PNG, BMP, PPM, TIFF or WebP image") from error
        except (OSError, SyntaxError, TypeError, ValueError) as error:
            raise OnwardError(f"{path}: the image is damaged or cut off: {error}") from error
