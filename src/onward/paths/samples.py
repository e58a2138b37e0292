"""Training examples drawn from a site: objects on the move, and turned views of each scene."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from onward.core.geometry import arc_lengths, direction, interpolate
from onward.core.site import Site
from onward.core.types import Array, Image
from onward.features.scene import resized
from onward.io.frames import open_frames
from onward.paths.memory import SiteMemory
from onward.paths.routes import travelling_stretches

HEADING_UNITS = 0.8  # an object's heading is towards where it is after travelling this far


@dataclass(frozen=True, eq=False)
class Sighting:
    """A travelling object in one frame. `heading` is in radians; `track` numbers the site's."""

    image: Image
    xyxy: Array
    heading: float
    camera: str
    track: int


def sightings(
    site: Site, memory: SiteMemory, count: int, rng: np.random.Generator
) -> Iterator[Sighting]:
    """Up to `count` sightings, spread over tracks and along each. Stills show none."""
    candidates = []
    for camera in site:
        view, frames = memory.views[camera.name], open_frames(camera.video)
        if frames.still or not camera.tracks.has_boxes:
            continue
        for track in camera.tracks:
            for rows in travelling_stretches(track, view.unit):
                centre = track.centre[rows]
                arc = arc_lengths(centre)
                ahead = interpolate(arc + HEADING_UNITS * view.unit, arc, centre) - centre
                in_view = ((centre >= 0) & (centre < view.size_wh)).all(1)
                has_size = (track.xyxy[rows, 2:] > track.xyxy[rows, :2]).all(1)
                moving = np.hypot(*ahead.T) > 0.7 * HEADING_UNITS * view.unit
                # One row for each stretch of the way, or a queue would be most of the examples.
                # Keyframes are preferred, since any other frame needs those before it decoded.
                costly = ~np.isin(track.frame[rows], frames.keyframes)
                order = np.argsort(costly, kind="stable")
                firsts = order[np.unique(arc[order] // (view.unit / 4), return_index=True)[1]]
                usable = rng.permutation(firsts[(in_view & has_size & moving)[firsts]])
                usable = usable[np.argsort(costly[usable], kind="stable")]
                candidates.append((camera, track, rows[usable], direction(ahead[usable])))
    turns = [
        (turn + rng.random(), number, turn)
        for number, (_, _, rows, _) in enumerate(candidates)
        for turn in range(min(len(rows), 1 + 4 * count // len(candidates)))
    ]
    wanted: dict[object, dict[int, list[tuple[Array, float, int]]]] = defaultdict(dict)
    for _, number, turn in sorted(turns)[:count]:
        camera, track, rows, headings = candidates[number]
        in_frame = wanted[camera].setdefault(int(track.frame[rows[turn]]), [])
        in_frame.append((track.xyxy[rows[turn]], headings[turn], number))
    for camera in site:
        if camera in wanted:
            for frame, image in open_frames(camera.video).read(wanted[camera]):
                for xyxy, heading, number in wanted[camera][frame]:
                    yield Sighting(image, xyxy, heading, camera.name, number)


@dataclass(frozen=True, eq=False)
class TurnedView:
    """Part of a frame, turned and rescaled, with the route points that fall in it.

    Attributes:
        inside: (H, W) true where a pixel shows the frame, not its reflection.
        points: (N, 2) in this view's pixels, with their `headings` and `labels`.
    """

    pixels: Image
    inside: Array
    points: Array
    headings: Array
    labels: Array
    camera: str


def turned_views(
    site: Site, memory: SiteMemory, count: int, side: int, unit_px: float, rng: np.random.Generator
) -> Iterator[TurnedView]:
    """`count` square views, shared evenly among cameras, in which objects are about `unit_px`."""
    names = [name for name in site.names if memory.views[name].routes]
    shares = np.bincount(np.resize(rng.permutation(len(names)), count), minlength=len(names))
    for name, share in zip(names, shares, strict=True):
        view = memory.views[name]
        labels = np.array([route.label for route in view.routes])[view.route_of]
        recordings = [camera for camera in site if camera.name == name and len(camera.tracks)]
        picks = rng.integers(len(recordings), size=share) if recordings else []
        for number, camera in enumerate(recordings):
            frames = rng.choice(camera.tracks.frame, np.equal(picks, number).sum())
            for frame, image in open_frames(camera.video).read(frames):
                for _ in range((frames == frame).sum()):
                    scale = unit_px / view.unit * 2 ** rng.uniform(-0.5, 0.5)
                    pixels, inside, to_view = _turn(
                        image, rng.choice(view.points), scale, side, rng
                    )
                    points = view.points @ to_view[:, :2].T + to_view[:, 2]
                    headings = view.headings + direction(to_view[:, 0])
                    kept = ((points >= 0) & (points < side)).all(1)
                    kept &= ((view.points >= 0) & (view.points < view.size_wh)).all(1)
                    if kept.any():
                        yield TurnedView(
                            pixels, inside, points[kept], headings[kept], labels[kept], name
                        )


def _turn(
    image: Image, near_xy: Array, scale: float, side: int, rng: np.random.Generator
) -> tuple[Image, Array, Array]:
    """The view, its `inside`, and the 2×3 map from the frame's pixels to the view's."""
    size = np.array(image.shape[1::-1])
    small = resized(image, np.maximum(2, np.round(size * scale)).astype(int).tolist())
    scales = small.shape[1::-1] / size
    reach = np.minimum(side / 2, size * scales / 2)
    centre = np.clip(
        near_xy * scales + rng.uniform(-0.3, 0.3, 2) * side, reach, size * scales - reach
    )
    # Never mirrored: that would erase which side of the road traffic keeps to.
    warp = cv2.getRotationMatrix2D(centre - 0.5, rng.uniform(0, 360), 1)
    warp[:, 2] += side / 2 - centre
    pixels = cv2.warpAffine(
        small, warp, (side, side), borderMode=cv2.BORDER_REFLECT, flags=cv2.INTER_CUBIC
    )
    inside = cv2.warpAffine(np.ones(small.shape[:2], np.uint8), warp, (side, side)) > 0
    tinted = 255 * (pixels / 255) ** rng.uniform(0.7, 1.4) * rng.uniform(0.9, 1, 3)
    linear = warp[:, :2]
    return tinted.astype(np.uint8), inside, np.c_[linear * scales, side / 2 - linear @ centre]
