"""Which ground each class of object travels on, from scene features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.training import placed, train
from onward.features.scene import CHANNELS, TEXTURE_CHANNELS

HIDDEN = 32
TEXTURE_WEIGHT = 0.5  # texture explains the training scenes well, and transfers less
ANY_CLASS_SHARE = 0.3  # of examples, which are shown without their class


class GroundModel(nn.Module):
    """Class 0 stands for every object; each other class scores as it does, plus a difference."""

    gain: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("gain", torch.zeros(CHANNELS))
        self.hidden = nn.Sequential(nn.Dropout(0.5), nn.Linear(CHANNELS, HIDDEN), nn.ReLU())
        self.shared = nn.Linear(HIDDEN, 1)
        self.per_class = nn.Parameter(torch.zeros(classes, HIDDEN))

    def forward(self, features: Tensor) -> Tensor:
        """(..., classes) log-odds of being travelled, from features less their scene's mean."""
        return self._by_class(self.hidden(features * self.gain))

    def _by_class(self, hidden: Tensor) -> Tensor:
        return self.shared(hidden) + hidden @ self.per_class.T

    @torch.no_grad()
    def scores(self, features: Tensor) -> Tensor:
        """(classes, rows, columns) for a (CHANNELS, rows, columns) map, in standard deviations."""
        weight, bias = self.hidden[1].parameters()
        # Centring after the first layer is the same, and spares a copy of the whole map.
        summed = features.flatten(1).T.float() @ (weight * self.gain).T
        hidden = (summed - summed.mean(0) + bias).relu_()
        scores = self._by_class(hidden).T.unflatten(1, features.shape[1:])
        deviation, mean = torch.std_mean(scores, (1, 2), keepdim=True)
        return (scores - mean) / (deviation + 1e-6)

    def fit(self, pairs: Tensor, kinds: Tensor, steps: int) -> None:
        """From (N, 2, CHANNELS) features of a travelled cell and any cell, and (N, 1) classes."""
        if not self.gain.any():
            self.gain.copy_(1 / (pairs[:, 1].float().std(0) + 0.02))
            self.gain[:TEXTURE_CHANNELS] *= TEXTURE_WEIGHT

        def batch_loss() -> Tensor:
            rows = torch.randint(len(pairs), (64,))
            chosen = sometimes_any(kinds[rows])[..., None].expand(-1, 2, 1)
            features, chosen = placed(pairs[rows], chosen)
            return travelled_loss(self(features.float()).gather(2, chosen)[..., 0])

        train(self, batch_loss, steps, "Learning the ground", 1e-3, weight_decay=3)


def centred(features: Tensor) -> Tensor:
    """A (CHANNELS, rows, columns) map as (cells, CHANNELS), less its mean: a scene's own look."""
    cells = features.flatten(1).T.float()
    return cells - cells.mean(0)


def sometimes_any(kinds: Tensor) -> Tensor:
    return kinds * (torch.rand(kinds.shape) > ANY_CLASS_SHARE)


def travelled_loss(log_odds: Tensor) -> Tensor:
    """For (N, 2) pairs of a travelled cell and any cell. At its least they are a density ratio."""
    return (functional.softplus(-log_odds[:, 0]) + functional.softplus(log_odds[:, 1])).mean()
