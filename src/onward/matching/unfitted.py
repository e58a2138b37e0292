"""The default method before it has seen any pair."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.features.cells import ABSOLUTE_COLOUR, GROUPS
from onward.matching.comparer import products
from onward.matching.described import Cells
from onward.matching.options import Side
from onward.matching.parts import plain_bands

# Nothing is known of the cameras, so most of what all of a crop's bands share is put down to them.
_CAMERA_SHARE = 0.9


class UnfittedComparer:
    """The cosine between bands. The user's embeddings, if there are any, get half the say."""

    def prepare(self, described: Cells, side: Side) -> list[Tensor]:
        blocks = []
        for bands in _bands(described):
            groups = _unit_groups(bands - _CAMERA_SHARE * bands.mean(1, keepdim=True), described)
            del groups[ABSOLUTE_COLOUR]
            blocks.append(torch.cat(groups, dim=2).flatten(1))
        vectors = [torch.cat(blocks), torch.tensor(described.own)]
        return [functional.normalize(x, dim=1) for x in vectors if x.shape[1]]

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        if [x.shape[1] for x in a] != [x.shape[1] for x in b]:
            raise OnwardError("the two sides' crops have embeddings or features of different sizes")
        return products(a, b, aligned)


def flat_vectors(cells: Cells) -> Array:
    """(N, D) unit rows of bands, in which families count alike. Centre each camera's rows."""
    families = [family for family, _ in GROUPS]
    blocks = []
    for bands in _bands(cells):
        groups = zip(_unit_groups(bands, cells), families, strict=True)
        blocks.append(torch.cat([x / families.count(f) ** 0.5 for x, f in groups], 2).flatten(1))
    return functional.normalize(torch.cat(blocks), dim=1).numpy()


def _bands(cells: Cells) -> Iterator[Tensor]:
    for block in cells.blocks():
        weights = torch.tensor(plain_bands(cells.grid)) * torch.tensor(block.weights)[:, None]
        yield weights / weights.sum(2, keepdim=True) @ torch.tensor(block.values).float()


def _unit_groups(bands: Tensor, cells: Cells) -> list[Tensor]:
    return [functional.normalize(x, dim=2) for x in bands.split(cells.widths, dim=2)]
