"""What `PathPredictor` needs from a method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, TypeAlias

from onward.core.errors import OnwardError
from onward.core.site import Site
from onward.core.types import Image
from onward.io.model_file import Stored
from onward.paths.query import Prediction, Query

# Answers a query about one frame with at most so many paths.
Answerer: TypeAlias = Callable[[Query, int], Prediction]


@dataclass(frozen=True)
class FitOptions:
    """`effort` scales the examples drawn and the steps taken: 0.5 takes about half as long.

    `preset` and `rewards_only` are for huang2016 alone.
    """

    effort: float = 1.0
    seed: int = 0
    preset: str | None = None
    rewards_only: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.effort <= 20:
            raise OnwardError(f"effort must be above 0 and at most 20, not {self.effort}")

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.effort))


class Method(Protocol):
    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        """Learn from a site, adding to what `earlier` knows."""

    @classmethod
    def from_stored(cls, stored: Stored) -> Self: ...

    def stored(self) -> Stored: ...

    def look(self, image: Image, camera: str) -> Answerer:
        """Do the work that all of a frame's objects share."""
