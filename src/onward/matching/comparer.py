"""What every method learns from, and what it must then be able to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from onward.core.types import Array
from onward.io.model_file import Stored
from onward.matching.described import Cells, Rows, Thumbnails
from onward.matching.options import Side

Form = TypeVar("Form", Cells, Thumbnails)


@dataclass(frozen=True)
class Examples(Generic[Form]):
    """Known pairs, a row each.

    Attributes:
        identities: (N, 2) numbers of the two objects: equal in a match, else a known non-match.
        weights: (N,) how far each pair counts, from 0 to 1.
    """

    a: Form
    b: Form
    identities: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.a[rows], self.b[rows], self.identities[rows], self.weights[rows])

    @property
    def same(self) -> Array:
        return self.identities[:, 0] == self.identities[:, 1]

    def after(self, earlier: Self, keep: float) -> Self:
        """The earlier pairs, counting `keep` times as much as they did, and then these."""
        renumbered = self.identities - self.identities.min() + earlier.identities.max() + 1
        return replace(
            self,
            a=self.a.joined([earlier.a, self.a]),
            b=self.b.joined([earlier.b, self.b]),
            identities=np.concatenate([earlier.identities, renumbered]),
            weights=np.concatenate([keep * earlier.weights, self.weights]),
        )


class Scorer(Protocol):
    """A way to compare crops. It gives one or more kinds of evidence, which a matcher weighs."""

    def prepare(self, described: Any, side: Side) -> list[Tensor]:
        """All the work that needs only one side: tensors with a row for each track."""

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        """(kinds, A, B) evidence for all pairs, or (kinds, N) for rows that are `aligned`."""


class Comparer(Scorer, Protocol):
    """A fitted method."""

    def updated(self, examples: Examples[Any], keep: float) -> Self:
        """The method after more pairs, with the earlier ones counting `keep` times as much."""

    def stored(self) -> Stored: ...


def products(a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
    """For each two tensors, their rows' dot products: all (A, B) of them, or (N,) if `aligned`."""
    rows = ((x.flatten(1), y.flatten(1)) for x, y in zip(a, b, strict=True))
    return torch.stack([(x * y).sum(1) if aligned else x @ y.T for x, y in rows])


def arrays_of(record: object | None) -> dict[str, Array]:
    """The attributes that are arrays, by name."""
    attributes = {} if record is None else vars(record)
    return {name: value for name, value in attributes.items() if isinstance(value, np.ndarray)}
