"""Is it the same one? Matching crops across two cameras with Translation Templates."""

from onward.features.embedder import Embedder
from onward.io.crop_lists import Crop
from onward.matching.described import Cells, Described, Thumbnails, describe
from onward.matching.matcher import Matcher
from onward.matching.options import Odds, PixelOptions
from onward.matching.reduction import Reduction
from onward.matching.unfitted import flat_vectors

__all__ = [
    "Cells",
    "Crop",
    "Described",
    "Embedder",
    "Matcher",
    "Odds",
    "PixelOptions",
    "Reduction",
    "Thumbnails",
    "describe",
    "flat_vectors",
]
