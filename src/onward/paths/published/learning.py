"""Training Huang et al.'s two networks."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onward.compute.devices import device
from onward.compute.training import train
from onward.core.geometry import centres, direction, sizes, unit_vectors
from onward.core.types import Array, Image
from onward.paths.method import FitOptions
from onward.paths.published.examples import Example, cut, places_off
from onward.paths.published.networks import (
    MatchingNetwork,
    OrientationNetwork,
    as_input,
    orientation_loss,
)
from onward.paths.published.presets import Preset, Schedule, Shape

PLACES = 3  # matching places for each sighting, and as many that don't match
CLEAR_UNITS = 0.75  # a place that doesn't match is this far from every route of the class
MOST_OBJECT_PX = 128


def object_picture(image: Image, xyxy: Array, shape: Shape) -> Array:
    """(1, side, side, 3): the box's pixels, stretched to a square."""
    size_wh = np.minimum(sizes(xyxy), image.shape[1::-1])
    return cut(image, centres(xyxy)[None], size_wh, min(shape.side, MOST_OBJECT_PX))


def scene_pictures(image: Image, xy: Array, patch_px: float, shape: Shape) -> Array:
    """(N, side, side, 3) patches, left small if a network's input would only enlarge them."""
    return cut(image, xy, patch_px, min(shape.resized, max(round(patch_px), 76)))


@dataclass(frozen=True)
class Lessons:
    """Pictures to learn from. Of each object's `scenes`, the last PLACES match it."""

    preset: Preset
    patch_px: float
    unit: float
    objects: list[Array] = field(default_factory=list)
    headings: list[float] = field(default_factory=list)
    scenes: list[Array] = field(default_factory=list)

    def add(self, example: Example, rng: np.random.Generator) -> None:
        seen, shape = example.seen, self.preset.shape
        wrong = places_off(example, CLEAR_UNITS * self.unit, PLACES, rng)
        places = np.vstack([wrong, rng.choice(example.future, PLACES)])
        self.objects.append(object_picture(seen.image, seen.xyxy, shape)[0])
        self.headings.append(seen.heading)
        self.scenes.append(scene_pictures(seen.image, places, self.patch_px, shape))


def fit_matching(
    lessons: Lessons, options: FitOptions, rng: np.random.Generator
) -> MatchingNetwork:
    preset, shape = lessons.preset, lessons.preset.shape
    network = MatchingNetwork(shape).to(device())

    def corner() -> tuple[int, int]:
        x, y = rng.integers(shape.resized - shape.side + 1, size=2)
        return x, y

    def batch_loss() -> Tensor:
        rows = rng.integers(len(lessons.objects), size=preset.matching.batch // preset.shared)
        places = rng.integers(2 * PLACES, size=(len(rows), preset.shared))
        pairs = (
            np.stack([lessons.objects[row] for row in rows]),
            np.concatenate([lessons.scenes[r][p] for r, p in zip(rows, places, strict=True)]),
        )
        objects, scenes = (
            _relit(as_input(_turned(pictures, int(rng.integers(8))), shape, network, corner()))
            for pictures in pairs
        )
        shared = network.object(objects).repeat_interleave(preset.shared, dim=0)
        matches = torch.from_numpy(places.ravel() // PLACES).to(device())
        return functional.cross_entropy(network(shared, network.scene(scenes)), matches)

    _train(network, batch_loss, preset.matching, options, "Learning which places suit an object")
    return network


def fit_orientation(
    lessons: Lessons, options: FitOptions, rng: np.random.Generator
) -> OrientationNetwork:
    schedule, shape = lessons.preset.orientation, lessons.preset.shape
    network = OrientationNetwork(shape).to(device())
    objects, along = np.stack(lessons.objects), unit_vectors(np.array(lessons.headings))

    def batch_loss() -> Tensor:
        groups = list(enumerate(rng.integers(len(objects), size=(8, schedule.batch // 8))))
        pictures = np.concatenate([_turned(objects[rows], way) for way, rows in groups])
        truth = np.concatenate([_turned_headings(along[rows], way) for way, rows in groups])
        estimate = network(_relit(as_input(pictures, shape, network)))
        return orientation_loss(estimate, torch.tensor(truth, dtype=torch.float32, device=device()))

    _train(network, batch_loss, schedule, options, "Learning which way objects face")
    return network


def _train(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    schedule: Schedule,
    options: FitOptions,
    description: str,
) -> None:
    rate = schedule.learning_rate
    solver = None
    if schedule.sgd:
        solver = torch.optim.SGD(network.parameters(), rate, momentum=0.9, weight_decay=5e-4)
    train(network, batch_loss, options.scaled(schedule.steps), description, rate, solver=solver)


def _turned(pictures: Array, way: int) -> Array:
    """(N, H, W, 3) in one of the 8 ways to lay a square: its bits mirror x, mirror y and swap."""
    mirrored = pictures[:, :: -1 if way & 2 else 1, :: -1 if way & 1 else 1]
    return mirrored.swapaxes(1, 2) if way & 4 else mirrored


def _turned_headings(along: Array, way: int) -> Array:
    mirrored = along * (-1 if way & 1 else 1, -1 if way & 2 else 1)
    return direction(mirrored[:, ::-1] if way & 4 else mirrored)


def _relit(pixels: Tensor) -> Tensor:
    """Vary each picture's contrast, brightness and tint, as other scenes would."""
    gain, offset = torch.randn(2, len(pixels), 1, 1, 1, device=pixels.device)
    tint = torch.randn(len(pixels), 3, 1, 1, device=pixels.device)
    return pixels.mul_((0.2 * gain).exp()).add_(0.25 * offset + 0.05 * tint)
