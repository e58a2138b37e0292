"""Values as the page writes them: colours, points, pictures and durations."""

from base64 import b64encode

from onward.core.types import Array
from onward.stitching import Stitched

# White text can be read on each.
_COLOURS = (
    *("#2f6fde", "#c2570c", "#0d8468", "#9846d1", "#cf3672"),
    *("#0c7f9e", "#8a7000", "#5458d6", "#4d7c0f", "#b4413c"),
)


def camera_colours(result: Stitched) -> dict[str, str]:
    """Every camera, in the site's order."""
    names = dict.fromkeys([*result.source.sizes, *result.sightings.camera.tolist()])
    return {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(names)}


def svg_points(xy: Array) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in xy.tolist())


def data_uri(file: bytes, kind: str = "webp") -> str:
    return f"data:image/{kind};base64,{b64encode(file).decode()}"


def duration(seconds: float) -> str:
    if abs(seconds) < 100:
        return f"{seconds:.1f} s".replace("-", "−")
    if abs(seconds) < 6000:
        return f"{seconds / 60:.1f} min".replace("-", "−")
    return f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
