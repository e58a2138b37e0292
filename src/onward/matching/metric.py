"""How to compare two vectors from two cameras, learned in closed form from known pairs.

Everything is written in terms of dot products with the pairs, so the cost follows their number
and hardly the vectors' length. Three things are learned:

1. Directions in which the two views of one object differ are damped. That helps from the first
   pair on.
2. Each camera's vectors are also projected, mostly by a map of that camera's own, on directions
   in which an object's two views agree and objects differ. That can translate a front into a
   side, but needs many pairs, so its share grows with their number.
3. A vector that resembles many objects of the other camera says little, and is marked down.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from onward.core.types import Array
from onward.matching.options import SIDES, Side

_RIDGE = 0.05
_SUBSPACE_RIDGE = 1.0
_SUBSPACE_PAIRS = 300  # with this many pairs, the projection has half the say
_SHARED = 0.2  # how much of the projection the two cameras have in common
_NEIGHBOURS = 10
_MARKDOWN = 0.65
_TINY = 1e-6


@dataclass(frozen=True)
class Metric:
    """For N pairs of unit vectors of length D.

    Attributes:
        examples: (2 N, D) float16, camera a's and then camera b's.
        damped: (2 N, N) takes a vector's dot products with them to the part that is damped.
        kept: (2, 2 N, N) takes the same to the projection, for each camera.
        shares: The projection's share of the score, the weight of the markdown, and how many of
            the most alike examples that is the mean of.
    """

    examples: Array
    damped: Array
    kept: Array
    shares: Array

    @classmethod
    def fit(cls, a: Tensor, b: Tensor, weights: Array, sample: float = 1.0) -> "Metric":
        """Learn from (N, D) rows. A fit on a `sample` of the pairs scores at the whole's level."""
        examples = torch.cat([a, b]).half()
        vectors = examples.float()
        gram = (vectors @ vectors.T).double()
        scale = torch.tensor(weights).double().sqrt().diag()
        differences, means = torch.cat([scale, -scale]), torch.cat([scale, scale]) / 2
        damped = _whitened(differences, gram, _RIDGE)
        ties = torch.tensor([[1, _SHARED], [_SHARED, 1]]).repeat_interleave(len(a), dim=1)
        apart = gram * ties.repeat_interleave(len(a), dim=0)
        unwanted = _whitened(differences, apart, _RIDGE)
        means -= unwanted @ (unwanted.T @ (apart @ means))
        between = (means * (apart @ means)).sum(0).mean()
        kept = ties[..., None] * _whitened(means, apart, _SUBSPACE_RIDGE * float(between) + _TINY)
        pairs = float(weights.sum()) / sample
        shares = [pairs / (pairs + _SUBSPACE_PAIRS), _MARKDOWN * pairs / (pairs + _NEIGHBOURS)]
        shares.append(min(len(a), max(1, round(sample * _NEIGHBOURS))))
        arrays = (x.float().numpy() for x in (damped, kept, torch.tensor(shares)))
        return cls(examples.numpy(), *arrays)

    def embed(self, vectors: Tensor, side: Side) -> Tensor:
        """Rows whose dot product with the other side's is the score."""
        examples, terms = self._examples
        dots, here = vectors @ examples.T, SIDES.index(side)
        scale, damped, kept = self._terms(dots, here)
        their_scale, their_damped, their_kept = terms[1 - here]
        likeness = scale * dots.chunk(2, dim=1)[1 - here] * their_scale.T
        likeness.addmm_(damped, their_damped.T, alpha=-1).addmm_(kept, their_kept.T)
        nearest = likeness.topk(int(self.shares[2]), dim=1).values
        markdown = -float(self.shares[1]) * nearest.mean(1, keepdim=True)
        ones = torch.ones_like(markdown)
        rest = [damped, kept, markdown, ones] if side == "a" else [-damped, kept, ones, markdown]
        return torch.cat([scale * vectors, *rest], dim=1)

    def _terms(self, dots: Tensor, side: int) -> tuple[Tensor, ...]:
        share = float(self.shares[0])
        damped = dots @ torch.from_numpy(self.damped)
        remaining = 1 - damped.square().sum(1, keepdim=True)
        scale = ((1 - share) / remaining.clamp(min=_TINY)).sqrt()
        kept = functional.normalize(dots @ torch.from_numpy(self.kept[side]), dim=1)
        return scale, scale * damped, share**0.5 * kept

    @cached_property
    def _examples(self) -> tuple[Tensor, list[tuple[Tensor, ...]]]:
        examples = torch.tensor(self.examples).float()
        return examples, [self._terms(x @ examples.T, n) for n, x in enumerate(examples.chunk(2))]


def _whitened(mixes: Tensor, gram: Tensor, ridge: float) -> Tensor:
    """Mixes of the examples that span what `mixes` do, and but for the ridge are orthonormal."""
    lower = torch.linalg.cholesky(mixes.T @ gram @ mixes + ridge * torch.eye(mixes.shape[1]))
    return torch.linalg.solve_triangular(lower.T, mixes, upper=True, left=False)
