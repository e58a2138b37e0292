"""Whatever a caller gives for crops and pairs, as described rows."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.features.embedder import Embedder
from onward.io.crop_lists import Crop, Items, read_crops
from onward.io.pair_lists import Pairs, read_pairs
from onward.matching.comparer import Examples
from onward.matching.deep import MOST_PAIRS
from onward.matching.described import Cells, Described, Thumbnails, describe
from onward.matching.options import Method
from onward.matching.reduction import Reduction

CropSource: TypeAlias = FilePath | Array | Crop | Items | Described
PairSource: TypeAlias = CropSource | Pairs | Examples[Any]


def as_described(
    source: CropSource,
    method: Method,
    embedder: Embedder | None,
    reduction: Reduction | None = None,
) -> Described:
    """Rows from a path (as `match score` reads it), one crop, a sequence, or described rows."""
    if isinstance(source, Cells | Thumbnails):
        if isinstance(source, Cells) != (method == "onward"):
            raise OnwardError(f"these crops were described for another method than {method!r}")
        return source
    return describe(as_items(source), method, embedder=embedder, reduction=reduction)


def as_items(source: FilePath | Array | Crop | Items) -> Items:
    if isinstance(source, str | PathLike):
        return read_crops(source).tracks
    if isinstance(source, Crop) or (isinstance(source, np.ndarray) and source.ndim < 4):
        return [source]
    return source


def as_examples(
    a: PairSource,
    b: CropSource | None,
    same: Array | None,
    method: Method,
    embedder: Embedder | None,
) -> Examples[Any]:
    """Pairs from paths (as `match fit` reads them), or two sequences whose rows go together."""
    if isinstance(a, Examples):
        return a
    if isinstance(a, str | PathLike) and (b is None or isinstance(b, str | PathLike)):
        a = read_pairs(a, b)
    identities = None
    if isinstance(a, Pairs):
        if method == "onward":  # It would use no more, so don't describe them.
            a = a.thinned(MOST_PAIRS)
        identities, b, a = a.identities, a.b, a.a
    if b is None:
        raise OnwardError("pairs need crops from a second camera")
    first: Any = as_described(a, method, embedder)
    second: Any = as_described(b, method, embedder)
    matching = np.ones(len(first), bool) if same is None else np.asarray(same, bool)
    if not len(first) == len(second) == len(matching):
        counts = f"{len(first)} of a, {len(second)} of b and {len(matching)} of `same`"
        raise OnwardError(f"pairs go row by row, but there are {counts}")
    if identities is None:
        rows = np.arange(len(first))
        identities = np.column_stack([rows, np.where(matching, rows, rows + len(rows))])
    examples = Examples(first, second, identities, np.ones(len(first)))
    if not examples.same.any():
        raise OnwardError("no pair is a match, so there is nothing to learn from")
    return examples
