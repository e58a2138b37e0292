"""The default method: learn which parts correspond, then learn how to compare them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.features.cells import GROUPS, RECIPE
from onward.io.model_file import Stored, nest, unnest
from onward.matching.comparer import Examples, arrays_of, products
from onward.matching.described import Cells
from onward.matching.metric import Metric
from onward.matching.options import SIDES, Side
from onward.matching.parts import BANDS, LOOKS, PARTS, Parts
from onward.matching.reduction import Reduction

FAMILIES = tuple(dict.fromkeys(family for family, _ in GROUPS))
KINDS = (*FAMILIES, "bands", "looks", "own")  # The first few compare parts, a family each.
MOST_PAIRS = 1500  # The metric's cost is cubic in the pairs, and its gain has levelled off.
_BROAD_CHANNELS = 24  # Bands and looks use only each group's strongest channels, its last.
_OFFSET_PAIRS = 3  # With this many pairs, half of the offset between the cameras is believed.


@dataclass(frozen=True)
class DeepComparer:
    """Regions, and a metric for each kind of evidence.

    Attributes:
        reduction: None if the pairs came already reduced.
        centres: (2, regions, channels) each camera's mean regions.
        own_centres: (2, width) each camera's mean of the user's embeddings.
        metrics: In the order of `KINDS`, the last only with embeddings.
        matches: What it learned from, kept only so that it can be updated.
    """

    reduction: Reduction | None
    parts: Parts
    centres: Array
    own_centres: Array
    metrics: tuple[Metric, ...]
    matches: Examples[Cells] | None
    seed: int

    @classmethod
    def fit(
        cls,
        examples: Examples[Cells],
        seed: int = 0,
        start: Array | None = None,
        whole: Examples[Cells] | None = None,
    ) -> "DeepComparer":
        """Learn from rows that are already reduced.

        Args:
            start: A template to lean on.
            whole: The pairs that these are a fold of. Scores fall as pairs are added, which
                would bias a calibration on folds, so they are kept at the level of the whole.
        """
        order = np.random.default_rng(seed).permutation(np.flatnonzero(examples.same))
        best = order[np.argsort(-examples.weights[order], kind="stable")][:MOST_PAIRS]
        matches = examples[np.sort(best[examples.weights[best] > 0])]
        parts = Parts.fit(matches, start, seed)
        sides = list(zip((matches.a, matches.b), SIDES, strict=True))
        pooled = [torch.cat([parts.pool(x, side) for x in cells.blocks()]) for cells, side in sides]
        own = [torch.tensor(cells.own) for cells, _ in sides]
        centres = _centres(pooled, matches.weights), _centres(own, matches.weights)
        fitted = cls(None, parts, *centres, (), matches, seed)
        a, b = map(fitted._vectors, pooled, own, SIDES)
        sample = len(matches) / min(MOST_PAIRS, whole.same.sum()) if whole else 1
        metrics = (Metric.fit(x, y, matches.weights, sample) for x, y in zip(a, b, strict=True))
        return replace(fitted, metrics=tuple(metrics))

    def reduced(self, cells: Cells) -> Cells:
        """Rows in the form that this model was fitted on."""
        given, needed = cells.own.shape[1], self.own_centres.shape[1]
        if given != needed:
            raise OnwardError(
                f"the model takes {needed} embedding values a crop, but these crops have {given}"
            )
        if self.reduction and cells.full:
            cells = self.reduction(cells)
        if cells.values.shape[1:] != self.parts.means.shape[1:]:
            raise OnwardError("these crops were reduced differently from the model's pairs")
        return cells

    def prepare(self, described: Cells, side: Side) -> list[Tensor]:
        blocks = (
            self._vectors(self.parts.pool(cells, side), torch.tensor(cells.own), side)
            for cells in self.reduced(described).blocks()
        )
        kinds = zip(self.metrics, zip(*blocks, strict=True), strict=True)
        return [metric.embed(torch.cat(vectors), side) for metric, vectors in kinds]

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        return products(a, b, aligned)

    def agreement(self, a: Cells, b: Cells) -> Array:
        """(N, PARTS) the cosine between each part of aligned rows, before any metric."""
        first, second = (
            self._centred(self.parts.pool(self.reduced(cells), side), side)[:, :PARTS]
            for cells, side in zip((a, b), SIDES, strict=True)
        )
        return functional.cosine_similarity(first, second, dim=3).mean(2).numpy()

    def _centred(self, pooled: Tensor, side: Side) -> Tensor:
        """(N, regions, groups, channels of a group)."""
        centred = pooled - torch.tensor(self.centres[SIDES.index(side)])
        return centred.unflatten(2, (len(GROUPS), -1))

    def _vectors(self, pooled: Tensor, own: Tensor, side: Side) -> list[Tensor]:
        """A unit vector for each kind of evidence, in which groups of channels count alike."""
        parts, bands, looks = self._centred(pooled, side).split([PARTS, BANDS, LOOKS], dim=1)
        sizes = [sum(family == wanted for family, _ in GROUPS) for wanted in FAMILIES]
        vectors = [
            *functional.normalize(parts, dim=3).split(sizes, dim=2),
            functional.normalize(bands[..., -_BROAD_CHANNELS:], dim=3),
            functional.normalize(looks[..., -_BROAD_CHANNELS:].transpose(1, 2).flatten(2), dim=2),
            own - torch.tensor(self.own_centres[SIDES.index(side)]),
        ]
        return [functional.normalize(x.flatten(1), dim=1) for x in vectors if x.numel()]

    def updated(self, examples: Examples[Cells], keep: float) -> "DeepComparer":
        if self.matches is None:
            raise OnwardError("this matcher kept no pairs, so it can't be updated: fit a new one")
        fresh = replace(examples, a=self.reduced(examples.a), b=self.reduced(examples.b))
        fitted = self.fit(fresh.after(self.matches, keep), self.seed)
        return replace(fitted, reduction=self.reduction)

    def stored(self) -> Stored:
        arrays = {"centres": self.centres, "own_centres": self.own_centres}
        named: dict[str, object] = {"parts": self.parts, "reduction": self.reduction}
        named |= zip(KINDS, self.metrics, strict=False)
        if self.matches:
            named |= {"matches": self.matches, "a": self.matches.a, "b": self.matches.b}
        for name, item in named.items():
            arrays |= nest(name, arrays_of(item))
        return Stored({"features": RECIPE, "seed": self.seed}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> "DeepComparer":
        if (recipe := stored.settings["features"]) != RECIPE:
            raise OnwardError(f"it needs the features {recipe!r}")
        arrays = stored.arrays
        reduction, known = unnest("reduction", arrays), unnest("matches", arrays)
        metrics = (unnest(kind, arrays) for kind in KINDS)
        matches = None
        if known:
            matches = Examples(Cells(**unnest("a", arrays)), Cells(**unnest("b", arrays)), **known)
        return cls(
            Reduction(**reduction) if reduction else None,
            Parts(**unnest("parts", arrays)),
            arrays["centres"],
            arrays["own_centres"],
            tuple(Metric(**metric) for metric in metrics if metric),
            matches,
            stored.settings["seed"],
        )


def _centres(sides: list[Tensor], weights: Array) -> Array:
    """Each camera's mean, drawn towards their common mean while pairs are few."""
    shares = torch.tensor(weights / weights.sum(), dtype=torch.float32)
    means = torch.stack([torch.tensordot(shares, x, dims=1) for x in sides])
    trust = float(weights.sum() / (weights.sum() + _OFFSET_PAIRS))
    return (trust * means + (1 - trust) * means.mean(0)).numpy()
