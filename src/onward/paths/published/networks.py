"""The Spatial Matching Network (Fig. 4) and the Orientation Network (Fig. 5)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.core.types import Array
from onward.paths.published.presets import Shape

GREY_LEVELS = 64  # in one unit of a network's input


class LocalResponseNorm(nn.Module):
    """AlexNet's, over 5 channels. As a 1×1 convolution it is far quicker than torch's own."""

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        near = (torch.arange(channels)[:, None] - torch.arange(channels)).abs() <= 2
        band = near * 1e-4 / 5 * GREY_LEVELS**2  # AlexNet's constant is for grey levels
        self.register_buffer("band", band[..., None, None], persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        root = functional.conv2d(maps * maps, self.band).add_(1).rsqrt_()
        return maps * root * root.sqrt()


def tower(shape: Shape) -> nn.Sequential:
    """AlexNet from conv1 to fc7, pooling before it normalises as Caffe's reference model does."""
    one, two, three, four, five = shape.channels
    cells = (shape.side - 35) // 32
    return nn.Sequential(
        *(nn.Conv2d(3, one, 11, 4), nn.ReLU(True), nn.MaxPool2d(3, 2), LocalResponseNorm(one)),
        nn.Conv2d(one, two, 5, padding=2, groups=2),
        *(nn.ReLU(True), nn.MaxPool2d(3, 2), LocalResponseNorm(two)),
        *(nn.Conv2d(two, three, 3, padding=1), nn.ReLU(True)),
        *(nn.Conv2d(three, four, 3, padding=1, groups=2), nn.ReLU(True)),
        *(nn.Conv2d(four, five, 3, padding=1, groups=2), nn.ReLU(True), nn.MaxPool2d(3, 2)),
        nn.Flatten(),
        *(nn.Linear(five * cells**2, shape.hidden), nn.ReLU(True), nn.Dropout(shape.dropout)),
        *(nn.Linear(shape.hidden, shape.hidden), nn.ReLU(True), nn.Dropout(shape.dropout)),
    )


class MatchingNetwork(nn.Module):
    """fc8 on the two towers' joined outputs is a sum of two halves, so each tower ends in one."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.object = tower(shape).append(nn.Linear(shape.hidden, shape.joined))
        self.scene = tower(shape).append(nn.Linear(shape.hidden, shape.joined, bias=False))
        self.verdict = nn.Linear(shape.joined, 2)
        _initialise(self, self.verdict)

    def forward(self, objects: Tensor, scenes: Tensor) -> Tensor:
        """(..., 2) logits of no match and a match, from the towers' outputs."""
        return self.verdict(functional.relu(objects + scenes))


class OrientationNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.tower = tower(shape)
        self.narrow = nn.Sequential(
            *(nn.Linear(shape.hidden, shape.joined), nn.ReLU(True)),
            *(nn.Linear(shape.joined, shape.joined // 4), nn.ReLU(True)),
        )
        self.angle = nn.Linear(shape.joined // 4, 1)
        _initialise(self, self.angle)

    def forward(self, objects: Tensor) -> Tensor:
        """(N,) radians, not yet wrapped."""
        return self.angle(self.narrow(self.tower(objects)))[:, 0]  # Eq. 10


def orientation_loss(estimate: Tensor, truth: Tensor) -> Tensor:
    apart = (estimate - truth + torch.pi) % (2 * torch.pi) - torch.pi  # Eq. 9
    return apart.square().mean()  # Eq. 8


def as_input(
    pictures: Array, shape: Shape, network: nn.Module, corner: tuple[int, int] | None = None
) -> Tensor:
    """(N, H, W, 3) uint8 at a network's size: whole, or enlarged and cropped from `corner`."""
    device = next(network.parameters()).device
    pixels = torch.from_numpy(np.ascontiguousarray(pictures)).to(device).permute(0, 3, 1, 2).float()
    size = shape.resized if corner else shape.side
    if pixels.shape[-1] != size:
        pixels = functional.interpolate(pixels, (size, size), mode="bilinear")
    x, y = corner or (0, 0)
    return (pixels[..., y : y + shape.side, x : x + shape.side] - 115).div_(GREY_LEVELS)


def _initialise(network: nn.Module, last: nn.Linear) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.normal_(last.weight, std=0.01)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
