"""Training the network on examples, and calibrating its probabilities on held-out tracks."""

from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.compute.training import placed, seeded, train
from onward.forecast.examples import Examples
from onward.forecast.inputs import COLUMNS, mirror
from onward.forecast.motion import FUTURE_STEPS
from onward.forecast.network import KNOTS, Network
from onward.forecast.options import FitOptions

WIDTH, DEPTH = 128, 2
BATCH = 256
AMPLE_STEPS_SEEN = 130_000  # about 14 hours of tracks at the default horizon
MOST_UPDATES = 16_000
UPDATE_POWER = 0.6
MOST_DROPOUT = 0.4
END_WEIGHT, CENTRE_WEIGHT, FAVOURITE_WEIGHT, SCORE_WEIGHT = 0.15, 0.05, 0.015, 0.05
EXPLORATION = 0.12  # typical steps of noise on the choice of winner, fading to none
CALIBRATION_EXAMPLES = 8192


def learn(examples: Examples, steps_seen: int, labels: int, options: FitOptions) -> Network:
    """Train for longer, and trust the surroundings more, the more steps of tracks there are."""
    plenty = min(1.0, steps_seen / AMPLE_STEPS_SEEN)
    updates = max(1, round(options.effort * MOST_UPDATES * plenty**UPDATE_POWER))
    dropout = min(MOST_DROPOUT, 0.1 / plenty**0.35)
    columns = [torch.from_numpy(column) for column in examples[:-1]]
    pool = torch.from_numpy(np.flatnonzero(~examples.held_out))
    order, signs = map(torch.from_numpy, mirror())
    done = count()

    def batch_loss() -> Tensor:
        rows = pool[torch.randint(len(pool), (BATCH,))]
        inputs, future, known, pace, weight = (c.index_select(0, rows).float() for c in columns)
        half = slice(BATCH // 2)
        inputs[half] = inputs[half].gather(1, order.expand(BATCH // 2, -1)) * signs
        inputs[half, COLUMNS["altered"].start + 1] = 1
        future[half, 1] *= -1
        noise = EXPLORATION * (1 - next(done) / updates)
        inputs, future, known, pace, weight = placed(inputs, future, known, pace, weight)
        return (weight * _losses(network, inputs, future, known, pace, noise)).mean()

    with seeded(options.seed):
        network = Network(WIDTH, DEPTH, labels, dropout)
        train(network, batch_loss, updates, "Training", learning_rate=1.5e-3, weight_decay=0.05)
    _calibrate(network, examples)
    return network


def _losses(
    network: Network, inputs: Tensor, future: Tensor, known: Tensor, pace: Tensor, noise: float
) -> Tensor:
    """Winner takes all, once for the mean error and once for the last point's.

    Future 0 is also drawn towards every outcome, which makes it their geometric median.
    """
    knots, logits = network(inputs)
    with torch.no_grad():
        errors = _errors(knots @ network.integral, future)
        mean = (errors @ known[..., None])[..., 0] / FUTURE_STEPS
        nearest = mean.argmin(1)
        # Noisy choices early on keep futures from settling where few outcomes are.
        jitter = noise * torch.rand_like(mean).clamp_(min=1e-6).log_().neg_().log_()
        winners = [(mean + jitter).argmin(1), (errors[..., -1] + 2 * jitter).argmin(1), 0 * nearest]
        chosen = torch.stack(winners, dim=1)[..., None, None].expand(-1, -1, 2, KNOTS)
    errors = _errors(knots.gather(1, chosen) @ network.integral, future) * known[:, None]
    distance = (
        errors[:, 0].mean(1) + END_WEIGHT * errors[:, 1, -1] + CENTRE_WEIGHT * errors[:, 2].mean(1)
    )
    surprise = functional.cross_entropy(logits, nearest, reduction="none") * known[:, -1]
    # Of futures that are about as likely, the more central should come first.
    favourite = ((4 * logits).softmax(1) * mean).sum(1)
    return pace * (distance + FAVOURITE_WEIGHT * favourite) + SCORE_WEIGHT * surprise


def _errors(futures: Tensor, truth: Tensor) -> Tensor:
    """(N, K, steps) distances of (N, K, 2, steps) futures from the (N, 2, steps) truth."""
    squares = (futures - truth[:, None]).square()
    return (squares[:, :, 0] + squares[:, :, 1] + 1e-6).sqrt()


@torch.no_grad()
def _calibrate(network: Network, examples: Examples) -> None:
    """Scale the logits by the factor that best explains the held-out tracks' outcomes."""
    forwards = examples.inputs[:, COLUMNS["altered"].start] == 0
    rows = np.flatnonzero(examples.held_out & forwards & examples.known[:, -1])
    if not len(rows):
        return
    rows = rows[:: 1 + len(rows) // CALIBRATION_EXAMPLES]
    inputs, future, _, _, weight, _ = (torch.from_numpy(c[rows]).float() for c in examples)
    knots, logits = network(inputs)
    nearest = _errors(knots @ network.integral, future).mean(2).argmin(1)
    sharpness = min(
        np.geomspace(0.3, 1.5, 25).tolist(),
        key=lambda s: float(
            weight @ functional.cross_entropy(s * logits, nearest, reduction="none")
        ),
    )
    for parameter in network.scores.parameters():
        parameter.mul_(sharpness)
