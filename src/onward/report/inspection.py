"""Boxes and tracks drawn on their own frames, to show whether they line up."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from onward.core.errors import OnwardError
from onward.core.tracks import Tracks
from onward.core.types import Array
from onward.io.inspection import Inspected, Inspection
from onward.io.site_file import Recording
from onward.report.figures import panels, show_frame

MAX_RECORDINGS = 24
MAX_TRACKS = 1000
MAX_BOXES = 300


def plot_inspection(inspection: Inspection) -> Figure:
    """For each recording, all its tracks, and the boxes of a busy frame from each half of it."""
    if not inspection.parts:
        raise OnwardError(f"{inspection.path}: no recording could be read, so there is no plot")
    # With too many to show, every camera's first recording goes before any camera's second.
    firsts = {part.facts.get("camera"): part for part in reversed(inspection.parts)}
    chosen = list(dict.fromkeys([*firsts.values(), *inspection.parts]))[:MAX_RECORDINGS]
    parts = [part for part in inspection.parts if part in chosen]
    if not inspection.is_site:
        columns = min(len(parts), 3)
        figure, axes = panels(math.ceil(len(parts) / columns), columns, 7, 5)
        for panel, part in zip(axes, parts, strict=False):
            _draw_alone(panel, part, inspection.path.name)
        return figure
    shape = max(part.facts["size"][1] / part.facts["size"][0] for part in parts)
    figure, axes = panels(len(parts), 3, 5, 5 * min(shape, 1.2) + 0.3)
    for row, part in enumerate(parts):
        assert part.recording
        _draw_recording(axes[3 * row : 3 * row + 3], part.recording)
    return figure


def _draw_alone(axes: Axes, part: Inspected, name: str) -> None:
    _draw_tracks(axes, part.tracks)
    axes.autoscale_view()
    axes.invert_yaxis()
    axes.set_aspect("equal")
    axes.set_title(f"{name} {part.facts.get('camera', '')}", fontsize=10, parse_math=False)


def _draw_recording(axes: list[Axes], recording: Recording) -> None:
    camera, tracks = recording.camera, recording.camera.tracks
    shown = _busy_frames(tracks.frame[tracks.frame < (recording.frames.count or np.inf)])
    images = dict(recording.frames.read(shown))
    title = f"{camera.name} ({camera.recording}): {len(tracks.ids)} tracks"
    show_frame(axes[0], images[shown[0]], title)
    _draw_tracks(axes[0], tracks)
    for name, polygon in camera.zones.items():
        axes[0].add_patch(Polygon(polygon, fill=False, color="white", linewidth=1.5))
        x, y = polygon.mean(0)
        axes[0].text(x, y, name, color="white", ha="center", parse_math=False)
    for polygon in camera.ignore:
        axes[0].add_patch(Polygon(polygon, color="black", alpha=0.5))
    for panel, frame in zip(axes[1:], shown, strict=True):
        still = ", on a still" if recording.frames.still else ""
        show_frame(panel, images[frame], f"frame {frame + recording.first_frame}{still}")
        _draw_boxes(panel, tracks, frame)


def _busy_frames(frames: Array) -> list[int]:
    """An early frame shows a wrong base or scale; a late one shows drift."""
    numbers, counts = np.unique(frames if len(frames) else [0], return_counts=True)
    half = (len(numbers) + 1) // 2
    return [int(numbers[counts[:half].argmax()]), int(numbers[-1 - counts[::-1][:half].argmax()])]


def _colour(track: int) -> tuple[float, ...]:
    return colormaps["hsv"](track * 0.382 % 1)


def _draw_tracks(axes: Axes, tracks: Tracks) -> None:
    chosen = range(0, len(tracks.ids), 1 + len(tracks.ids) // MAX_TRACKS)
    centre, bounds = tracks.centre, tracks.bounds
    lines = [
        centre[bounds[k] : bounds[k + 1] : 1 + (bounds[k + 1] - bounds[k]) // 500] for k in chosen
    ]
    colours = [_colour(k) for k in chosen]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1))
    x, y = centre[[bounds[k + 1] - 1 for k in chosen]].T
    axes.scatter(x, y, s=8, c=colours)


def _draw_boxes(axes: Axes, tracks: Tracks, frame: int) -> None:
    for row in np.flatnonzero(tracks.frame == frame)[:MAX_BOXES]:
        left, top, right, bottom = tracks.xyxy[row]
        colour = _colour(int(np.searchsorted(tracks.bounds, row, "right")) - 1)
        if tracks.has_boxes:
            axes.add_patch(
                Rectangle((left, top), right - left, bottom - top, fill=False, color=colour)
            )
        else:
            axes.plot(left, top, "o", color=colour, markersize=4)
        name = f"{tracks.id[row]} {tracks.label[row]}"[:24]
        axes.text(
            left, top, name, color=colour, fontsize=6, va="bottom", clip_on=True, parse_math=False
        )
