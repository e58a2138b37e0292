"""Predict where people and vehicles will go, and follow them from camera to camera."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onward.compute.cluster import on_cluster as on_cluster
    from onward.compute.devices import on_device as on_device
    from onward.core.errors import OnwardError as OnwardError
    from onward.core.site import Camera as Camera
    from onward.core.site import Site as Site
    from onward.core.tracks import Tracks as Tracks
    from onward.forecast import Forecaster as Forecaster
    from onward.io.discovery import init_site as init_site
    from onward.io.inspection import inspect as inspect
    from onward.io.site_file import read_site as read_site
    from onward.io.track_files import read_tracks as read_tracks
    from onward.matching import Matcher as Matcher
    from onward.paths.predictor import PathPredictor as PathPredictor
    from onward.report.html import write_report as write_report
    from onward.stitching import Network as Network
    from onward.stitching import stitch as stitch
    from onward.stitching import where_next as where_next

# Each name loads on first use, so that `import onward` doesn't wait for torch.
_HOMES = {
    "Camera": "core.site",
    "Forecaster": "forecast",
    "Matcher": "matching",
    "Network": "stitching",
    "OnwardError": "core.errors",
    "PathPredictor": "paths.predictor",
    "Site": "core.site",
    "Tracks": "core.tracks",
    "init_site": "io.discovery",
    "inspect": "io.inspection",
    "on_cluster": "compute.cluster",
    "on_device": "compute.devices",
    "read_site": "io.site_file",
    "read_tracks": "io.track_files",
    "stitch": "stitching",
    "where_next": "stitching",
    "write_report": "report.html",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'onward' has no attribute {name!r}")
    return getattr(import_module(f"onward.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
