"""What the published methods learn from: objects in frames, each with the way it then went."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from onward.core.errors import OnwardError
from onward.core.geometry import centres, wrap
from onward.core.progress import progress
from onward.core.site import Site
from onward.core.types import Array, Image
from onward.features.scene import resized
from onward.paths.memory import SiteMemory
from onward.paths.samples import Sighting, sightings


@dataclass(frozen=True, eq=False)
class Example:
    """A sighting, the (N, 2) rest of its route, and the (M, 2) places where its class has gone."""

    seen: Sighting
    future: Array
    travelled: Array


def remembered(site: Site, earlier: object, method: str) -> SiteMemory:
    """The site's routes, after the checks that all three methods share."""
    if earlier:
        raise OnwardError(f"{method} can't add to a fitted model; fit it on all the footage")
    memory = SiteMemory.fit(site)
    if not any(view.routes for view in memory.views.values()):
        raise OnwardError(
            "no track travels beyond its own box, so there are no paths to learn from"
        )
    return memory


def site_unit(memory: SiteMemory) -> float:
    """The size in pixels of a typical object, over all cameras."""
    return float(np.median([view.unit for view in memory.views.values() if view.routes]))


def examples(
    site: Site, memory: SiteMemory, count: int, rng: np.random.Generator
) -> Iterator[Example]:
    """Up to `count`, in the order of their frames."""
    seen = None
    for seen in progress(sightings(site, memory, count, rng), "Cutting out examples", count):
        view = memory.views[seen.camera]
        apart = np.hypot(*(view.points - centres(seen.xyxy)).T) / view.unit
        row = (apart + np.abs(wrap(view.headings - seen.heading))).argmin()
        alike = view.class_weights(view.routes[view.route_of[row]].label)[view.route_of] == 1
        yield Example(seen, view.points[row : row + view.steps_left[row] + 1], view.points[alike])
    if seen is None:
        raise OnwardError(
            "this method learns from pictures of moving objects, so it needs boxes, not points, "
            "and a video or frames, not a still"
        )


def places_off(example: Example, px: float, count: int, rng: np.random.Generator) -> Array:
    """(count, 2) random places in the frame, at least `px` from any route where possible."""
    places = rng.random((4 * count, 2)) * example.seen.image.shape[1::-1]
    room = cdist(places, example.travelled).min(1)
    return places[np.argsort(-np.minimum(room, px), kind="stable")[:count]]


def cut(image: Image, xy: Array, size_wh: Array | float, side: int) -> Array:
    """(N, side, side, 3): the regions about (N, 2) places, with the image's edge repeated."""
    width, height = np.maximum(1, np.round(np.broadcast_to(size_wh, 2))).astype(int).tolist()
    inside = np.clip(xy - 0.5, 0, np.subtract(image.shape[1::-1], 1)).tolist()
    regions = (cv2.getRectSubPix(image, (width, height), centre) for centre in inside)
    return np.stack([resized(region, [side, side]) for region in regions])
