"""Each camera's view, with its tracks, its zones and example predicted paths."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import polars as pl

from onward.core.geometry import arc_lengths, direction
from onward.core.progress import progress
from onward.core.site import Camera
from onward.core.types import Array
from onward.io.frames import open_frames
from onward.paths.memory import Continuation
from onward.report.html.markup import data_uri, svg_points
from onward.stitching import Stitched
from onward.stitching.album import webp
from onward.stitching.sightings import ENTRY, EXIT
from onward.stitching.zones import CUT

ROOM_WH = (640, 480)  # Each view is drawn to fit this, so that labels are of one size.
STILL_PX, SMALL_STILL_PX, MANY_CAMERAS = 1280, 640, 12
MOST_TRACKS, MOST_TRACKS_IN_ALL = 300, 5000
MOST_EXAMPLES, MOST_BRANCHES, LEAST_SHARE = 3, 3, 0.1
TAG_SIZE_WH = np.array([62, 22])


@dataclass(frozen=True)
class Shape:
    """A polygon or a line in the drawing, with `text` to be written at `at`."""

    kind: str
    points: str
    text: str
    at: tuple[float, float]


@dataclass(frozen=True)
class CameraView:
    """A camera's card. Without positions it has no `size_wh`, and nothing to draw."""

    name: str
    tracks: int
    journeys: int
    clock_offset: float
    zone_rows: list[dict[str, Any]]
    size_wh: tuple[int, int] | None = None
    still: str | None = None
    lines: list[str] = field(default_factory=list)
    zones: list[Shape] = field(default_factory=list)
    paths: list[Shape] = field(default_factory=list)


def camera_views(result: Stitched, pictures: bool) -> list[CameraView]:
    return [_view(result, name, pictures) for name in progress(result.source.sizes, "Drawing")]


def _view(result: Stitched, name: str, pictures: bool) -> CameraView:
    identities = result.identities.filter(pl.col("camera") == name)["identity"]
    zone_rows = result.zones.filter(pl.col("camera") == name, pl.col("outline").list.len() > 0)
    facts = name, len(identities), identities.n_unique(), result.network.offsets[name]
    if not (size_wh := result.source.sizes[name]):
        return CameraView(*facts, [])
    recordings = [camera for camera in result.source.site or () if camera.name == name]
    cameras, scale = len(result.source.sizes), np.divide(ROOM_WH, size_wh).min()
    drawn_wh = round(size_wh[0] * scale), round(size_wh[1] * scale)
    tags = _Tags(drawn_wh)
    outlines = [(z["side"], z["zone"], np.array(z["outline"])) for z in zone_rows.to_dicts()]
    named = {zone: polygon for camera in recordings for zone, polygon in camera.zones.items()}
    outlines += [("named", zone, polygon) for zone, polygon in named.items()]
    zones = [
        Shape(kind, svg_points(polygon * scale), text, tags.place(polygon.mean(0) * scale))
        for kind, text, polygon in outlines
    ]
    paths = []
    for points, share in _examples(result, name):
        at = tags.place(points[len(points) * 2 // 3] * scale)
        paths.append(Shape("path", _line(points * scale), f"{share:.0%}", at))
    most = min(MOST_TRACKS, MOST_TRACKS_IN_ALL // cameras + 1)
    lines = [_line(centres * scale) for centres in _spread_tracks(recordings, most)]
    side = STILL_PX if cameras <= MANY_CAMERAS else SMALL_STILL_PX
    still = _still(recordings[0], side) if pictures and recordings else None
    return CameraView(*facts, zone_rows.to_dicts(), drawn_wh, still, lines, zones, paths)


def _still(recording: Camera, longest_px: int) -> str:
    """The first frame with a track in it, since a video may open on black."""
    frames = recording.tracks.frame
    _, image = next(open_frames(recording.video).read([frames.min() if len(frames) else 0]))
    return data_uri(webp(image, longest_px))


def _spread_tracks(recordings: list[Camera], most: int) -> list[Array]:
    """The centres of up to `most` tracks, spread evenly over all of them."""
    tracks = [
        (centres, first, end)
        for camera in recordings
        for centres in [camera.tracks.centre]
        for first, end in zip(camera.tracks.bounds[:-1], camera.tracks.bounds[1:], strict=True)
    ]
    chosen = np.linspace(0, len(tracks) - 1, min(most, len(tracks))).round().astype(int)
    return [centres[first:end] for centres, first, end in (tracks[k] for k in chosen)]


def _line(points: Array) -> str:
    thinned = points[np.linspace(0, len(points) - 1, min(len(points), 100)).round().astype(int)]
    return svg_points(cv2.approxPolyDP(thinned.astype(np.float32), 0.7, False)[:, 0])


def _examples(result: Stitched, name: str) -> Iterator[tuple[Array, float]]:
    """For a typical object at each of the busiest entries, its likely ways out and their chances.

    They come from the other routes in site memory, so its own future is not among them.
    """
    memory, sightings = result.network.memory, result.source.sightings
    if memory is None or name not in memory.views:
        return
    zones, view = result.network.gates.zones, memory.views[name]
    moving = np.hypot(*sightings.velocity[:, ENTRY].T) > 0.2 * sightings.size[:, ENTRY]
    rows = np.flatnonzero((sightings.camera == name) & moving)
    xy = sightings.xy[rows, ENTRY]
    entry = zones.at(name, ENTRY, xy)
    learned = entry[zones.local[entry] > CUT]
    found, counts = np.unique(learned if len(learned) else entry, return_counts=True)
    for zone in found[np.argsort(-counts, kind="stable")][:MOST_EXAMPLES]:
        off_centre = np.hypot(*(xy[entry == zone] - np.median(xy[entry == zone], axis=0)).T)
        row = rows[entry == zone][off_centre.argmin()]
        ways: dict[int, list[Continuation]] = defaultdict(list)
        for way in view.continuations(
            sightings.xy[row, ENTRY],
            float(direction(sightings.velocity[row, ENTRY])),
            label=str(sightings.label[row]),
            without=(str(sightings.recording[row]), str(sightings.track[row])),
        ):
            if way.route.ended and arc_lengths(way.points)[-1] > 2 * view.unit:
                ways[int(zones.at(name, EXIT, way.points[-1:])[0])].append(way)
        weights = {way_out: sum(way.weight for way in alike) for way_out, alike in ways.items()}
        for way_out in sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_BRANCHES]:
            if (share := weights[way_out] / sum(weights.values())) >= LEAST_SHARE:
                yield ways[way_out][0].points, share


class _Tags:
    """Places for labels inside one drawing, each clear of the earlier ones where there is room."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self._far = size_wh - TAG_SIZE_WH / 2
        self._taken = np.zeros((0, 2))

    def place(self, xy: Array) -> tuple[float, float]:
        steps = np.array([[0, 0], [0, 1], [0, -1], [1, 0], [-1, 0], [0, 2], [0, -2]])
        options = (xy + steps * TAG_SIZE_WH).clip(TAG_SIZE_WH / 2, self._far).round()
        clashes = (np.abs(options[:, None] - self._taken) < TAG_SIZE_WH - 2).all(2).sum(1)
        x, y = options[clashes.argmin()].tolist()
        self._taken = np.r_[self._taken, [[x, y]]]
        return x, y
