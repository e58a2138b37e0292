"""The latent decomposition of a template into K pairs of regions (Eqs. 3 to 5)."""

from dataclasses import dataclass

import numpy as np
import torch

from onward.core.types import Array

_TINY = 1e-12  # Keeps the updates clear of division by zero and of slow denormal numbers.


@dataclass(frozen=True)
class LatentParts:
    """Parts in order of weight.

    Attributes:
        a: (K, pixels of a), p(p_i | k).
        b: (K, pixels of b), p(p_j | k).
        weights: (K,), p(k).
    """

    a: Array
    b: Array
    weights: Array

    def template(self) -> Array:
        return (self.a.T * self.weights) @ self.b  # Eq. 3


def decompose(template: Array, count: int, seed: int = 0, rounds: int = 150) -> LatentParts:
    """Approximate a template by `count` parts, lowering the KL divergence in each round."""
    mu = torch.tensor(template, dtype=torch.float32).clamp_(min=0) + _TINY
    mu /= mu.sum()
    random = np.random.default_rng(seed)
    a, b = (torch.tensor(random.uniform(0.1, 1, (count, n)), dtype=mu.dtype) for n in mu.shape)
    a, b = a / a.sum(1, keepdim=True), b / b.sum(1, keepdim=True)
    weights = torch.full((count, 1), 1 / count)
    for _ in range(rounds):
        ratio = mu / ((weights * a).T @ b)
        a, b = weights * a * (b @ ratio.T), weights * b * (a @ ratio)  # Eq. 4, and its twin
        weights = a.sum(1, keepdim=True).clamp_(min=_TINY)  # Eq. 5
        a, b = (a / weights).clamp_(min=_TINY), (b / weights).clamp_(min=_TINY)
    order = weights[:, 0].argsort(descending=True, stable=True)
    return LatentParts(a[order].numpy(), b[order].numpy(), weights[order, 0].numpy())
