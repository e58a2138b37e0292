"""Where will it turn up next? Remembered routes to an exit, then the links from that exit."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from onward.core.errors import OnwardError
from onward.core.geometry import direction
from onward.core.spelling import unknown
from onward.core.types import Array, FilePath
from onward.io.images import read_image
from onward.paths.memory import Continuation, View
from onward.paths.query import Query
from onward.stitching.gates import family_slots
from onward.stitching.network import Network
from onward.stitching.sightings import EXIT, family
from onward.stitching.traffic import time_quantiles
from onward.stitching.zones import CUT, ELSEWHERE

if TYPE_CHECKING:
    from onward.paths.predictor import PathPredictor

SHARES = (0.1, 0.5, 0.9)
USUAL_EXITS_WEIGHT = 0.3  # The camera's exits at large count as this many fitting routes.
MOST_JOINS = 4
_TRAVEL_SHARES = tuple(np.linspace(0.025, 0.975, 20))


@dataclass(frozen=True)
class Place:
    """A zone that the object may reach.

    Attributes:
        seconds: From now, the times by which it is there in 10%, 50% and 90% of such cases.
    """

    camera: str
    zone: str
    probability: float
    seconds: tuple[float, ...]


@dataclass(frozen=True)
class Handoff:
    """Likely exits from this camera and likely next entries, each likeliest first.

    Attributes:
        leaves: The probability that no camera sees it again.
    """

    exits: list[Place]
    arrivals: list[Place]
    leaves: float


def where_next(
    model: FilePath | Network,
    camera: str,
    box: ArrayLike | None = None,
    frame: FilePath | Array | None = None,
    *,
    label: str = "",
    heading: float | None = None,
    paths_model: "FilePath | PathPredictor | None" = None,
) -> Handoff:
    """Say where and when an object should leave its camera, and where it should appear next.

    Args:
        box: Left, top, width and height. Without one, the object is taken to be leaving now.
        frame: The picture that the box is in, which may be a scaled copy of the camera's.
        heading: Degrees from +x towards +y. Without it, every way that was taken from here counts.
        paths_model: A path predictor or its file, to estimate the heading from the frame.
    """
    network = Network.load(model, templates=False)
    gates, zones, traffic = network.gates, network.gates.zones, network.learned.traffic
    if camera not in zones.sizes:
        raise OnwardError(f"for this model, {unknown('camera', camera, zones.sizes)}")
    label = label.strip().lower()
    own = np.flatnonzero((zones.camera == camera) & (zones.side == EXIT) & (zones.local != CUT))
    # (zones, families) objects that really left by each zone, of the classes that this may be.
    left = (traffic.passed - traffic.resumed).reshape(len(zones), -1).clip(0)
    slot = family_slots(np.array([family(label)]), gates.families)[0]
    classes = np.eye(left.shape[1])[slot] if slot else np.ones(left.shape[1])
    routes = []
    if box is not None:
        query = _query(network, camera, box, frame, label, heading, paths_model)
        routes = _routes_out(network, camera, query)
    usual = left[own] @ classes + 1e-9
    typical = [seconds for *_, seconds in routes] or [0.0]
    weights = USUAL_EXITS_WEIGHT * usual / usual.sum() / len(typical)
    ways = [
        (zone, classes, w, t)
        for zone, w in zip(own.tolist(), weights, strict=True)
        for t in typical
    ]
    for zone, name, weight, seconds in routes:
        its = family_slots(np.array([family(name)]), gates.families)[0]
        ways.append((zone, classes if slot else np.eye(left.shape[1])[its], weight, seconds))

    total = sum(weight for _, _, weight, _ in ways)
    exits, by_gate = defaultdict(list), defaultdict(list)
    for zone, mix, weight, seconds in ways:
        exits[zone].append(np.array([[weight / total, seconds]]))
        shares = mix * left[zone] / (mix @ left[zone] + 1e-9)
        for k in np.flatnonzero(shares):
            by_gate[zone * len(shares) + k].append((shares[k] * weight / total, seconds))
    arrivals = defaultdict(list)
    for link, key in enumerate(traffic.keys.tolist()):
        exit_gate, entry_gate = divmod(key, len(gates))
        if exit_gate in by_gate:
            chance, leaving = np.array(by_gate[exit_gate]).T
            chance *= traffic.times[link].sum() / (left.flat[exit_gate] + 0.5) / len(_TRAVEL_SHARES)
            times = leaving[:, None] + time_quantiles(traffic.smoothed[link], _TRAVEL_SHARES)
            arrivals[entry_gate // left.shape[1]].append(
                np.c_[chance.repeat(times.shape[1]), times.ravel()]
            )
    reached = _places(network, arrivals)
    return Handoff(
        _places(network, exits), reached, max(1 - sum(p.probability for p in reached), 0.0)
    )


def _query(
    network: Network,
    camera: str,
    box: ArrayLike,
    frame: FilePath | Array | None,
    label: str,
    heading: float | None,
    paths_model: "FilePath | PathPredictor | None",
) -> Query:
    """The object in the camera's own pixels."""
    query, size_wh = Query.of(box, label, heading), network.gates.zones.sizes[camera]
    image = None if frame is None else read_image(frame)
    if paths_model is not None and heading is None:
        from onward.paths.predictor import PathPredictor

        if image is None:
            raise OnwardError("a paths model reads the heading from the frame, so give the frame")
        if not isinstance(paths_model, PathPredictor):
            paths_model = PathPredictor.load(paths_model)
        query = Query.of(
            box, label, paths_model.predict(image, box, camera=camera, label=label).heading
        )
    if size_wh is None:
        return query
    if image is not None:
        height, width = image.shape[:2]
        scale = np.divide(size_wh, (width, height))
        if not np.isclose(scale[0], scale[1], rtol=0.02):
            own = "×".join(map(str, size_wh))
            raise OnwardError(f"the frame is {width}×{height}, but camera {camera!r} films {own}")
        query = replace(query, xyxy=query.xyxy * np.tile(scale, 2))
    if (query.xyxy[2:] < 0).any() or (query.xyxy[:2] > size_wh).any():
        raise OnwardError(f"the box lies outside the frame of camera {camera!r}")
    return query


