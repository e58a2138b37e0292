"""The paper's k: how likely two colours are to come from one region."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.features.colour import in_space
from onward.matching.options import SIDES, Side, Space

# Stored sums of factors are in the basis that these three define, so they must not change.
_NODES = 128
_STEPS = 2048
_LEFT_OUT = 0.003  # the share of the kernel's spectrum that its factors omit


@dataclass(frozen=True, eq=False)
class ColourKernel:
    """k(p, q) = exp(−|u − v|² / 2), where u and v are each camera's affine map of its colour.

    Attributes:
        maps: (2, 4, 3) a matrix above an offset, for camera a and then b.
        bounds: (2, 3) the least and the greatest coordinates, to which others are clipped.
    """

    space: Space
    maps: Array
    bounds: Array

    @classmethod
    def over_gamut(cls, space: Space, maps: Array) -> "ColourKernel":
        """The kernel whose bounds hold every colour."""
        levels = np.linspace(0, 255, 6)
        gamut = in_space(np.stack(np.meshgrid(levels, levels, levels), -1).reshape(-1, 3), space)
        reached = (gamut @ maps[:, :3] + maps[:, 3:]).reshape(-1, 3)
        return cls(space, maps.astype(np.float32), np.stack([reached.min(0), reached.max(0)]))

    @classmethod
    def gaussian(cls, width: float, space: Space = "rgb") -> "ColourKernel":
        return cls.over_gamut(space, np.stack([np.eye(4, 3) / width] * 2))

    def coordinates(self, pixels: Array, side: Side) -> Tensor:
        """The (..., 3) coordinates of (..., 3) RGB pixels."""
        affine = self.maps[SIDES.index(side)]
        mapped = in_space(pixels, self.space) @ affine[:3] + affine[3]
        return torch.from_numpy(mapped.clip(*self.bounds.astype(np.float32)))

    def between(self, u: Tensor, v: Tensor) -> Tensor:
        """The exact (P, Q) kernel between (P, 3) and (Q, 3) coordinates."""
        exponents = torch.addmm(-v.square().sum(1) / 2, u, v.T).sub_(u.square().sum(1, True) / 2)
        return exponents.clamp_(min=-60).exp_()  # Denormal results would be slow.

    @property
    def terms(self) -> int:
        return sum(self._expansion[2])

    def factors(self, u: Tensor) -> Tensor:
        """The (terms, P) φ of (P, 3) coordinates, for which φ(u) · φ(v) is nearly k."""
        return torch.cat([plane * depth for plane, depth in self._layers(u[None])], dim=1)[0]

    def summed(self, u: Tensor, weights: Tensor) -> Tensor:
        """(N, R, terms) sums of the φ of (N, P, 3) coordinates under (N, R, P) weights.

        It never writes φ out, which would take longer than the sums.
        """
        return torch.cat([(weights * depth) @ plane.mT for plane, depth in self._layers(u)], dim=2)

    def _layers(self, u: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """φ in pieces: each an (N, some terms, P) function of two axes, times one of the third."""
        tables, (rows, columns), lengths = self._expansion
        low, high = torch.tensor(self.bounds, dtype=torch.float32)
        steps = ((u - low) * ((_STEPS - 1) / (high - low))).round_().long()
        x, y, z = (
            functional.embedding(at, table).mT.contiguous()
            for table, at in zip(tables, steps.unbind(2), strict=True)
        )
        plane = x.index_select(1, rows).mul_(y.index_select(1, columns))
        return ((plane[:, :count], z[:, n, None]) for n, count in enumerate(lengths))

    @cached_property
    def _expansion(self) -> tuple[list[Tensor], Tensor, list[int]]:
        """The kernel is a product over axes, so its eigenfunctions are too. Keep the strongest.

        Gives each axis's functions as a table, pairs of the first two axes' by strength, and
        how many of those pairs go with each function of the third.
        """
        values, tables = zip(*(_eigenfunctions(*ends) for ends in self.bounds.T), strict=True)
        plane = np.outer(values[0], values[1])
        # Rounded, so that rounding errors can't reorder terms of equal strength.
        order = np.argsort(-np.log(plane).round(6), axis=None, kind="stable")
        strengths = np.outer(values[2], plane.ravel()[order])
        rising = np.sort(strengths, axis=None)
        least = rising[np.searchsorted(rising.cumsum(), _LEFT_OUT)] * (1 - 1e-4)
        lengths = [int(n) for n in (strengths >= least).sum(axis=1) if n]
        pairs = torch.tensor(np.array(np.unravel_index(order[: lengths[0]], plane.shape)))
        return list(tables), pairs, lengths


def _eigenfunctions(low: float, high: float) -> tuple[Array, Tensor]:
    """Strengths and a (_STEPS, functions) table for the unit Gaussian on an interval."""
    # Chebyshev nodes crowd at the ends, where black and white lie and the error is otherwise worst.
    nodes = low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, _NODES))) / 2
    values, vectors = np.linalg.eigh(np.exp(-((nodes[:, None] - nodes) ** 2) / 2))
    strong = np.flatnonzero(values > 1e-4 * values[-1])[::-1]
    values, vectors = values[strong], vectors[:, strong] * np.sign(vectors[0, strong])
    table = np.exp(-((np.linspace(low, high, _STEPS)[:, None] - nodes) ** 2) / 2) @ vectors
    return values / _NODES, torch.tensor(table / np.sqrt(values), dtype=torch.float32)
