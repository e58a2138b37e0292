"""Which way an object faces, from its own pixels and its surroundings."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.training import train
from onward.core.geometry import centres, sizes, unit_vectors
from onward.core.progress import progress
from onward.core.types import Array, Image
from onward.features.edges import line_harmonics, strength_along
from onward.features.resnet import resnet_stages
from onward.features.scene import resized, standardised
from onward.paths.compass import FINE, FINE_ANGLES, fine_bin, softmax
from onward.paths.samples import Sighting

PATCH_SIDE, PATCH_DIAGONAL = 160, 40  # the patch about an object, and its box's diagonal there
AROUND_SIDE, AROUND_DIAGONAL = 112, 13
LINE_CELL = 4
AXIS_CUES = 5
# Each judge is a linear model of backbone features. Two look along the object's axis, and say
# which end is the front: "body" at the object and "road" at what lies to its left and right.
# "pose" sees the object upright, which suits a slanted view.
JUDGES = {"body": 192 * 6, "road": 128 * 8, "pose": 384 * 6}
RIDGES = {"body": 0.3, "road": 30.0, "pose": 1.0}
FOLDS = 4


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The pixels about one object, at fixed scales, and (FINE, AXIS_CUES) hints at its axis."""

    near: Image
    around: Image
    size_wh: Array
    axis_cues: Tensor

    @classmethod
    def of(cls, image: Image, xyxy: Array) -> "Glimpse":
        diagonal = np.hypot(*sizes(xyxy))
        near = _patch(image, centres(xyxy), PATCH_DIAGONAL / diagonal, PATCH_SIDE)
        around = _patch(image, centres(xyxy), AROUND_DIAGONAL / diagonal, AROUND_SIDE)
        size_wh = sizes(xyxy) * PATCH_DIAGONAL / diagonal
        harmonics = line_harmonics(standardised(near), 0.9, LINE_CELL)
        offsets = (np.arange(len(harmonics)) + 0.5) * LINE_CELL - PATCH_SIDE / 2
        widths = np.array([0.3 * size_wh + 1, (15, 15), (30, 30), (60, 60)])
        across, down = np.exp(-0.5 * (offsets / widths.T[..., None]) ** 2)
        pooled = np.einsum("wy,wx,yxk->wk", down, across, harmonics, optimize=True)
        lines = strength_along(pooled / (pooled[:, :1].real + 1e-6), FINE_ANGLES)
        elongation = np.log(size_wh[0] / size_wh[1]).clip(-1, 1) * np.cos(2 * FINE_ANGLES)
        cues = np.c_[np.log(lines.T + 0.2), elongation]
        return cls(near, around, size_wh, torch.tensor(cues, dtype=torch.float32))

    def features(self, axis: float) -> dict[str, Tensor]:
        """Each judge's input. Those of "body" and "road" change sign if the axis is reversed."""
        body = _turned(self.near, axis, 64 / PATCH_DIAGONAL, (80, 32))
        road = _turned(self.around, axis, 1, (48, 96))
        upright = _turned(self.near, 0, 72 / PATCH_DIAGONAL, (48, 80))
        ends = _described(np.stack([body, body[::-1, ::-1]]), slice(0, 2), (3, 6))[:, :, 1]
        sides = _described(np.stack([road, road[::-1, ::-1]]), slice(1, 2), (8, 1))
        pose = _described(upright[np.newaxis], slice(1, 3), (3, 2))
        parts = {"body": ends[0] - ends[1], "road": sides[0] - sides[1], "pose": pose}
        return {name: part.flatten() for name, part in parts.items()}


class HeadingModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.axis = nn.Sequential(nn.Linear(AXIS_CUES, 16), nn.GELU(), nn.Linear(16, 1))
        # Each maps its features to the heading as a vector: along the axis, or in the image.
        self.judges = nn.ModuleDict(
            {name: nn.Linear(width, 2 if name == "pose" else 1) for name, width in JUDGES.items()}
        )
        self.trust = nn.Parameter(torch.zeros(1 + len(JUDGES)))

    def axis_of(self, glimpse: Glimpse) -> tuple[Tensor, float]:
        """(FINE,) logits, the same for opposite directions, and the likeliest in radians."""
        logits = self.axis(glimpse.axis_cues)[:, 0].detach()
        return logits, float(FINE_ANGLES[int(logits[: FINE // 2].argmax())])

    @torch.no_grad()
    def probabilities(self, image: Image, xyxy: Array) -> Array:
        """(FINE,) the chance of each heading. Even, if nothing was learned or can be seen."""
        if not self.trust.any() or not sizes(xyxy).all():
            return np.full(FINE, 1 / FINE)
        glimpse = Glimpse.of(image, xyxy)
        logits, axis = self.axis_of(glimpse)
        verdicts = [self.judges[name](x[None]) for name, x in glimpse.features(axis).items()]
        votes = _votes(logits[None], torch.tensor([axis]), verdicts)
        return softmax((votes[0] @ self.trust).double().numpy())


def fit_heading_model(model: HeadingModel, sightings: Iterable[Sighting], steps: int) -> int:
    """Fit, and give the number of sightings that there were to learn from."""
    seen = [(Glimpse.of(s.image, s.xyxy), s.heading, s.camera, s.track) for s in sightings]
    if len({track for *_, track in seen}) < FOLDS:
        return 0
    glimpses, headings, cameras, tracks = zip(*seen, strict=True)
    bins = torch.from_numpy(fine_bin(np.array(headings)))
    cues = torch.stack([glimpse.axis_cues for glimpse in glimpses])

    def axis_loss() -> Tensor:
        rows = torch.randint(len(bins), (64,))
        return functional.cross_entropy(model.axis(cues[rows])[..., 0], bins[rows])

    train(model.axis, axis_loss, steps, "Learning objects' axes", 2e-2)
    logits, axes = zip(*map(model.axis_of, glimpses), strict=True)
    features = [
        g.features(axis)
        for g, axis in zip(progress(glimpses, "Describing objects"), axes, strict=True)
    ]
    # Trust is earned on cameras, or failing that tracks, that a judge wasn't fitted on.
    groups = cameras if len(set(cameras)) >= FOLDS else tracks
    folds = torch.from_numpy(np.unique(groups, return_inverse=True)[1] % FOLDS)
    forwards = np.cos(np.subtract(headings, axes))[:, None]
    verdicts = []
    for name, judge in model.judges.items():
        x = torch.stack([described[name] for described in features])
        y = torch.tensor(unit_vectors(np.array(headings)) if name == "pose" else forwards).float()
        held_out = torch.zeros_like(y)
        for fold in range(FOLDS):
            _fit_judge(judge, x[folds != fold], y[folds != fold], RIDGES[name], name == "pose")
            held_out[folds == fold] = judge(x[folds == fold]).detach()
        _fit_judge(judge, x, y, RIDGES[name], name == "pose")
        verdicts.append(held_out)
    votes = _votes(torch.stack(logits), torch.tensor(axes), verdicts)
    trust = nn.ParameterList([model.trust])
    train(
        trust,
        lambda: functional.cross_entropy(votes @ model.trust, bins),
        150,
        "Weighing the cues",
        0.2,
        0,
    )
    return len(seen)


def _votes(axis_logits: Tensor, axes: Tensor, verdicts: list[Tensor]) -> Tensor:
    """(N, FINE, 1 + judges): what the axis and each judge say for each heading."""
    angles = torch.tensor(FINE_ANGLES, dtype=torch.float32)
    forwards = torch.cos(angles - axes[:, None].float())
    body, road, pose = verdicts
    in_image = pose @ torch.stack([angles.cos(), angles.sin()])
    return torch.stack([axis_logits, body * forwards, road * forwards, in_image], dim=2)


@torch.no_grad()
def _fit_judge(judge: nn.Module, x: Tensor, y: Tensor, ridge: float, centred: bool) -> None:
    """Ridge regression with no offset, which would only learn the training scenes' traffic."""
    mean = x.mean(0) * centred
    scale = 1 / ((x - mean).square().mean(0).sqrt() + 0.02) / x.shape[1] ** 0.5
    scaled = (x - mean) * scale
    weights = scale[:, None] * (
        scaled.T @ torch.linalg.solve(scaled @ scaled.T + ridge * torch.eye(len(x)), y)
    )
    judge.load_state_dict({"weight": weights.T, "bias": -mean @ weights})


def _described(images: Array, stages: slice, cells: tuple[int, int]) -> Tensor:
    maps = resnet_stages(images, stages.stop)[stages]
    return torch.cat([functional.adaptive_avg_pool2d(m, cells) for m in maps], dim=1).sqrt_()


def _patch(image: Image, xy: Array, scale: float, side: int) -> Image:
    """A square about `xy`, enlarged by `scale`, with the image's edge repeated where it runs out."""
    limit = np.array(image.shape[1::-1])
    low = np.clip(xy - side / scale / 2 - 2, 0, limit - 1).astype(int)
    high = np.clip(xy + side / scale / 2 + 2, low + 1, limit).astype(int)
    part = resized(
        image[low[1] : high[1], low[0] : high[0]],
        np.ceil((high - low) * scale).astype(int).tolist(),
    )
    offset = side / 2 - (xy - low) * part.shape[1::-1] / (high - low)
    shifted = cv2.warpAffine(
        part, np.c_[np.eye(2), offset.round()], (side, side), borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(shifted, np.uint8)


def _turned(patch: Image, radians: float, scale: float, size_wh: tuple[int, int]) -> Image:
    """The middle of a patch, turned so that `radians` points right."""
    middle = (len(patch) - 1) / 2
    warp = cv2.getRotationMatrix2D((middle, middle), np.degrees(radians), scale)
    warp[:, 2] += (np.array(size_wh) - 1) / 2 - middle
    return standardised(
        np.asarray(cv2.warpAffine(patch, warp, size_wh, flags=cv2.INTER_CUBIC), np.uint8)
    )
