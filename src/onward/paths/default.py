"""The default method: a scene model, a heading model and site memory, fitted and kept together."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import nn

from onward.compute.training import load_weights, seeded, weights_of
from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.site import Site
from onward.core.types import Image
from onward.io.model_file import Stored, nest, unnest
from onward.paths.heading import HeadingModel, fit_heading_model
from onward.paths.memory import SiteMemory
from onward.paths.method import Answerer, FitOptions
from onward.paths.outlook import Knowledge, Outlook
from onward.paths.routes import LEAST_TRAVEL_UNITS
from onward.paths.samples import sightings, turned_views
from onward.paths.scene_model import UNIT_PX, VIEW_SIDE, EncodedView, SceneModel, fit_scene_model
from onward.paths.walk import turn_counts

VIEWS_PER_CAMERA, MOST_VIEWS, SCENE_STEPS = 16, 96, 800
SIGHTINGS, MOST_SIGHTINGS = 1500, 4000
MOST_EARLIER_ROUTES = 300  # an earlier model counts for no more, so that a new site can move it


@dataclass(frozen=True)
class DefaultMethod:
    knowledge: Knowledge

    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        before = earlier.knowledge if earlier else None
        memory = SiteMemory.fit(site, before.memory if before else None)
        return cls(replace(_learn(site, options, before), memory=memory))

    def look(self, image: Image, camera: str) -> Answerer:
        return Outlook(self.knowledge, image, camera).answer

    def stored(self) -> Stored:
        known = self.knowledge
        memory = known.memory.stored()
        arrays = nest("scene", weights_of(known.scene)) | nest("heading", weights_of(known.heading))
        arrays |= nest("memory", memory.arrays) | {"turns": known.turns}
        return Stored(
            {"labels": known.labels, "routes": known.routes, "memory": memory.settings}, arrays
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        labels = stored.settings["labels"]
        scene, heading = SceneModel(len(labels)), HeadingModel()
        load_weights(scene, unnest("scene", stored.arrays))
        load_weights(heading, unnest("heading", stored.arrays))
        memory = SiteMemory.from_stored(
            Stored(stored.settings["memory"], unnest("memory", stored.arrays))
        )
        return cls(
            Knowledge(
                labels, scene, heading, stored.arrays["turns"], stored.settings["routes"], memory
            )
        )


def _learn(site: Site, options: FitOptions, before: Knowledge | None) -> Knowledge:
    memory = SiteMemory.fit(site)
    routes = [route for view in memory.views.values() for route in view.routes]
    if not routes:
        raise OnwardError(
            f"no track on {', '.join(site.names)} travels {LEAST_TRAVEL_UNITS} times an object's "
            "size, so there are no paths to learn from"
        )
    labels = list(dict.fromkeys([*(before.labels if before else [""]), *(r.label for r in routes)]))
    turns = np.array([turn_counts([r for r in routes if name in ("", r.label)]) for name in labels])
    rng = np.random.default_rng(options.seed)
    count = options.scaled(min(MOST_VIEWS, VIEWS_PER_CAMERA * len(memory.views)), least=2)
    views = progress(
        turned_views(site, memory, count, VIEW_SIDE, UNIT_PX, rng), "Reading scenes", count
    )
    with seeded(options.seed):
        scene = before.scene.widened(len(labels)) if before else SceneModel(len(labels))
        heading = deepcopy(before.heading) if before else HeadingModel()
        encoded = (EncodedView.of(view, labels, rng) for view in views)
        fit_scene_model(scene, encoded, options.scaled(SCENE_STEPS, least=100))
        seen = min(options.scaled(SIGHTINGS, least=40), MOST_SIGHTINGS)
        fit_heading_model(heading, sightings(site, memory, seen, rng))
    if not before:
        return Knowledge(labels, scene, heading, turns, len(routes), memory)
    # Fitting began at the earlier weights, so a point between the two suits both sites.
    share = len(routes) / (len(routes) + min(before.routes, MOST_EARLIER_ROUTES))
    _blend(scene, before.scene.widened(len(labels)), share)
    if before.heading.fitted:
        _blend(heading, before.heading, share)
    turns[: len(before.turns)] += before.turns * min(1, MOST_EARLIER_ROUTES / before.routes)
    return Knowledge(labels, scene, heading, turns, before.routes + len(routes), memory)


def _blend(network: nn.Module, earlier: nn.Module, share: float) -> None:
    for new, old in zip(network.state_dict().values(), earlier.state_dict().values(), strict=True):
        new.lerp_(old, 1 - share)
