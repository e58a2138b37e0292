"""A Translation Template on deep features, and pooling a crop's cells by its latent parts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.cells import GROUPS
from onward.matching.comparer import Examples
from onward.matching.described import Cells
from onward.matching.latent import decompose
from onward.matching.options import SIDES, Side

_COUNT = 16
_GUIDE = max(n for n, (family, _) in enumerate(GROUPS) if family == "dinov2")
_PRIOR_PAIRS = 8  # The starting template counts as this many pairs.
_ATTRACTION = 3.0
_SHARPNESS = 2


@dataclass(frozen=True)
class Parts:
    """Regions that correspond between two cameras. Arrays hold camera a's, then camera b's.

    Attributes:
        template: (cells, cells) how much more alike two cells are in a match than otherwise.
        places: (2, K, cells) where each part usually lies.
        looks: (2, K, channels) what it usually looks like, in the guiding group of channels.
        centres: (2, channels) the mean cell in that group.
    """

    template: Array
    places: Array
    looks: Array
    centres: Array

    @classmethod
    def unfitted(cls, grid: tuple[int, int], channels: int) -> "Parts":
        """Overlapping rows, weighted to the middle: right if the two views are alike."""
        rows = np.arange(grid[0])
        near = np.exp(-((rows[:, None] - rows) ** 2) / 2)
        places = np.kron(near, np.hanning(grid[1] + 2)[1:-1]).astype(np.float32)
        template = places.T @ places
        looks, centres = (np.zeros((2, *s, channels), np.float32) for s in ((grid[0],), ()))
        return cls(0.3 * template / template.max(), np.stack([places, places]), looks, centres)

    @classmethod
    def fit(cls, matches: Examples[Cells], start: Array | None, seed: int) -> "Parts":
        """Learn from matching pairs; while they are few, lean on the `start` template."""
        a, b = _guide(matches.a), _guide(matches.b)
        if start is None:
            start = cls.unfitted(matches.a.grid, a.shape[2]).template
        weights = torch.tensor(matches.weights, dtype=torch.float32)
        # Eq. 2 with a cosine for its kernel. Centring takes off the non-match template.
        first, second = (functional.normalize(x - x.mean(0), dim=2) for x in (a, b))
        total = torch.einsum("nic,njc->ij", weights[:, None, None] * first, second).numpy()
        template = (total + _PRIOR_PAIRS * start) / (float(weights.sum()) + _PRIOR_PAIRS)
        latent = decompose(template.clip(0) ** _SHARPNESS, _COUNT, seed)
        places = np.stack([latent.a, latent.b])
        centres = torch.stack([a.mean((0, 1)), b.mean((0, 1))])
        usual = [
            functional.normalize(x - c, dim=2).mean(0) for x, c in zip((a, b), centres, strict=True)
        ]
        looks = functional.normalize(torch.tensor(places) @ torch.stack(usual), dim=2)
        return cls(template, places, looks.numpy(), centres.numpy())

    def weights(self, cells: Cells, side: Side) -> Tensor:
        """(N, K, cells) where each part lies in a crop: near its place, on cells like it."""
        places, looks, centre = (
            torch.tensor(x[SIDES.index(side)]) for x in (self.places, self.looks, self.centres)
        )
        likeness = looks @ functional.normalize(_guide(cells) - centre, dim=2).mT
        weights = places * (_ATTRACTION * likeness).exp() * torch.tensor(cells.weights)[:, None]
        return weights / weights.sum(2, keepdim=True)

    def pool(self, cells: Cells, side: Side) -> Tensor:
        """(N, K, channels) the mean cell of each part."""
        blocks = (cells[start : start + 32] for start in range(0, len(cells), 32))
        return torch.cat([self.weights(c, side) @ torch.tensor(c.values).float() for c in blocks])


def _guide(cells: Cells) -> Tensor:
    start = sum(cells.widths[:_GUIDE])
    return torch.tensor(cells.values[..., start : start + cells.widths[_GUIDE]]).float()
