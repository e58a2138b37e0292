"""A small residual network that proposes a fixed set of futures and scores them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.forecast.inputs import COLUMNS
from onward.forecast.motion import FUTURE_STEPS
from onward.forecast.traffic import NEIGHBOURS

MODES = 20
KNOTS = 6
CODE = 32
LABEL_GAIN = 2.0  # lets a class matter within a small site's short training
OWN = slice(0, COLUMNS["altered"].stop)
MAPS = ("flow", "streams", "ground")


class Network(nn.Module):
    """Each future is a velocity at `KNOTS` times, which keeps it smooth.

    Args:
        labels: How many classes it knows.
        dropout: How often training hides a whole input, so that forecasts survive without it.
    """

    integral: Tensor

    def __init__(self, width: int, depth: int, labels: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.width, self.depth, self.dropout = width, depth, dropout
        self.own = nn.Linear(OWN.stop, width)
        self.maps = nn.ModuleList(nn.Linear(COLUMNS[m].stop - COLUMNS[m].start, CODE) for m in MAPS)
        self.neighbour = nn.Sequential(nn.Linear(8, CODE), nn.SiLU(), nn.Linear(CODE, CODE))
        self.context = nn.Linear((len(MAPS) + 1) * CODE, width)
        self.label = nn.Embedding(labels + 1, 3 * width, padding_idx=0)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width)
            )
            for _ in range(depth)
        )
        self.knots = nn.Linear(width, MODES * 2 * KNOTS)
        self.scores = nn.Linear(width, MODES)
        with torch.no_grad():
            self.label.weight.zero_()
            self.knots.weight.mul_(0.1)
            # Futures that start apart each win some examples, and so all learn.
            fan = 0.3 * torch.randn(MODES, 2, 1) * torch.linspace(0.3, 1, KNOTS)
            fan[0] = 0
            self.knots.bias.copy_(fan.flatten())
        spline = functional.interpolate(
            torch.eye(KNOTS)[None], FUTURE_STEPS, mode="linear", align_corners=True
        )
        self.register_buffer("integral", spline[0].cumsum(1))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(N, MODES, 2, KNOTS) velocities (`@ integral` gives positions); (N, MODES) logits."""
        count = len(inputs)
        others = inputs[:, COLUMNS["neighbours"]].reshape(count, NEIGHBOURS, -1)
        codes = [
            functional.silu(layer(inputs[:, COLUMNS[name]]))
            for name, layer in zip(MAPS, self.maps, strict=True)
        ]
        context = torch.stack([*codes, (self.neighbour(others) * others[..., :1]).sum(1)], dim=1)
        label = inputs[:, COLUMNS["label"].start].long()
        if self.training:
            shown = torch.rand(count, len(MAPS) + 2, device=inputs.device) > self.dropout
            context = functional.dropout(context, self.dropout) * shown[:, 1:, None]
            label = label * shown[:, 0]
        state = self.own(inputs[:, OWN]) + self.context(context.flatten(1))
        if self.label.num_embeddings > 1:
            # A class's habits, such as the side that it turns to, flip with time and in a mirror.
            signs = functional.pad(1 - 2 * inputs[:, COLUMNS["altered"]], (1, 0), value=1)
            habits = self.label(label).view(count, 3, -1)
            state = state + LABEL_GAIN * (signs[..., None] * habits).sum(1)
        for block in self.blocks:
            state = state + block(state)
        latest = inputs[:, None, :2, None]
        return self.knots(state).view(count, MODES, 2, KNOTS) + 0.8 * latest, self.scores(state)
