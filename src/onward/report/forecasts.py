"""Forecasts drawn over their frames."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

from onward.core.errors import OnwardError
from onward.core.site import Site
from onward.forecast import Forecast
from onward.io.frames import open_frames
from onward.report.figures import panels, show_frame
from onward.report.paths import draw_paths

MOST_PANELS = 9
MOST_TRACKS = 6
HISTORY_SECONDS = 4.0


def plot_forecasts(site: Site, forecasts: Iterable[Forecast]) -> Figure:
    """A panel for each of the first nine recordings: its six latest forecasts, after their
    histories in white, over the last frame that they know.
    """
    latest: dict[tuple[str, str], list[Forecast]] = defaultdict(list)
    for forecast in forecasts:
        kept = latest[forecast.camera, forecast.recording]
        kept[:] = sorted([*kept, forecast], key=lambda each: -each.frame)[:MOST_TRACKS]
    shown = [each for each in site if (each.name, each.recording) in latest][:MOST_PANELS]
    if not shown:
        raise OnwardError("the site has no tracks, so there are no forecasts to plot")
    columns = int(np.ceil(len(shown) ** 0.5))
    figure, axes = panels(-(-len(shown) // columns), columns, 7.0, 5.5)
    for unused in axes[len(shown) :]:
        unused.set_axis_off()
    for panel, recording in zip(axes, shown, strict=False):
        chosen, tracks = latest[recording.name, recording.recording], recording.tracks
        frame, picture = next(open_frames(recording.video).read([chosen[0].frame]))
        show_frame(panel, picture, f"{recording.name}, {recording.recording}, frame {frame}")
        for forecast in chosen:
            age = (forecast.frame - tracks.frame) / recording.fps
            history = (tracks.id == forecast.track) & (age >= 0) & (age <= HISTORY_SECONDS)
            panel.plot(*tracks.centre[history].T, color="white", linewidth=2)
            paths = [np.vstack([forecast.position, points]) for points in forecast.points]
            draw_paths(panel, paths, forecast.probabilities.tolist())
    return figure
