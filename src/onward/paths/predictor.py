"""The one entry to path prediction, whatever the method."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.site import Site
from onward.core.types import Array, FilePath, Image
from onward.io.images import read_image
from onward.io.model_file import Stored, read_model, write_model
from onward.io.site_file import read_site
from onward.paths.method import Answerer, FitOptions, Method
from onward.paths.query import Prediction, Query

KIND = "paths"
BUNDLED = Path(__file__).with_name("aerial-vehicles.safetensors")
MOST_PATHS = 100
# Imported on use, so that one method never waits for another's libraries.
METHODS = {
    "onward": ("default", "DefaultMethod"),
    "huang2016": ("published.huang", "HuangMethod"),
    "gist-flow": ("published.gist_flow", "GistFlowMethod"),
    "patches": ("published.patches", "PatchesMethod"),
}
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 80)


class PathPredictor:
    """Ranked paths for an object, from one frame and its box.

    Attributes:
        method: The name of the method, one of METHODS.
        source: Where the model came from. Every prediction repeats it.
    """

    def __init__(self, method: str, fitted: Method, source: str = "unsaved") -> None:
        self.method, self.fitted, self.source = method, fitted, source
        self._last: tuple[Image, str, Answerer, bytes] | None = None

    @classmethod
    def fit(
        cls,
        site: Site | FilePath,
        method: str = "onward",
        *,
        init: "PathPredictor | FilePath | None" = None,
        effort: float = 1.0,
        seed: int = 0,
        preset: str | None = None,
        rewards_only: bool = False,
    ) -> "PathPredictor":
        """Learn from a site's pixels and tracks, adding to `init` if that is given.

        huang2016 also takes a `preset` ("small", or on a GPU "published") and `rewards_only`.
        """
        options = FitOptions(effort, seed, preset, rewards_only)
        if method != "huang2016" and (preset or rewards_only):
            raise OnwardError(f"preset and rewards only are for huang2016, not {method}")
        earlier = init if init is None or isinstance(init, PathPredictor) else cls.load(init)
        if earlier and earlier.method != method:
            raise OnwardError(f"{earlier.source}: its method is {earlier.method}, not {method}")
        learner, known = _method(method), earlier.fitted if earlier else None
        return cls(method, learner.fit(read_site(site), options, known))

    @classmethod
    def load(cls, path: FilePath) -> "PathPredictor":
        stored = read_model(path, KIND)
        method = stored.settings["method"]
        return cls(method, _method(method).from_stored(stored), str(path))

    @classmethod
    def bundled(cls) -> "PathPredictor":
        """The model that comes with Onward, for vehicles seen from straight above."""
        predictor = cls.load(BUNDLED)
        predictor.source = f"bundled {BUNDLED.stem}"
        return predictor

    def save(self, path: FilePath) -> None:
        stored = self.fitted.stored()
        write_model(path, KIND, Stored(stored.settings | {"method": self.method}, stored.arrays))

    def predict(
        self,
        image: FilePath | Array,
        box: ArrayLike,
        *,
        camera: str = "",
        label: str = "",
        heading: float | None = None,
        history: ArrayLike | None = None,
        top: int = 10,
    ) -> Prediction:
        """Where the object in `box` will go. Further objects in the same frame are quick.

        Args:
            image: A file, or (H, W, 3) uint8 RGB.
            box: Left, top, width and height in pixels.
            camera: Its name in the fitted site. Any other name is a new scene.
            heading: Degrees from +x towards +y. It replaces the estimate.
            history: (N, 2) earlier box centres, oldest first, to take the heading from.
            top: The most paths to give. Fewer come back if fewer really differ.
        """
        query, pixels = Query.of(box, label, heading, history), read_image(image)
        height, width = pixels.shape[:2]
        if (query.xyxy[:2] > (width, height)).any() or (query.xyxy[2:] < 0).any():
            raise OnwardError(
                f"the box {np.asarray(box).tolist()} lies outside the {width}×{height} image"
            )
        if not 1 <= top <= MOST_PATHS:
            raise OnwardError(f"top must be from 1 to {MOST_PATHS}, not {top}")
        last = self._last
        if not (last and last[1] == camera and np.array_equal(last[0], pixels)):
            kept = pixels.copy()  # the caller may decode the next frame into the same array
            # For notebooks. A long list of predictions could not afford to hold whole frames.
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(kept, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
            last = self._last = kept, camera, self.fitted.look(kept, camera), jpeg
        prediction = last[2](query, top)
        model = " ".join(filter(None, [self.source, prediction.model]))
        return replace(prediction, model=model, _scene=(last[3], np.array(box, float)))


def _method(name: str) -> type[Method]:
    if name not in METHODS:
        raise OnwardError(f"no path method is named {name!r}; choose from {', '.join(METHODS)}")
    module, learner = METHODS[name]
    return getattr(import_module(f"onward.paths.{module}"), learner)