def _routes_out(network: Network, camera: str, query: Query) -> list[tuple[int, str, float, float]]:
    """The exit zone, label, weight and seconds of each remembered way on from the box."""
    if not network.memory:
        return []
    view = network.memory.views[camera]
    paths = view.continuations(query.centre, query.heading, query.size_wh, query.label)
    ends = [(path, _followed_out(network, camera, view, path)) for path in paths]
    return [(end[0], path.route.label, path.weight, end[1]) for path, end in ends if end]


def _followed_out(
    network: Network, camera: str, view: View, path: Continuation
) -> tuple[int, float] | None:
    """A route that stops short of an exit goes on by others. None if the recording cut it off."""
    zones, seconds = network.gates.zones, 0.0
    for _ in range(MOST_JOINS):
        seconds += path.seconds[-1]
        zone = int(zones.at(camera, EXIT, path.points[-1:])[0])
        if zones.local[zone] != ELSEWHERE:
            return zone, seconds
        heading = float(direction(path.points[-1] - path.points[-2]))
        others = view.continuations(path.points[-1], heading, None, path.route.label, 4)
        further = [other for other in others if other.weight > 0.2 and len(other.points) > 4]
        if not further:
            break
        path = further[0]
    return (zone, seconds) if path.route.ended else None


def _places(network: Network, samples: dict[int, list[Array]]) -> list[Place]:
    """From each zone's (N, 2) weights and times."""
    zones, places = network.gates.zones, []
    for zone, parts in samples.items():
        weights, times = np.concatenate(parts).T
        if weights.sum() >= 1e-4:
            seconds = np.quantile(times, SHARES, weights=weights, method="inverted_cdf")
            names = str(zones.camera[zone]), str(zones.names[zone])
            places.append(Place(*names, float(weights.sum()), tuple(seconds.tolist())))
    return sorted(places, key=lambda place: -place.probability)
