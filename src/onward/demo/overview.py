"""One picture of the demo's results: the site from above, predicted paths and journeys."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from onward.core.geometry import sizes
from onward.core.site import Site
from onward.core.types import Array, Image
from onward.demo.ground import ground
from onward.demo.painter import Painter
from onward.demo.path_trial import Example
from onward.demo.plan import VIEWS
from onward.demo.scenery import scenery
from onward.demo.view import View
from onward.io.frames import open_frames
from onward.report.figures import show_frame
from onward.report.paths import BEST, TRUTH, draw_paths

TrackKey: TypeAlias = tuple[str, int]

ABOVE = View("above", (27, -85, 135), (27, 23.5), 1.42)
INK, PAPER = "#1f2933", "white"
JOURNEY_ROWS, JOURNEY_COLUMNS, CROP_PX = 2, 4, 96
LEAST_PROBABILITY = 0.08


def plot_overview(
    site: Site,
    examples: Sequence[Example],
    journeys: Sequence[Sequence[TrackKey]],
    truth: Mapping[TrackKey, int],
) -> Figure:
    """`journeys` are as stitched, each in order of time; `truth` marks their mistakes."""
    figure = Figure((10, 8.05), layout="constrained", facecolor=PAPER)
    figure.set_layout_engine("constrained", w_pad=0.03, h_pad=0.03, wspace=0, hspace=0)
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=(5.9, 2.15)).flat
    heading = {"x": 0.004, "ha": "left", "fontsize": 11, "color": INK}
    upper.suptitle(
        r"$\bf{Where\ will\ it\ go?}$  From one frame: the likeliest path in red, "
        "others in yellow, and what happened in green",
        **heading,
    )
    lower.suptitle(
        r"$\bf{Where\ did\ it\ turn\ up\ next?}$  Tracks joined into journeys with no labels; "
        "green is a true link, red a false one",
        **heading,
    )
    plan, *cameras = upper.subplots(2, 2).flat
    strips = list(lower.subplots(JOURNEY_ROWS, JOURNEY_COLUMNS).flat)
    for axes in figure.axes:
        axes.set_axis_off()
    _draw_plan(plan)
    for axes, example in zip(cameras, examples, strict=False):
        _draw_example(axes, example)
    shown = _sample(site, journeys)
    crops = _crops(site, [key for journey in shown for key in journey])
    for axes, journey in zip(strips, shown, strict=False):
        _draw_journey(axes, journey, crops, truth)
    return figure


def _tag(axes: Axes, x: float, y: float, text: str, size: float = 9, **placing: Any) -> None:
    box = {"boxstyle": "round,pad=0.3", "facecolor": INK, "alpha": 0.8, "linewidth": 0}
    axes.text(x, y, text, color=PAPER, fontsize=size, bbox=box, zorder=7, **placing)


def _draw_plan(axes: Axes) -> None:
    standing = scenery()
    picture = Painter(ABOVE, ground(standing), standing).background
    footprints = [ABOVE.project(view.footprint()) for view in VIEWS]
    seen = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(seen, [outline.round().astype(np.int32) for outline in footprints], 1)
    show_frame(axes, np.where(seen[..., None], picture, picture * 0.58).astype(np.uint8))
    for view, outline in zip(VIEWS, footprints, strict=True):
        axes.fill(*outline.T, fill=False, color=PAPER, linewidth=1.2)
        x, y = outline[2:].mean(0)
        _tag(axes, x, y + 4, view.name, 8, ha="center", va="top")
    _tag(axes, 12, 12, "a synthetic site", va="top")


def _draw_example(axes: Axes, example: Example) -> None:
    show_frame(axes, example.image)
    for sample, prediction in zip(example.samples, example.predictions, strict=True):
        left, top, width, height = sample.box
        axes.add_patch(Rectangle((left, top), width, height, fill=False, color=PAPER, zorder=6))
        best, *others = prediction.paths[:3]
        paths = [best, *(path for path in others if path.probability >= LEAST_PROBABILITY)]
        draw_paths(axes, [p.points for p in paths], [p.probability for p in paths], sample.truth)
    _tag(axes, 12, 12, example.samples[0].scene, va="top")


def _sample(site: Site, journeys: Sequence[Sequence[TrackKey]]) -> list[list[TrackKey]]:
    """Of each class, the first journeys through the most cameras, by their first track in each."""
    labels = {(camera.name, track.id): track.label for camera in site for track in camera.tracks}
    visits = [
        [next(key for key in journey if key[0] == name) for name in dict(journey)]
        for journey in journeys
    ]
    visits.sort(key=lambda visit: -len(visit))
    return [
        visit
        for label in ("person", "car")
        for visit in [v for v in visits if labels[v[0]] == label][:JOURNEY_COLUMNS]
    ]


def _crops(site: Site, keys: Sequence[TrackKey]) -> dict[TrackKey, Image]:
    """A square picture from the middle of each track."""
    crops = {}
    for camera in site:
        tracks = [track for track in camera.tracks if (camera.name, track.id) in keys]
        middles = [
            (int(track.id), track.frame[len(track) // 2], track.xyxy[len(track) // 2])
            for track in tracks
        ]
        for frame, image in open_frames(camera.video).read(frame for _, frame, _ in middles):
            for number, at, xyxy in middles:
                if at == frame:
                    crops[camera.name, number] = _square(image, xyxy)
    return crops


def _square(image: Image, xyxy: Array) -> Array:
    height, width = image.shape[:2]
    side = min(round(1.2 * sizes(xyxy).max()), height)
    corner = np.clip((xyxy[:2] + xyxy[2:] - side) / 2, 0, (width - side, height - side))
    left, top = corner.round().astype(int)
    patch = image[top : top + side, left : left + side]
    return cv2.resize(patch, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC)


def _draw_journey(
    axes: Axes,
    journey: Sequence[TrackKey],
    crops: Mapping[TrackKey, Image],
    truth: Mapping[TrackKey, int],
) -> None:
    for place, key in enumerate(journey):
        axes.imshow(crops[key], extent=(place, place + 0.98, 0.98, 0))
        axes.text(place + 0.5, 1.02, key[0], fontsize=7, color=INK, ha="center", va="top")
        if place:
            colour = TRUTH if truth[key] == truth[journey[place - 1]] else BEST
            axes.plot(place, 0.5, ">", color=colour, markersize=9, markeredgecolor=PAPER)
    axes.set(xlim=(-0.04, len(VIEWS) + 0.04), ylim=(1.17, 0))
