"""The one training loop, and moving a network's weights to and from a model file."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from onward.compute.devices import device
from onward.core.progress import progress
from onward.core.types import Array


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's random draws repeatable inside, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def train(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    steps: int,
    description: str,
    learning_rate: float = 2e-3,
    weight_decay: float = 1e-2,
    solver: torch.optim.Optimizer | None = None,
) -> None:
    """Minimise `batch_loss()`, which draws its own batch, by AdamW with warm-up and decay.

    The network is on the device meanwhile, so the batch must be `placed` there. A `solver` takes
    AdamW's place, and runs as it is: at its own rate, with no clipping.
    """
    home = next(network.parameters()).device
    network.to(device())
    optimiser = solver or torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True
    )
    warm_up = max(1, steps // 20)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: 1 if solver else min((step + 1) / warm_up, 1 - step / max(steps, 1))
    )
    network.train()
    for _ in progress(range(steps), description):
        optimiser.zero_grad()
        batch_loss().backward()
        if not solver:
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    network.to(home).eval()


def placed(*tensors: Tensor) -> list[Tensor]:
    return [tensor.to(device()) for tensor in tensors]


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, arrays: Mapping[str, Array]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    network.eval()
