"""From a frame's pixels to where each class of object travels, and in which directions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.training import train
from onward.core.types import Array, Image
from onward.features.scene import CHANNELS, STRIDE, SceneFeatures, encode_scene
from onward.paths.compass import REFINE, fine_bin
from onward.paths.cues import CUES, direction_cues
from onward.paths.ground import GroundEvidence, GroundExample, ground_scores, ground_weights
from onward.paths.samples import TurnedView

UNIT_PX = 2 * STRIDE  # a typical object's size as the networks see it
VIEW_SIDE = 448
HIDDEN = 32
FOLDS = 4
CELLS_PER_VIEW = 192  # on routes, and as many again anywhere


class SceneModel(nn.Module):
    """Class 0 stands for every object; the others are the site's labels."""

    ground: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("ground", torch.zeros(classes, CHANNELS))
        self.first = nn.Linear(CUES, HIDDEN)
        self.class_bias = nn.Parameter(torch.zeros(classes, HIDDEN))
        self.rest = nn.Sequential(
            nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2)
        )
        self.own_ground = nn.Parameter(torch.zeros(()))

    def forward(
        self, cues: Tensor, own_ground: Tensor, kind: Tensor | int
    ) -> tuple[Tensor, Tensor]:
        """Log-odds (...) that a cell is travelled, and logits (..., COARSE) of each direction."""
        outputs = self.rest(self.first(cues).add_(self.class_bias[kind].unsqueeze(-2)))
        return outputs[..., 0].mean(-1) + self.own_ground * own_ground, outputs[..., 1]

    def widened(self, classes: int) -> "SceneModel":
        """A copy with more classes, each new one starting as class 0."""
        rows = [kind if kind < len(self.ground) else 0 for kind in range(classes)]
        weights = {"ground": self.ground[rows], "class_bias": self.class_bias[rows]}
        copy = SceneModel(classes)
        copy.load_state_dict(self.state_dict() | weights)
        return copy

    def look(self, features: SceneFeatures) -> "SceneCues":
        ground = ground_scores(self.ground, features.map)
        return SceneCues(ground, direction_cues(features.pixels, ground[0]).permute(2, 3, 1, 0))

    @torch.no_grad()
    def traffic(self, seen: "SceneCues", kind: int) -> Array:
        """(rows, columns, COARSE): the expected density of traffic, with a mean of one."""
        place, directions = self(seen.cues, seen.ground[kind] - seen.ground[0], kind)
        density = (place - place.max()).exp()[..., None] * directions.softmax(-1)
        return (density / density.mean()).numpy()


@dataclass(frozen=True, eq=False)
class SceneCues:
    """(classes, rows, columns) ground scores, and (rows, columns, COARSE, CUES) cues."""

    ground: Tensor
    cues: Tensor


@dataclass(frozen=True, eq=False)
class EncodedView:
    """A training view's features, with the cell, heading and class of each route point."""

    features: Tensor
    pixels: Image
    inside: Tensor
    cells: Tensor
    headings: Array
    kinds: Tensor
    camera: str

    @classmethod
    def of(cls, view: TurnedView, labels: Sequence[str]) -> "EncodedView":
        features = encode_scene(view.pixels, 1.0)
        inside = torch.from_numpy(view.inside[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE].copy())
        column, row = torch.from_numpy(view.points // STRIDE).long().T
        kinds = torch.tensor([labels.index(name) if name in labels else 0 for name in view.labels])
        cells = row * inside.shape[1] + column
        return cls(
            features.map.half(),
            features.pixels,
            inside.flatten(),
            cells,
            view.headings,
            kinds,
            view.camera,
        )

    def ground_example(self, classes: int) -> GroundExample:
        traffic = torch.zeros(classes, len(self.inside))
        traffic.index_put_((self.kinds, self.cells), torch.ones(()), accumulate=True)
        traffic[0] = traffic.sum(0)
        return GroundExample(self.features.flatten(1).T[self.inside], traffic[:, self.inside])


def fit_scene_model(
    model: SceneModel, encoded: Iterable[EncodedView], steps: int, rng: np.random.Generator
) -> None:
    views, classes = list(encoded), len(model.ground)
    cameras = list(dict.fromkeys(view.camera for view in views))
    folds = [
        [view for view in views if view.camera in cameras[fold::FOLDS]]
        for fold in range(min(FOLDS, len(cameras)))
    ]
    evidence = [GroundEvidence.of([view.ground_example(classes) for view in f]) for f in folds]
    model.ground.copy_(ground_weights(evidence))
    # The network must learn how far to trust the ground in a scene that it wasn't fitted on.
    examples = []
    for fold, held_out in enumerate(folds):
        weights = ground_weights(evidence[:fold] + evidence[fold + 1 :] or evidence)
        examples += [_examples(view, weights, rng) for view in held_out]
    cues, own_ground, kinds, bins = (torch.cat(column) for column in zip(*examples, strict=True))
    refine = torch.from_numpy(REFINE)

    def batch_loss() -> Tensor:
        rows = torch.randint(len(bins), (128,))
        kind = kinds[rows] * (torch.rand(len(rows), 1) > 0.3)
        place, directions = model(cues[rows].float(), own_ground[rows] * (kind > 0), kind)
        travelled = torch.tensor([1.0, 0.0]).expand_as(place)
        place_loss = functional.binary_cross_entropy_with_logits(place, travelled)
        return 2 * place_loss + functional.cross_entropy(directions[:, 0] @ refine, bins[rows])

    train(model, batch_loss, steps, "Learning the scene's directions", 5e-3, weight_decay=0.3)


def _examples(view: EncodedView, weights: Tensor, rng: np.random.Generator) -> list[Tensor]:
    """Pairs of a cell on a route and a cell anywhere, with the route's class and heading."""
    ground = ground_scores(weights, view.features)
    cues = direction_cues(view.pixels, ground[0]).flatten(2)
    rarity = 1 / np.sqrt(np.bincount(view.cells)[view.cells])
    rows = rng.choice(len(view.cells), CELLS_PER_VIEW, p=rarity / rarity.sum())
    anywhere = rng.choice(np.flatnonzero(view.inside | ~view.inside.any()), CELLS_PER_VIEW)
    cells = torch.stack([view.cells[rows], torch.from_numpy(anywhere)], dim=1)
    kinds = view.kinds[rows, None]
    own_ground = (ground - ground[0]).flatten(1)[kinds, cells]
    bins = torch.from_numpy(fine_bin(view.headings[rows]))
    return [cues[:, :, cells].permute(2, 3, 1, 0).half(), own_ground, kinds, bins]
