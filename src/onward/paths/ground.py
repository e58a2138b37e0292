"""Which ground each class of object travels on: a linear discriminant of scene features."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from onward.features.scene import CHANNELS, TEXTURE_CHANNELS

RIDGE = 3.0  # in units of a feature's variance
SHARED_VIEWS = 8.0  # a class seen in fewer views than this mostly borrows from all classes


@dataclass(frozen=True, eq=False)
class GroundExample:
    """One view's cells: (N, CHANNELS) features, and (classes, N) how much each was travelled.

    Class 0 is every object.
    """

    features: Tensor
    traffic: Tensor


@dataclass(frozen=True, eq=False)
class GroundEvidence:
    """Sums over views, so that any group's evidence is the sum of its members'."""

    views: Tensor
    scatter: Tensor
    shifts: Tensor

    @classmethod
    def of(cls, examples: Sequence[GroundExample]) -> "GroundEvidence":
        views, scatter, shifts = torch.zeros(()), torch.zeros(CHANNELS, CHANNELS), torch.zeros(())
        for example in examples:
            features = example.features.float()
            features = features - features.mean(0)
            # The square root keeps one busy road from drowning the quiet ones.
            weights = example.traffic.sqrt()
            totals = weights.sum(1, keepdim=True)
            views = views + (totals > 0)
            scatter += features[::2].T @ features[::2] / len(features[::2])
            shifts = shifts + weights / totals.clamp(min=1e-6) @ features
        return cls(views, scatter, shifts)


def ground_weights(evidence: Sequence[GroundEvidence]) -> Tensor:
    """(classes, CHANNELS) weights that score travelled ground above the rest of its scene."""
    views = torch.stack([part.views for part in evidence]).sum(0)
    scatter = torch.stack([part.scatter for part in evidence]).sum(0) / views[0]
    shifts = torch.stack([part.shifts for part in evidence]).sum(0)
    shifts = (shifts + SHARED_VIEWS * shifts[0] / views[0]) / (views + SHARED_VIEWS)
    weights = []
    # Fitted together, texture explains the training scenes and crowds out what transfers.
    for part in (slice(TEXTURE_CHANNELS), slice(TEXTURE_CHANNELS, None)):
        variance = scatter[part, part].diagonal()
        ridge = RIDGE * torch.diag(variance + 0.01 * variance.mean() + 1e-9)
        weights.append(torch.linalg.solve(scatter[part, part] + ridge, shifts[:, part].T).T)
    return torch.cat(weights, dim=1)


def ground_scores(weights: Tensor, features: Tensor) -> Tensor:
    """(classes, rows, columns) scores of a (CHANNELS, rows, columns) map, in deviations."""
    scores = torch.tensordot(weights, features.float(), 1)
    deviation, mean = torch.std_mean(scores, (1, 2), keepdim=True)
    return (scores - mean) / (deviation + 1e-6)
