"""What the scene tells a forecast: where the picture ends, where the ground looks travelled,
and where it looks like the ground that the object is on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import Tensor

from onward.core.types import Array
from onward.features.resnet import STAGE_CHANNELS
from onward.features.scene import CHANNELS, STRIDE, SceneFeatures, encode_scene
from onward.forecast.motion import margin
from onward.io.frames import Frames

CELL_STEPS = 2.0
SIDE_RANGE = (256, 768)  # of the encoded picture's longer side
FINE_CHANNELS = sum(STAGE_CHANNELS[:2])
TEXTURES = 12
RIDGE = 3000.0
FULL_EVIDENCE_ROWS = 3000


def encode(frames: Frames, unit: float) -> SceneFeatures:
    """Scene features, in cells about two typical steps wide, of the first frame: the only one
    that is known whenever a track ends.
    """
    [(_, picture)] = frames.read([0])
    side = max(picture.shape[:2])
    resized = np.clip(side * STRIDE / (CELL_STEPS * unit), *SIDE_RANGE)
    return encode_scene(picture, resized / side)


@dataclass(frozen=True)
class GroundReader:
    """Reduces scene features to the few channels that a forecast looks at.

    Attributes:
        textures: (TEXTURES, CHANNELS) the main axes of the ground's look.
        travel: (CHANNELS,) regression weights from a cell's features to how travelled it is.
    """

    textures: Array
    travel: Array

    def read(self, scene: SceneFeatures) -> SceneFeatures:
        """A map of how travelled each cell looks, then of its texture as a unit vector."""
        weights = torch.tensor(np.vstack([self.travel, self.textures]))
        cells = weights @ _centred(scene)
        cells[1:] = torch.nn.functional.normalize(cells[1:], dim=0)
        return replace(scene, map=cells.reshape(-1, *scene.map.shape[1:]))


def fit_readers(
    scenes: Sequence[SceneFeatures], visits: Sequence[Sequence[Array]]
) -> list[GroundReader]:
    """A reader for each list in `visits`, which has each scene's (N,) complex moving positions."""
    evidence = [
        min(1.0, max(map(len, seen)) / FULL_EVIDENCE_ROWS) for seen in zip(*visits, strict=True)
    ]
    scatter = torch.zeros(CHANNELS, CHANNELS, dtype=torch.float64)
    moments = torch.zeros(CHANNELS, len(visits), dtype=torch.float64)
    weight = 1e-9
    for index, (scene, trust) in enumerate(zip(scenes, evidence, strict=True)):
        cells = _centred(scene)
        travelled = np.stack([_travelled(scene, each[index]) for each in visits], axis=1)
        scatter += trust * (cells @ cells.T)
        moments += trust * (cells @ torch.tensor(travelled, dtype=torch.float32))
        weight += trust * cells.shape[1]
    deviation = (scatter.diagonal() / weight).sqrt() + 1e-2
    scatter /= torch.outer(deviation, deviation)
    travel = torch.linalg.solve(scatter + RIDGE * torch.eye(CHANNELS), moments / deviation[:, None])
    textures = torch.zeros(TEXTURES, CHANNELS, dtype=torch.float64)
    _, axes = torch.linalg.eigh(scatter[:FINE_CHANNELS, :FINE_CHANNELS])
    textures[:, :FINE_CHANNELS] = axes[:, -TEXTURES:].T
    return [
        GroundReader((textures / deviation).float().numpy(), (2 * each / deviation).float().numpy())
        for each in travel.T
    ]


def look(ground: SceneFeatures, probes: Array, trail: Array, step: Array) -> Array:
    """(N, P, 3) at (N, P) complex probes: how far outside the picture, how travelled, and how
    like the ground under the (N, M) `trail`. `step` is each object's (N,) step in pixels.
    """
    inside = np.clip(margin(probes, ground.size_wh) / (2 * step[:, None]) + 0.5, 0, 1)
    points = np.hstack([probes, trail])
    sampled = ground.at(np.stack([points.real, points.imag], axis=-1)).numpy()
    ahead, behind = np.split(sampled, [probes.shape[1]], axis=1)
    alike = np.einsum("npc,nc->np", ahead[..., 1:], behind[..., 1:].mean(1, dtype=np.float64))
    return np.stack([1 - inside, inside * ahead[..., 0], 1.5 * inside * alike], axis=-1)


def _centred(scene: SceneFeatures) -> Tensor:
    """(CHANNELS, cells) features less their mean, which takes out much of the lighting."""
    cells = scene.map.flatten(1).float()
    return cells - cells.mean(1, keepdim=True)


def _travelled(scene: SceneFeatures, positions: Array) -> Array:
    width, height = scene.size_wh
    counts = np.histogram2d(
        positions.imag, positions.real, scene.map.shape[1:], [(0, height), (0, width)]
    )[0]
    density = gaussian_filter(counts, 0.7).ravel()
    return np.sqrt(density / (density.mean() + 1e-9)).clip(0, 2.5)
