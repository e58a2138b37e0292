"""Choosing what the paper leaves open, from the training footage alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from onward.core.progress import progress
from onward.core.site import Site
from onward.core.types import Array, Image
from onward.metrics.paths import path_error
from onward.paths.memory import SiteMemory
from onward.paths.method import FitOptions
from onward.paths.published.examples import examples, site_unit
from onward.paths.published.learning import Lessons, fit_matching, object_picture
from onward.paths.published.planning import Planner
from onward.paths.published.presets import SMALL, Shape
from onward.paths.published.rewards import Rewarder
from onward.paths.query import Query

# Lengths are in units, the size of the site's typical object.
PATCH_UNITS = (1.5, 2.5, 4.0)
CELL_UNITS = (0.25, 0.5, 1.0)
ALPHAS = (5.0, 10.0, 20.0, 40.0, 80.0)
STRIDE_UNITS = 0.5
TRIAL_EFFORT = 0.2
HELD_OUT_EVERY = 3
MOST_CAMERAS, MOST_QUESTIONS = 8, 64


@dataclass(frozen=True, eq=False)
class Question:
    """A training track's earliest sighting: the box's own `pixels`, and the true `future`."""

    camera: str
    pixels: Array
    query: Query
    future: Array
    held_out: bool


@dataclass(frozen=True, eq=False)
class Trial:
    """Questions, with one frame of each camera to stand for the others."""

    frames: Mapping[str, Image]
    questions: Sequence[Question]
    unit: float

    def best_planner(self, rewarder: Rewarder) -> tuple[float, Planner]:
        """The least mean top-1 error of any α and grid, given true headings, and its planner."""
        planners = [Planner(a, cell * self.unit) for a, cell in product(ALPHAS, CELL_UNITS)]
        errors = np.zeros(len(planners))
        for camera, image in progress(self.frames.items(), "Trying α and the grid"):
            asked = [question for question in self.questions if question.camera == camera]
            if not asked:
                continue
            scenery = rewarder.scenery(image)
            grids = [planner.grid((image.shape[1], image.shape[0])) for planner in planners]
            for question in asked:
                reward, query = rewarder.reward(scenery, question.pixels), question.query
                for number, (planner, grid) in enumerate(zip(planners, grids, strict=True)):
                    [path], _ = planner.plan(reward, grid, query, query.heading, 1)
                    errors[number] += path_error(path, question.future) / len(self.questions)
        return float(errors.min()), planners[int(errors.argmin())]


def choose_patch(
    site: Site,
    memory: SiteMemory,
    shape: Shape,
    options: FitOptions,
    rng: np.random.Generator,
) -> tuple[float, Trial]:
    """The patch, in pixels, with which a briefly trained small network best predicts tracks that
    it hasn't seen; and a trial on all tracks for a network of `shape`.
    """
    unit = site_unit(memory)
    candidates = [Lessons(SMALL, patch * unit, unit) for patch in PATCH_UNITS]
    frames: dict[str, Image] = {}
    earliest: dict[int, Question] = {}
    numbers: dict[int, int] = {}
    for example in examples(site, memory, options.scaled(SMALL.sightings // 2, least=40), rng):
        seen = example.seen
        held_out = numbers.setdefault(seen.track, len(numbers)) % HELD_OUT_EVERY == 1
        for lessons in [] if held_out else candidates:
            lessons.add(example, rng)
        if seen.track not in earliest and (len(frames) < MOST_CAMERAS or seen.camera in frames):
            frames.setdefault(seen.camera, seen.image)
            pixels = object_picture(seen.image, seen.xyxy, shape)
            query = Query(seen.xyxy, heading=seen.heading)
            earliest[seen.track] = Question(seen.camera, pixels, query, example.future, held_out)
    longest = sorted(earliest.values(), key=lambda question: -len(question.future))
    unseen = [question for question in longest if question.held_out] or longest
    held = Trial(frames, unseen[:MOST_QUESTIONS], unit)
    brief, errors = replace(options, effort=options.effort * TRIAL_EFFORT), []
    for lessons in candidates:
        network = fit_matching(lessons, brief, rng)
        rewarder = Rewarder(network, SMALL.shape, lessons.patch_px, STRIDE_UNITS * unit)
        errors.append(held.best_planner(rewarder)[0])
    patch_px = candidates[int(np.argmin(errors))].patch_px
    return patch_px, Trial(frames, longest[:MOST_QUESTIONS], unit)
