"""Algorithm 1's first step: the reward map, by a sliding window."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from onward.core.progress import progress
from onward.core.types import Array, Image
from onward.paths.published.grid import Grid
from onward.paths.published.learning import scene_pictures
from onward.paths.published.networks import MatchingNetwork, as_input
from onward.paths.published.presets import Shape

MOST_WINDOWS = 40_000
CHUNK = 128


@dataclass(frozen=True, eq=False)
class Rewarder:
    """A fitted network, and the side and stride of its window in pixels."""

    network: MatchingNetwork
    shape: Shape
    patch_px: float
    stride_px: float

    def windows(self, size_wh: tuple[int, int]) -> Grid:
        return Grid.over(size_wh, self.stride_px, MOST_WINDOWS)

    @torch.no_grad()
    def scenery(self, image: Image) -> Tensor:
        """(rows, columns, fc8) the scene tower's output for every window, for any object."""
        grid = self.windows((image.shape[1], image.shape[0]))
        places, described = grid.centres(grid.cells).reshape(-1, 2), []
        for first in progress(range(0, len(places), CHUNK), "Sliding the window"):
            patches = scene_pictures(
                image, places[first : first + CHUNK], self.patch_px, self.shape
            )
            described.append(self.network.scene(self._middle(patches)))
        return torch.cat(described).reshape(grid.rows, grid.columns, -1)

    @torch.no_grad()
    def reward(self, scenery: Tensor, picture: Array) -> Array:
        """(rows, columns) the chance that each window matches the object in `picture`."""
        logits = self.network(self.network.object(self._middle(picture)), scenery)
        return np.asarray(logits.softmax(-1)[..., 1].cpu())  # Eqs. 5 and 6

    def _middle(self, pictures: Array) -> Tensor:
        margin = (self.shape.resized - self.shape.side) // 2
        return as_input(pictures, self.shape, self.network, (margin, margin))
