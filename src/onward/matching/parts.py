"""A Translation Template on deep features, and pooling a crop's cells in three ways.

- Parts are the template's latent parts: small, and exact where pose is.
- Bands are camera a's rows and what the template sends them to: broad, and forgiving.
- Looks gather cells of one kind, such as hair or a bag, wherever they are.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.cells import GRID, GROUPS
from onward.matching.comparer import Examples
from onward.matching.described import Cells
from onward.matching.latent import decompose
from onward.matching.options import SIDES, Side

PARTS, BANDS, LOOKS = 16, GRID[0], 16
_GUIDE = max(n for n, (family, _) in enumerate(GROUPS) if family == "dinov2")
_PRIOR_PAIRS = 8  # The starting template counts as this many pairs.
_BORNE_OUT_PAIRS, _ENOUGH_PAIRS = 40, 100  # Borne out, it counts for more, until there are enough.
_LIKENESS = (0.4, 0.6)  # the cosines with it between which it comes to be borne out
_ATTRACTION = 3.0  # of a part to cells that look like it
_CONTRAST = 10.0  # with which a cell is given to its nearest look
_SPARE_CELLS = 2.0  # A look that few cells have fades out, instead of being noisy.


@dataclass(frozen=True)
class Parts:
    """Regions that correspond between two cameras. Arrays hold camera a's, then camera b's.

    Attributes:
        template: (cells, cells) how much more alike two cells are in a match than otherwise.
        places: (2, PARTS + BANDS, cells) where each region usually lies.
        typical: (2, PARTS + BANDS, width) what it usually looks like, in the guiding channels.
        looks: (LOOKS, width) common kinds of cell, in those channels.
        means: (2, cells, channels) float16, the mean crop.
    """

    template: Array
    places: Array
    typical: Array
    looks: Array
    means: Array

    @classmethod
    def fit(cls, matches: Examples[Cells], start: Array | None, seed: int) -> "Parts":
        """Learn from matching pairs; while they are few, lean on the `start` template."""
        if start is None:
            rows = plain_bands(matches.a.grid)
            start = 0.3 * rows.T @ rows / (rows.T @ rows).max()
        guide = _guide(matches.a)
        guides = [torch.tensor(x.values[..., guide]).float() for x in (matches.a, matches.b)]
        # Eq. 2 with a cosine for its kernel. Centring takes off the non-match template.
        a, b = (functional.normalize(x - x.mean(0), dim=2) for x in guides)
        weights = torch.tensor(matches.weights, dtype=torch.float32)
        total = torch.einsum("nic,njc->ij", weights[:, None, None] * a, b).numpy()
        template = _leaning(total, float(weights.sum()), start)
        places = _places(template.clip(1e-4), seed)
        units = [functional.normalize(x - x.mean((0, 1)), dim=2) for x in guides]
        typical = torch.tensor(places) @ torch.stack([x.mean(0) for x in units])
        means = np.stack([x.values.mean(axis=0, dtype=np.float32) for x in (matches.a, matches.b)])
        return cls(
            template,
            places,
            functional.normalize(typical, dim=2).numpy(),
            _common_looks(torch.cat(units).flatten(0, 1), seed),
            means.astype(np.float16),
        )

    @property
    def grid(self) -> tuple[int, int]:
        return BANDS, len(self.template) // BANDS

    def weights(self, cells: Cells, side: Side) -> Tensor:
        """(N, PARTS + BANDS + LOOKS, cells) how much of each cell goes into each region."""
        places, typical, means = (
            torch.tensor(x[SIDES.index(side)]).float()
            for x in (self.places, self.typical, self.means)
        )
        guide, on_object = _guide(cells), torch.tensor(cells.weights)[:, None]
        units = functional.normalize(
            torch.tensor(cells.values[..., guide]) - means[:, guide].mean(0), dim=2
        )
        placed = places * (_ATTRACTION * typical @ units.mT).exp() * on_object
        looks = (_CONTRAST * torch.tensor(self.looks) @ units.mT).softmax(1) * on_object
        totals = placed.sum(2, keepdim=True), looks.sum(2, keepdim=True) + _SPARE_CELLS
        return torch.cat([placed / totals[0], looks / totals[1]], dim=1)

    def pool(self, cells: Cells, side: Side) -> Tensor:
        """(N, PARTS + BANDS + LOOKS, channels). Looks hold departures from the mean crop."""
        weights = self.weights(cells, side)
        pooled = weights @ torch.tensor(cells.values).float()
        usual = torch.tensor(self.means.astype(np.float32).mean(axis=0))
        pooled[:, -LOOKS:] -= weights[:, -LOOKS:] @ usual
        return pooled


def plain_bands(grid: tuple[int, int]) -> Array:
    """(rows, cells) overlapping rows, weighted to the middle: right if two views are alike."""
    rows = np.arange(grid[0])
    near = np.exp(-((rows[:, None] - rows) ** 2) / 2)
    return np.kron(near, np.hanning(grid[1] + 2)[1:-1]).astype(np.float32)


def _leaning(total: Array, pairs: float, start: Array) -> Array:
    """The mean template, drawn towards `start`: the more so if few pairs bear that one out."""
    found, expected = (np.square(x.clip(0)).ravel() for x in (total, start))
    likeness = float(found @ expected / (np.linalg.norm(found) * np.linalg.norm(expected) + 1e-12))
    borne_out = float(np.interp(likeness, _LIKENESS, (0, 1)))
    prior = _PRIOR_PAIRS + _BORNE_OUT_PAIRS * borne_out * max(0, 1 - pairs / _ENOUGH_PAIRS)
    return (total + prior * start) / (pairs + prior)


def _places(template: Array, seed: int) -> Array:
    # Levelling the template a little spares some parts for regions with a weaker link, as a head.
    levels = template.max(axis=1, keepdims=True) * template.max(axis=0)
    latent = decompose((template / levels**0.15) ** 2.25, PARTS, seed)
    sharp = (template / template.max()) ** 2
    in_b = sharp.reshape(BANDS, -1, sharp.shape[1]).sum(axis=1)
    in_a = (in_b @ sharp.T) ** 1.5
    places = np.stack([np.vstack([latent.a, in_a]), np.vstack([latent.b, in_b])])
    return places / places.sum(axis=2, keepdims=True)


def _common_looks(units: Tensor, seed: int) -> Array:
    """Soft k-means on unit vectors."""
    looks = units[np.random.default_rng(seed).integers(len(units), size=LOOKS)]
    for _ in range(5):
        looks = functional.normalize((_CONTRAST * looks @ units.T).softmax(0) @ units, dim=1)
    return looks.numpy()


def _guide(cells: Cells) -> slice:
    start = sum(cells.widths[:_GUIDE])
    return slice(start, start + cells.widths[_GUIDE])
