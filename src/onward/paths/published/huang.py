"""Huang et al., "Deep Learning Driven Visual Path Prediction From a Single Image" (2016)."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from onward.compute.devices import device
from onward.compute.training import load_weights, seeded, weights_of
from onward.core.site import Site
from onward.core.types import Image
from onward.io.model_file import Stored, nest, unnest
from onward.paths.method import Answerer, FitOptions
from onward.paths.published.examples import examples, remembered
from onward.paths.published.grid import prediction
from onward.paths.published.learning import Lessons, fit_matching, fit_orientation, object_picture
from onward.paths.published.networks import MatchingNetwork, OrientationNetwork, as_input
from onward.paths.published.planning import Planner
from onward.paths.published.presets import Shape, choose_preset
from onward.paths.published.rewards import Rewarder
from onward.paths.published.trial import STRIDE_UNITS, choose_patch
from onward.paths.query import Prediction, Query


@dataclass(frozen=True, eq=False)
class HuangMethod:
    """Without `orientation` this is the paper's "rewards only", which ignores any heading."""

    preset: str
    rewarder: Rewarder
    planner: Planner
    orientation: OrientationNetwork | None
    # Variants share the last frame's scenery, which is nearly all of a prediction's work.
    _last: list[tuple[Image, Tensor]] = field(default_factory=list, repr=False)

    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        preset = choose_preset(options.preset, device() != "cpu")
        memory, rng = remembered(site, earlier, "huang2016"), np.random.default_rng(options.seed)
        with seeded(options.seed):
            patch_px, trial = choose_patch(site, memory, preset.shape, options, rng)
            lessons = Lessons(preset, patch_px, trial.unit)
            for example in examples(site, memory, options.scaled(preset.sightings, least=40), rng):
                lessons.add(example, rng)
            network = fit_matching(lessons, options, rng)
            rewarder = Rewarder(network, preset.shape, patch_px, STRIDE_UNITS * trial.unit)
            orientation = None if options.rewards_only else fit_orientation(lessons, options, rng)
        name = f"{preset.name} preset" + (f" at effort {options.effort:g}" * (options.effort != 1))
        return cls(name, rewarder, trial.best_planner(rewarder)[1], orientation)

    def variants(self) -> dict[str, Self]:
        """What else the same weights can answer as."""
        return {"rewards only": replace(self, orientation=None)} if self.orientation else {}

    def look(self, image: Image, camera: str) -> Answerer:
        if not (self._last and np.array_equal(self._last[0][0], image)):
            self._last[:] = [(image, self.rewarder.scenery(image))]
        return partial(self._answer, *self._last[0])

    @torch.no_grad()
    def _answer(self, image: Image, scenery: Tensor, query: Query, top: int) -> Prediction:
        shape, size_wh = self.rewarder.shape, (image.shape[1], image.shape[0])
        picture = object_picture(image, query.xyxy, shape)
        reward, heading = self.rewarder.reward(scenery, picture), None
        if self.orientation:
            heading = query.heading
            if heading is None:
                heading = float(self.orientation(as_input(picture, shape, self.orientation)))
        paths, costs = self.planner.plan(reward, self.planner.grid(size_wh), query, heading, top)
        model = f"(huang2016, {self.preset}{'' if self.orientation else ', rewards only'})"
        windows = self.rewarder.windows(size_wh)
        return prediction(query, paths, np.exp(costs[0] - costs), heading, reward, windows, model)

    def stored(self) -> Stored:
        arrays = nest("matching", weights_of(self.rewarder.network))
        if self.orientation:
            arrays |= nest("orientation", weights_of(self.orientation))
        settings = {
            "preset": self.preset,
            "shape": asdict(self.rewarder.shape),
            "patch_px": self.rewarder.patch_px,
            "stride_px": self.rewarder.stride_px,
            "planner": asdict(self.planner),
        }
        return Stored(settings, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        settings = stored.settings
        shape = Shape(**settings["shape"])
        with seeded(0):  # building a network draws random numbers
            network, orientation = MatchingNetwork(shape), None
            load_weights(network.to(device()), unnest("matching", stored.arrays))
            if weights := unnest("orientation", stored.arrays):
                orientation = OrientationNetwork(shape)
                load_weights(orientation.to(device()), weights)
        rewarder = Rewarder(network, shape, settings["patch_px"], settings["stride_px"])
        return cls(settings["preset"], rewarder, Planner(**settings["planner"]), orientation)
