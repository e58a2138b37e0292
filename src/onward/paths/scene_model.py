"""From a frame's pixels to where each class of object travels, and in which directions."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.cache import digest, remembered
from onward.compute.training import placed, train
from onward.core.types import Array, Image
from onward.features.backbone import arithmetic
from onward.features.scene import RECIPE, STRIDE, SceneFeatures, encode_scene, standardised
from onward.paths.compass import REFINE, fine_bin
from onward.paths.cues import CUES, direction_cues
from onward.paths.ground import GroundModel, centred, sometimes_any, travelled_loss
from onward.paths.samples import TurnedView

UNIT_PX = 2 * STRIDE  # a typical object's size as the networks see it
VIEW_SIDE = 448
HIDDEN = 32
FOLDS = 4
PAIRS_PER_VIEW = 256
CELLS_AT_ONCE = 256


class SceneModel(nn.Module):
    """Class 0 stands for every object; the others are the site's labels."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.ground = GroundModel(classes)
        self.first = nn.Linear(CUES, HIDDEN)
        self.class_bias = nn.Parameter(torch.zeros(classes, HIDDEN))
        self.rest = nn.Sequential(
            nn.ReLU(True), nn.Linear(HIDDEN, HIDDEN), nn.ReLU(True), nn.Linear(HIDDEN, 2)
        )
        self.own_ground = nn.Parameter(torch.zeros(()))

    def forward(self, cues: Tensor, own_ground: Tensor, kind: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds (...) that a cell is travelled, and logits (..., COARSE) of each direction."""
        # Plain indexing sums its gradient in an order that differs from run to run.
        bias = functional.embedding(kind, self.class_bias)
        outputs = self.rest(self.first(cues).add_(bias.unsqueeze(-2)))
        return outputs[..., 0].mean(-1) + self.own_ground * own_ground, outputs[..., 1]

    def widened(self, classes: int) -> "SceneModel":
        """A copy with more classes, each new one starting as class 0."""
        rows = [kind if kind < len(self.class_bias) else 0 for kind in range(classes)]
        weights = {
            "ground.per_class": self.ground.per_class[rows],
            "class_bias": self.class_bias[rows],
        }
        copy = SceneModel(classes)
        copy.load_state_dict(self.state_dict() | weights)
        return copy.eval()

    def look(self, features: SceneFeatures) -> "SceneCues":
        ground = self.ground.scores(features.map)
        return SceneCues(ground, direction_cues(features.pixels, ground[0]).permute(2, 3, 1, 0))

    @torch.no_grad()
    def traffic(self, seen: "SceneCues", kind: int) -> Array:
        """(rows, columns, COARSE): the expected density of traffic, with a mean of one."""
        own_ground = seen.ground[kind] - seen.ground[0]
        # A few rows at a time stay in the processor's cache.
        rows = max(1, CELLS_AT_ONCE // own_ground.shape[1])
        parts = zip(seen.cues.split(rows), own_ground.split(rows), strict=True)
        outputs = (self(cues.contiguous(), own, torch.tensor(kind)) for cues, own in parts)
        place, directions = map(torch.cat, zip(*outputs, strict=True))
        density = (place - place.max()).exp()[..., None] * directions.softmax(-1)
        return (density / density.mean()).numpy()


@dataclass(frozen=True, eq=False)
class SceneCues:
    """(classes, rows, columns) ground scores, and (rows, columns, COARSE, CUES) cues."""

    ground: Tensor
    cues: Tensor


@dataclass(frozen=True, eq=False)
class EncodedView:
    """A training view's features, and (N, 2) pairs of a cell on a route and a cell anywhere.

    Each pair has its route's (N, 1) class and (N,) fine bin of heading.
    """

    features: Tensor
    pixels: Image
    cells: Tensor
    kinds: Tensor
    bins: Tensor
    camera: str

    @classmethod
    def of(cls, view: TurnedView, labels: Sequence[str], rng: np.random.Generator) -> "EncodedView":
        key = digest(RECIPE, arithmetic(), view.pixels)
        # In the order of its memory, so that sums round alike whether or not it was cached.
        cells = remembered(
            key, lambda: encode_scene(view.pixels, 1.0).map.permute(1, 2, 0).half().numpy()
        )
        inside = view.inside[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
        column, row = (view.points // STRIDE).astype(int).T
        travelled = row * inside.shape[1] + column
        # One busy road must not drown the quiet ones.
        rarity = 1 / np.sqrt(np.bincount(travelled)[travelled])
        rows = rng.choice(len(travelled), PAIRS_PER_VIEW, p=rarity / rarity.sum())
        anywhere = rng.choice(np.union1d(np.flatnonzero(inside), travelled), PAIRS_PER_VIEW)
        return cls(
            torch.tensor(cells).permute(2, 0, 1),
            standardised(view.pixels),
            torch.from_numpy(np.c_[travelled[rows], anywhere]),
            torch.tensor([[labels.index(label)] for label in view.labels[rows]]),
            torch.from_numpy(fine_bin(view.headings[rows])),
            view.camera,
        )


def fit_scene_model(model: SceneModel, encoded: Iterable[EncodedView], steps: int) -> None:
    views = list(encoded)
    kinds, bins = torch.cat([v.kinds for v in views]), torch.cat([v.bins for v in views])
    pairs = torch.cat([centred(view.features)[view.cells].half() for view in views])
    folds = np.unique([view.camera for view in views], return_inverse=True)[1] % FOLDS
    # The network must learn how far to trust the ground in a scene that it wasn't fitted on.
    grounds = [deepcopy(model.ground) for _ in set(folds)] if folds.any() else [model.ground]
    for fold, ground in enumerate(grounds if folds.any() else []):
        others = np.repeat(folds != fold, PAIRS_PER_VIEW)
        ground.fit(pairs[others], kinds[others], steps // 2)
    model.ground.fit(pairs, kinds, steps // 2)
    examples = [_examples(view, grounds[fold]) for view, fold in zip(views, folds, strict=True)]
    cues, own_ground = (torch.cat(column) for column in zip(*examples, strict=True))
    [refine] = placed(torch.from_numpy(REFINE))

    def batch_loss() -> Tensor:
        rows = torch.randint(len(bins), (128,))
        seen, own, kind, truth = placed(
            cues[rows], own_ground[rows], sometimes_any(kinds[rows]), bins[rows]
        )
        place, directions = model(seen.float(), own * (kind > 0), kind)
        return travelled_loss(place) + functional.cross_entropy(directions[:, 0] @ refine, truth)

    train(model, batch_loss, steps, "Learning the scene's directions", 5e-3, weight_decay=0.3)


def _examples(view: EncodedView, ground: GroundModel) -> tuple[Tensor, Tensor]:
    """Each pair's (2, COARSE, CUES) cues, and how much more its class likes the two cells."""
    scores = ground.scores(view.features)
    cues = direction_cues(view.pixels, scores[0]).flatten(2)[:, :, view.cells]
    return cues.permute(2, 3, 1, 0).half(), (scores - scores[0]).flatten(1)[view.kinds, view.cells]
