"""What every plot shares: making a figure, showing a frame, and saving."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from onward.core.errors import OnwardError
from onward.core.types import FilePath, Image
from onward.io.output import atomic


def panels(rows: int, columns: int, width_in: float, height_in: float) -> tuple[Figure, list[Axes]]:
    """A figure outside pyplot's global state, and its axes in reading order, each of this size."""
    figure = Figure((columns * width_in, rows * height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def show_frame(axes: Axes, image: Image, title: str = "") -> None:
    """Show a frame in its own pixel coordinates, which later drawing won't shift."""
    height, width = image.shape[:2]
    axes.imshow(image, extent=(0, width, height, 0))
    axes.set_autoscale_on(False)
    axes.set_axis_off()
    axes.set_title(title, fontsize=10, parse_math=False)


def save_figure(figure: Figure, path: FilePath) -> None:
    if Path(path).suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes():
        raise OnwardError(f"{path}: name the plot .png, .jpg, .svg or .pdf")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130, bbox_inches="tight")
