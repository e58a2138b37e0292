"""The paper's Translation Template: estimating it (Eq. 2) and its likelihood (Eq. 6)."""

from dataclasses import dataclass, fields
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor

from onward.core.types import Array
from onward.matching.comparer import Examples
from onward.matching.described import Thumbnails
from onward.matching.latent import decompose
from onward.matching.pixels import Sampling

_LEAST_LIKELIHOOD = 1e-3  # Below this, the error of the kernel's factors is as large as the value.


@dataclass(frozen=True)
class TemplateSums:
    """The sums of Eq. 2, which more pairs add to. P and Q are the two cameras' pixels.

    Attributes:
        match: (2, P, Q) the kernel and the count of pixel pairs inside both silhouettes.
        non_match: The same for known non-matches; (2, 0, 0) without any.
        a: (terms + 1, P) φ and the silhouette, over camera a's crops in matches.
        b: (terms + 1, Q) the same for camera b.
        pairs: The sum of the matches' weights, and of their squares.
    """

    match: Array
    non_match: Array
    a: Array
    b: Array
    pairs: Array

    @classmethod
    def of(cls, examples: Examples[Thumbnails], sampling: Sampling) -> "TemplateSums":
        kernel, (p, q) = sampling.kernel, (height * width for height, width in sampling.shapes)
        match, non_match = torch.zeros(2, p, q), torch.zeros(2, p, q)
        a, b = torch.zeros(kernel.terms + 1, p), torch.zeros(kernel.terms + 1, q)
        rows = examples.a.tracks, examples.b.tracks, examples.same, examples.weights
        for first, second, same, weight in zip(*rows, strict=True):
            count = max(len(first), len(second))
            sides = sampling.shots(first, "a"), sampling.shots(second, "b")
            shots = zip(*(cycle(zip(*side, strict=True)) for side in sides), strict=True)
            sums, share = match if same else non_match, float(weight) / count
            for (u, in_a), (v, in_b) in islice(shots, count):
                inside = torch.outer(share * in_a, in_b)
                sums[0].addcmul_(kernel.between(u, v), inside)  # Eq. 2
                sums[1] += inside
                for total, colours, mask in ((a, u, in_a), (b, v, in_b)) if same else ():
                    total[:-1].addcmul_(kernel.factors(colours), mask, value=share)
                    total[-1] += share * mask
        weights = examples.weights[examples.same].astype(float)
        known = np.zeros((2, 0, 0), np.float32) if examples.same.all() else non_match.numpy()
        pairs = np.array([weights.sum(), weights @ weights])
        return cls(match.numpy(), known, a.numpy(), b.numpy(), pairs)

    def after(self, earlier: "TemplateSums", keep: float) -> "TemplateSums":
        """These sums, and the earlier ones counting `keep` times as much as they did."""
        totals = {"pairs": self.pairs + [keep, keep**2] * earlier.pairs}
        for name in (f.name for f in fields(self) if f.name != "pairs"):
            new, old = getattr(self, name), keep * getattr(earlier, name)
            totals[name] = new + old if new.size and old.size else new if new.size else old
        return TemplateSums(**totals)

    def templates(self) -> tuple[Array, Array]:
        """The (P, Q) match and non-match templates, μ of Eq. 2."""
        non_match = self.non_match
        if not non_match.size:
            # Every crop of a against every crop of b is one product. Then take out the matches.
            everything = np.stack([self.a[:-1].T @ self.b[:-1], np.outer(self.a[-1], self.b[-1])])
            non_match = (everything - float(self.pairs[1] / self.pairs[0]) * self.match).clip(0)
        return _mean(self.match), _mean(non_match)

    def usage(self) -> tuple[Array, Array]:
        """How often each pixel of a and of b lies inside the silhouette."""
        return self.a[-1] / self.pairs[0], self.b[-1] / self.pairs[0]


def _mean(sums: Array) -> Array:
    """Zero for a pixel pair that was never seen, and uniform if none was."""
    seen = sums[1] > 1e-4 * max(1, sums[1].max())
    mean = np.divide(sums[0], sums[1], out=np.zeros_like(sums[0]), where=seen).clip(0, 1)
    return mean if mean.any() else np.ones_like(mean)


@dataclass(frozen=True)
class Factored:
    """A template as aᵀ b, with (R, P) `a` and (R, Q) `b`. Eq. 6 is then two dot products."""

    a: Array
    b: Array

    @classmethod
    def closest(cls, template: Array, usage: tuple[Array, Array], rank: int) -> "Factored":
        """The best of low rank, where pixels count as often as they are inside silhouettes."""
        rows, columns = (np.sqrt(used + 0.01) for used in usage)
        weighted = rows[:, None] * template * columns
        basis = np.random.default_rng(0).normal(size=(len(weighted), 3 * rank))
        for _ in range(4):
            basis = np.linalg.qr(weighted @ (weighted.T @ basis))[0]
        left, values, right = np.linalg.svd(basis.T @ weighted, full_matrices=False)
        a, b = (basis @ left * values).T / rows, right / columns
        return cls(a[:rank].astype(np.float32), b[:rank].astype(np.float32))

    @classmethod
    def latent(cls, template: Array, count: int, seed: int) -> "Factored":
        parts = decompose(template, count, seed)
        return cls(float(template.sum()) * parts.weights[:, None] * parts.a, parts.b)  # Eq. 3

    def template(self) -> Array:
        return self.a.T @ self.b


def likelihood(sums: Tensor) -> Tensor:
    """Eq. 6 from the sums of μ k and of μ over the pixel pairs inside both silhouettes."""
    colours, areas = sums
    return colours.div_(areas.clamp_(min=1e-20)).clamp_(_LEAST_LIKELIHOOD, 1)


def posterior(match: Tensor, non_match: Tensor, prior: float = 0.5) -> Tensor:
    return prior * match / (prior * match + (1 - prior) * non_match)  # Eq. 7
