"""The heading network: which way an object faces, from its own pixels and its surroundings.

A small network finds the object's axis from the lines in and around it. Three linear judges of
backbone features then vote on the direction, each trusted as far as it proved right on footage
that it was not fitted on. So one model suits views from above and at a slant.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.training import placed, train
from onward.core.geometry import sizes, unit_vectors
from onward.core.progress import progress
from onward.core.types import Array, Image
from onward.paths.compass import EVEN, FINE, FINE_ANGLES, fine_bin, softmax
from onward.paths.glimpse import AXIS_CUES, BODY_FEATURES, POSE_FEATURES, ROAD_FEATURES, Glimpse
from onward.paths.samples import Sighting

BODY_RIDGE, ROAD_RIDGE, POSE_RIDGE = 0.5, 30.0, 1.0
FOLDS = 4
STEPS = 200
LEAST_SWAY = 0.15  # a judge that moves the log-odds by less is dropped, which saves its time
WAVES = torch.tensor(unit_vectors(FINE_ANGLES).T, dtype=torch.float32)


class HeadingModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.axis = nn.Sequential(nn.Linear(AXIS_CUES, 16), nn.GELU())
        self.axis_logit = nn.Linear(16, 1, bias=False)
        self.body = nn.Linear(BODY_FEATURES, 1)
        self.road = nn.Linear(ROAD_FEATURES, 1)
        self.pose = nn.Linear(POSE_FEATURES, 2)
        for layer in (self.axis_logit, self.body, self.road, self.pose):
            for weights in layer.parameters():
                nn.init.zeros_(weights)

    @property
    def fitted(self) -> bool:
        return bool(self.axis_logit.weight.any())

    def axis_logits(self, cues: Tensor) -> Tensor:
        """(..., FINE), the same for opposite directions."""
        return self.axis_logit(self.axis(cues))[..., 0]

    @torch.no_grad()
    def probabilities(self, image: Image, xyxy: Array) -> Array:
        """(FINE,) the chance of each heading. Even, if nothing was learned or can be seen."""
        if not self.fitted or sizes(xyxy).min() < 1:
            return EVEN
        glimpse = Glimpse.of(image, xyxy)
        logits = self.axis_logits(glimpse.axis_cues)
        axis = _likeliest_axis(logits)
        along = torch.tensor(unit_vectors(axis), dtype=torch.float32) @ WAVES
        for judge, describe in ((self.body, glimpse.body), (self.road, glimpse.road)):
            if judge.weight.any():
                logits += judge(describe(float(axis))) * along
        if self.pose.weight.any():
            logits += self.pose(glimpse.pose()) @ WAVES
        return softmax(logits.double().numpy())


def fit_heading_model(model: HeadingModel, sightings: Iterable[Sighting]) -> None:
    """Leaves the model as it is if fewer than FOLDS tracks were seen."""
    seen = [(Glimpse.of(s.image, s.xyxy), s.heading, s.camera, s.track) for s in sightings]
    if len({track for *_, track in seen}) < FOLDS:
        return
    glimpses, radians, cameras, tracks = zip(*seen, strict=True)
    headings = np.array(radians)
    bins = torch.from_numpy(fine_bin(headings))
    cues = torch.stack([glimpse.axis_cues for glimpse in glimpses])

    def axis_loss() -> Tensor:
        rows = torch.randint(len(bins), (64,))
        seen, truth = placed(cues[rows], bins[rows])
        return functional.cross_entropy(model.axis_logits(seen), truth)

    train(nn.ModuleList([model.axis, model.axis_logit]), axis_loss, STEPS, "Learning axes", 2e-2)
    logits = model.axis_logits(cues).detach()
    axes = _likeliest_axis(logits)
    described = [
        (glimpse.body(axis), glimpse.road(axis), glimpse.pose(), glimpse.pose(mirrored=True))
        for glimpse, axis in zip(progress(glimpses, "Describing objects"), axes, strict=True)
    ]
    body, road, pose, mirrored = (torch.stack(column) for column in zip(*described, strict=True))
    groups = cameras if len(set(cameras)) >= FOLDS else tracks
    folds = np.unique(groups, return_inverse=True)[1] % FOLDS
    forwards, vectors = np.cos(headings - axes)[:, None], unit_vectors(headings)
    along = torch.tensor(unit_vectors(axes), dtype=torch.float32) @ WAVES
    # Mirrored copies stop the pose judge from learning who walks which way.
    poses = torch.cat([pose, mirrored]), np.r_[vectors, vectors * (-1, 1)], np.r_[folds, folds]
    votes = [
        logits,
        _fit_judge(model.body, body, forwards, folds, BODY_RIDGE) * along,
        _fit_judge(model.road, road, forwards, folds, ROAD_RIDGE) * along,
        _fit_judge(model.pose, *poses, POSE_RIDGE, centred=True)[: len(bins)] @ WAVES,
    ]
    _weigh([model.axis_logit, model.body, model.road, model.pose], torch.stack(votes, 2), bins)


def _likeliest_axis(logits: Tensor) -> Array:
    return FINE_ANGLES[logits[..., : FINE // 2].argmax(-1).numpy()]


@torch.no_grad()
def _fit_judge(
    judge: nn.Linear, x: Tensor, y: Array, folds: Array, ridge: float, centred: bool = False
) -> Tensor:
    """Ridge regression. Gives each row's answer from a fit that left out its fold.

    There is no intercept: it would only learn which way the training scenes' traffic runs.
    """
    mean = x.mean(0) * centred
    scale = 1 / ((x - mean).square().mean(0).sqrt() + 0.02) / x.shape[1] ** 0.5
    scaled, targets = (x - mean) * scale, torch.tensor(y, dtype=torch.float32)
    gram = scaled @ scaled.T + ridge * torch.eye(len(x))

    def weights(rows: Array) -> Tensor:
        factor = torch.linalg.cholesky(gram[rows][:, rows])
        return scaled[rows].T @ torch.cholesky_solve(targets[rows], factor)

    held_out = torch.zeros_like(targets)
    for fold in range(FOLDS):
        held_out[folds == fold] = scaled[folds == fold] @ weights(folds != fold)
    judge.weight.copy_(weights(folds >= 0).T * scale)
    judge.bias.copy_(-judge.weight @ mean)
    return held_out


def _weigh(layers: Sequence[nn.Linear], votes: Tensor, bins: Tensor) -> None:
    """Scale each layer by the trust that its (N, FINE, layers) held-out votes have earned."""
    logs = nn.ParameterList([torch.zeros(len(layers))])
    cast, truth = placed(votes, bins)

    def loss() -> Tensor:
        return functional.cross_entropy(cast @ logs[0].exp(), truth)

    train(logs, loss, STEPS // 2, "Weighing the cues", 0.2, 0)
    trust = logs[0].detach().exp()
    trust[1:] *= (trust * votes.std(1).mean(0) >= LEAST_SWAY)[1:]
    for layer, share in zip(layers, trust, strict=True):
        for weights in layer.parameters():
            weights.data *= share
