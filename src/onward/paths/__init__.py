"""Where an object will go, from one frame."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onward.paths.cheapest import CheapestPaths as CheapestPaths
    from onward.paths.cheapest import cheapest_paths as cheapest_paths
    from onward.paths.predictor import PathPredictor as PathPredictor

# Each name loads on first use, so that the planner doesn't wait for torch, nor the reverse.
_HOMES = {"CheapestPaths": "cheapest", "PathPredictor": "predictor", "cheapest_paths": "cheapest"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
