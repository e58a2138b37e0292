"""How results show themselves in a notebook: each as the bytes of a PNG file."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from onward.core.site import Site
from onward.core.types import Array
from onward.report.figures import panels, show_frame
from onward.report.paths import draw_paths

if TYPE_CHECKING:
    from onward.forecast import Forecast
    from onward.matching.ranking import Ranking
    from onward.paths.query import Prediction

MOST_QUERIES, MOST_MATCHES = 5, 6


def prediction_png(prediction: "Prediction", jpeg: bytes, ltwh: Array) -> bytes:
    image = np.asarray(PIL.Image.open(io.BytesIO(jpeg)))
    height, width = image.shape[:2]
    figure, (axes,) = panels(1, 1, *(8 * np.array([width, height]) / max(width, height) + [0, 0.3]))
    paths = prediction.paths
    show_frame(axes, image, f"Model {prediction.model}; in red, {paths[0].probability:.0%}")
    axes.add_patch(Rectangle(tuple(ltwh[:2]), ltwh[2], ltwh[3], fill=False, color="cyan"))
    draw_paths(axes, [path.points for path in paths], [path.probability for path in paths])
    return _png(figure)


def forecast_png(forecast: "Forecast") -> bytes:
    figure, (axes,) = panels(1, 1, 5, 4)
    paths = [np.vstack([forecast.position, points]) for points in forecast.points]
    draw_paths(axes, paths, forecast.probabilities.tolist())
    axes.plot(*forecast.position, "o", color="cyan", zorder=6)
    axes.set(facecolor="#1c2433", xlabel="x (px)", ylabel="y (px)")
    axes.set_aspect("equal", "datalim")
    axes.invert_yaxis()
    title = f"{forecast.camera}, track {forecast.track}: {forecast.seconds[-1]:g} s"
    axes.set_title(f"{title} after frame {forecast.frame}", fontsize=10, parse_math=False)
    return _png(figure)


def forecasts_png(site: Site, forecasts: Sequence["Forecast"]) -> bytes:
    from onward.report.forecasts import plot_forecasts

    return _png(plot_forecasts(site, forecasts))


def ranking_png(ranking: "Ranking") -> bytes:
    """A row for each query: its crop, then its best matches, in green where they are called one."""
    order = ranking.order[:MOST_QUERIES, :MOST_MATCHES]
    figure, axes = panels(len(order), order.shape[1] + 1, 1.15, 1.5)
    unused = iter(axes)
    for query, best in enumerate(order):
        show_frame(next(unused), ranking.a[query][0].pixels(), f"a[{query}]")
        for row, panel in zip(best, unused, strict=False):
            title = f"b[{row}]  {ranking.probabilities[query, row]:.0%}"
            show_frame(panel, ranking.b[row][0].pixels(), title)
            panel.title.set_color(
                "tab:green" if ranking.scores[query, row] > ranking.threshold else "0.45"
            )
    return _png(figure)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90, bbox_inches="tight")
    return file.getvalue()
