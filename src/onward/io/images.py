"""The one image loader."""

import numpy as np
import PIL.Image
import PIL.ImageOps

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath, Image

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"})


def read_image(source: FilePath | Array) -> Image:
    """An image file as it is displayed, or an array after checking it: (H, W, 3) uint8 RGB."""
    if isinstance(source, np.ndarray):
        if source.ndim != 3 or source.shape[2] != 3 or source.dtype != np.uint8:
            raise OnwardError(f"an image is (H, W, 3) uint8, not {source.shape} {source.dtype}")
        return source
    try:
        with PIL.Image.open(source) as image:
            return np.array(PIL.ImageOps.exif_transpose(image).convert("RGB"))
    except OSError as error:
        raise OnwardError(f"{source}: can't read the image: {error.strerror or error}") from error
