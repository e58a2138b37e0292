"""The default method: a scene model, a heading model and site memory, fitted and kept together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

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

VIEWS_PER_CAMERA, MOST_VIEWS, SCENE_STEPS = 16, 96, 600
SIGHTINGS, HEADING_STEPS = 1500, 200


@dataclass(frozen=True)
class DefaultMethod:
    knowledge: Knowledge

    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        memory = SiteMemory.fit(site)
        routes = [route for view in memory.views.values() for route in view.routes]
        if not routes:
            raise OnwardError(
                f"no track travels {LEAST_TRAVEL_UNITS} times an object's size, so there are no "
                "paths to learn from"
            )
        labels = ["", *sorted({route.label for route in routes} - {""})]
        rng = np.random.default_rng(options.seed)
        count = options.scaled(min(MOST_VIEWS, VIEWS_PER_CAMERA * len(memory.views)), least=2)
        views = turned_views(site, memory, count, VIEW_SIDE, UNIT_PX, rng)
        with seeded(options.seed):
            scene, heading = SceneModel(len(labels)), HeadingModel()
            encoded = (EncodedView.of(v, labels) for v in progress(views, "Reading scenes", count))
            fit_scene_model(scene, encoded, options.scaled(SCENE_STEPS, least=100), rng)
            seen = sightings(site, memory, options.scaled(SIGHTINGS, least=40), rng)
            fit_heading_model(heading, seen, HEADING_STEPS)
        turns = np.array(
            [turn_counts([r for r in routes if label in ("", r.label)]) for label in labels]
        )
        return cls(Knowledge(labels, scene, heading, turns, memory))

    def look(self, image: Image, camera: str) -> Answerer:
        return Outlook(self.knowledge, image, camera).answer

    def stored(self) -> Stored:
        known = self.knowledge
        memory = known.memory.stored()
        arrays = nest("scene", weights_of(known.scene)) | nest("heading", weights_of(known.heading))
        arrays |= nest("memory", memory.arrays) | {"turns": known.turns}
        return Stored({"labels": known.labels, "memory": memory.settings}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        labels = stored.settings["labels"]
        scene, heading = SceneModel(len(labels)), HeadingModel()
        load_weights(scene, unnest("scene", stored.arrays))
        load_weights(heading, unnest("heading", stored.arrays))
        memory = SiteMemory.from_stored(
            Stored(stored.settings["memory"], unnest("memory", stored.arrays))
        )
        return cls(Knowledge(labels, scene, heading, stored.arrays["turns"], memory))
