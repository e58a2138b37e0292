"""How to compare two vectors from two cameras, learned in closed form from known pairs.

Everything is written in terms of dot products with the pairs, so the cost follows their number
and hardly the vectors' length. Three things are learned:

1. Directions in which the two views of one object differ are damped. That helps from the first
   pair on.
2. What remains is also projected on the directions in which objects differ from each other. That
   needs many pairs, so its share grows with their number.
3. A vector that resembles many objects of the other camera says little, and is marked down.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.matching.options import Side

_RIDGE = 0.05
_SUBSPACE_RIDGE = 0.3
_SUBSPACE_PAIRS = 200  # with this many pairs, the projection has half the say
_NEIGHBOURS = 10
_MARKDOWN = 0.5
_TINY = 1e-6


@dataclass(frozen=True)
class Metric:
    """For N pairs of vectors of length D.

    Attributes:
        examples: (2 N, D) float16, camera a's and then camera b's.
        damped: (2 N, N) takes a vector's dot products with them to the part that is damped.
        kept: (2 N, N) takes the same to the projection.
        shares: The projection's share of the score, and the weight of the markdown.
    """

    examples: Array
    damped: Array
    kept: Array
    shares: Array

    @classmethod
    def fit(cls, a: Tensor, b: Tensor, weights: Array) -> "Metric":
        examples = torch.cat([a, b]).half()
        vectors = examples.float()
        gram = (vectors @ vectors.T).double()
        scale = torch.tensor(weights).double().sqrt().diag()
        differences, means = torch.cat([scale, -scale]), torch.cat([scale, scale]) / 2
        length = gram.diag().mean() + _TINY
        damped = differences @ _inverse_root(differences.T @ gram @ differences, _RIDGE * length)
        means = means - damped @ (damped.T @ (gram @ means))
        between = means.T @ gram @ means
        kept = means @ _inverse_root(between, _SUBSPACE_RIDGE * between.diag().mean() + _TINY)
        pairs = float(weights.sum())
        shares = [pairs / (pairs + _SUBSPACE_PAIRS), _MARKDOWN * pairs / (pairs + _NEIGHBOURS)]
        arrays = (x.float().numpy() for x in (damped, kept, torch.tensor(shares)))
        return cls(examples.numpy(), *arrays)

    def embed(self, vectors: Tensor, side: Side) -> Tensor:
        """Rows whose dot product with the other side's is the score."""
        examples, others = self._examples
        dots = vectors @ examples.T
        scale, damped, kept = self._terms(vectors, dots)
        count = len(examples) // 2
        rows = slice(count, None) if side == "a" else slice(count)
        their_scale, their_damped, their_kept = (term[rows] for term in others)
        likeness = scale * dots[:, rows] * their_scale.T - damped @ their_damped.T
        likeness += kept @ their_kept.T
        nearest = likeness.topk(min(_NEIGHBOURS, count), dim=1).values
        markdown = -float(self.shares[1]) * nearest.mean(1, keepdim=True)
        ones = torch.ones_like(markdown)
        rest = [damped, kept, markdown, ones] if side == "a" else [-damped, kept, ones, markdown]
        return torch.cat([scale * vectors, *rest], dim=1)

    def _terms(self, vectors: Tensor, dots: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        share = float(self.shares[0])
        damped = dots @ torch.tensor(self.damped)
        remaining = vectors.square().sum(1, keepdim=True) - damped.square().sum(1, keepdim=True)
        scale = ((1 - share) / remaining.clamp(min=_TINY)).sqrt()
        kept = functional.normalize(dots @ torch.tensor(self.kept), dim=1)
        return scale, scale * damped, share**0.5 * kept

    @cached_property
    def _examples(self) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
        examples = torch.tensor(self.examples).float()
        return examples, self._terms(examples, examples @ examples.T)


def _inverse_root(matrix: Tensor, ridge: Tensor) -> Tensor:
    """An R for which R Rᵀ is the inverse of the matrix with `ridge` on its diagonal."""
    identity = torch.eye(len(matrix), dtype=matrix.dtype)
    lower = torch.linalg.cholesky(matrix + ridge * identity)
    return torch.linalg.solve_triangular(lower.T, identity, upper=True)
