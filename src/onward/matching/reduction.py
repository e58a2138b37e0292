"""Making cells small: each group's principal channels, as one site's crops show them."""

from dataclasses import dataclass

import numpy as np
import torch

from onward.core.types import Array
from onward.features.cells import GRID, GROUPS
from onward.matching.described import Cells

_MOST_CHANNELS = 64  # of a group; more add nothing to accuracy
_LEAST_CHANNELS = 16  # below which a column of cells is worth less than the channels it costs
_SAMPLE = 256
_HEADROOM = 1.25  # for crops stronger than any in the sample


@dataclass(frozen=True)
class Reduction:
    """A linear map from full cells to small ones.

    Attributes:
        mean: (channels,) of a full cell.
        bases: (channels, kept) for each group, stacked, with the strongest channel last. They
            are scaled so that results fill a byte.
        columns: (columns of the grid, columns kept), weights that merge cells within a row.
    """

    mean: Array
    bases: Array
    columns: Array

    @classmethod
    def fit(cls, sample: Cells, row_bytes: int | None = None) -> "Reduction":
        """Learn from a few hundred full rows. `row_bytes` limits the size of a reduced row."""
        cells = GRID[0] * GRID[1]
        affordable = (row_bytes or cells * _MOST_CHANNELS * len(GROUPS)) // len(GROUPS)
        columns = np.eye(GRID[1], dtype=np.float32)
        if affordable < cells * _LEAST_CHANNELS:
            middle = np.hanning(GRID[1] + 2)[1:-1, None].astype(np.float32)
            columns, cells = middle / middle.sum(), GRID[0]
        kept = max(1, min(_MOST_CHANNELS, affordable // cells))
        rows = np.unique(np.linspace(0, len(sample) - 1, _SAMPLE).astype(int))
        values = _merged(sample.values[rows], columns).flatten(0, 1)
        mean = values.mean(0)
        bases = []
        for group in values.sub_(mean).split(sample.widths, dim=1):
            basis = torch.linalg.eigh((group.T @ group).double())[1][:, -kept:].float()
            # A floor under the range, for a sample that is blank or all alike.
            bases.append(basis * 127 / (_HEADROOM * (group @ basis).abs().max().clamp(min=64)))
        return cls(mean.numpy(), torch.cat(bases).half().numpy(), columns)

    def __call__(self, cells: Cells) -> Cells:
        bases = torch.tensor(self.bases).float().split(cells.widths)
        means = torch.tensor(self.mean).split(cells.widths)
        offsets = [-mean @ basis for mean, basis in zip(means, bases, strict=True)]
        blocks = []
        for block in cells.blocks():
            full = _merged(block.values, self.columns)
            groups = full.flatten(0, 1).split(cells.widths, dim=1)
            small = torch.cat(list(map(torch.addmm, offsets, groups, bases)), dim=1)
            blocks.append(
                small.round_().clamp_(-127, 127).to(torch.int8).unflatten(0, (len(full), -1))
            )
        weights = cells.weights.reshape(len(cells), *GRID).astype(np.float32) @ self.columns
        return Cells(
            torch.cat(blocks).numpy(),
            weights.reshape(len(cells), -1).astype(np.float16),
            cells.own,
        )


def _merged(values: Array, columns: Array) -> torch.Tensor:
    full = torch.tensor(values).float()
    if columns.shape[1] == GRID[1]:
        return full
    return (torch.tensor(columns).T @ full.unflatten(1, GRID)).flatten(1, 2)
