"""The default method: learn which parts correspond, then learn how to compare them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.features.cells import GROUPS, RECIPE
from onward.io.model_file import Stored, nest, unnest
from onward.matching.comparer import Examples, products
from onward.matching.described import Cells
from onward.matching.metric import Metric
from onward.matching.options import SIDES, Side
from onward.matching.parts import Parts
from onward.matching.reduction import Reduction

FAMILIES = tuple(dict.fromkeys(family for family, _ in GROUPS))
MOST_PAIRS = 1500  # The metric's cost is cubic in the pairs, and its gain has levelled off.
_OFFSET_PAIRS = 3  # With this many pairs, half of the offset between the cameras is believed.


@dataclass(frozen=True)
class DeepComparer:
    """Parts, and a metric for each family of features and for the user's embeddings.

    Attributes:
        widths: Of the groups of channels that it reads, after any `reduction`.
        centres: (2, K, channels) each camera's mean parts.
        own_centres: (2, width) each camera's mean embedding.
        metrics: One for each of `kinds`; none without pairs.
        matches: What it learned from, kept only so that it can be updated.
    """

    widths: tuple[int, ...]
    reduction: Reduction | None
    parts: Parts
    centres: Array
    own_centres: Array
    metrics: tuple[Metric, ...] = ()
    matches: Examples[Cells] | None = None
    seed: int = 0

    @classmethod
    def unfitted(cls, like: Cells) -> "DeepComparer":
        """The comparison that needs no pairs, for rows of the same form as these."""
        parts = Parts.unfitted(like.grid, like.widths[0])
        centres = np.zeros((2, parts.places.shape[1], sum(like.widths)), np.float32)
        return cls(like.widths, None, parts, centres, np.zeros((2, like.own.shape[1]), np.float32))

    @classmethod
    def fit(
        cls, examples: Examples[Cells], seed: int = 0, start: Array | None = None
    ) -> "DeepComparer":
        """Learn from rows that are already reduced. `start` is a template to lean on."""
        rows = np.flatnonzero(examples.same)
        order = np.random.default_rng(seed).permutation(rows)
        best = order[np.argsort(-examples.weights[order], kind="stable")][:MOST_PAIRS]
        matches = examples[np.sort(best)]
        parts = Parts.fit(matches, start, seed)
        pooled = [parts.pool(matches.a, "a"), parts.pool(matches.b, "b")]
        own = [torch.tensor(matches.a.own), torch.tensor(matches.b.own)]
        centres = (_centres(x, matches.weights) for x in (pooled, own))
        fitted = cls(matches.a.widths, None, parts, *centres, matches=matches, seed=seed)
        a, b = (fitted._vectors(*sided) for sided in zip(pooled, own, SIDES, strict=True))
        metrics = (Metric.fit(x, y, matches.weights) for x, y in zip(a, b, strict=True))
        return replace(fitted, metrics=tuple(metrics))

    @property
    def kinds(self) -> tuple[str, ...]:
        return (*FAMILIES, "own") if self.own_centres.size else FAMILIES

    def reduced(self, cells: Cells) -> Cells:
        """Rows in the form that this model was fitted on."""
        given, needed = cells.own.shape[1], self.own_centres.shape[1]
        if given != needed:
            raise OnwardError(
                f"the model takes {needed} embedding values a crop, but these crops have {given}"
            )
        if self.reduction and cells.widths != self.widths:
            cells = self.reduction(cells)
        if cells.widths != self.widths or cells.values.shape[1] != self.parts.places.shape[2]:
            raise OnwardError("these crops were reduced differently from the model's pairs")
        return cells

    def prepare(self, described: Cells, side: Side) -> list[Tensor]:
        cells = self.reduced(described)
        vectors = self._vectors(self.parts.pool(cells, side), torch.tensor(cells.own), side)
        if not self.metrics:
            return vectors
        return [metric.embed(x, side) for metric, x in zip(self.metrics, vectors, strict=True)]

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        return torch.stack([products(x, y, aligned) for x, y in zip(a, b, strict=True)])

    def part_vectors(self, pooled: Tensor, side: Side) -> list[Tensor]:
        """(N, K, width) unit vectors for each family, in which its groups count alike."""
        centred = pooled - torch.tensor(self.centres[SIDES.index(side)])
        groups = [functional.normalize(x, dim=2) for x in centred.split(list(self.widths), dim=2)]
        families = (
            [x for x, (family, _) in zip(groups, GROUPS, strict=True) if family == wanted]
            for wanted in FAMILIES
        )
        return [torch.cat(members, dim=2).div_(len(members) ** 0.5) for members in families]

    def _vectors(self, pooled: Tensor, own: Tensor, side: Side) -> list[Tensor]:
        vectors = [x.flatten(1).div_(x.shape[1] ** 0.5) for x in self.part_vectors(pooled, side)]
        if self.own_centres.size:
            centre = torch.tensor(self.own_centres[SIDES.index(side)])
            vectors.append(functional.normalize(own - centre, dim=1))
        return vectors

    def updated(self, examples: Examples[Cells], keep: float) -> "DeepComparer":
        if self.matches is None:
            raise OnwardError("this matcher kept no pairs, so it can't be updated: fit a new one")
        fresh = replace(examples, a=self.reduced(examples.a), b=self.reduced(examples.b))
        fitted = self.fit(fresh.after(self.matches, keep), self.seed)
        return replace(fitted, reduction=self.reduction)

    def stored(self) -> Stored:
        arrays = {"centres": self.centres, "own_centres": self.own_centres}
        arrays |= nest("parts", asdict(self.parts))
        if self.reduction:
            arrays |= nest("reduction", asdict(self.reduction))
        for kind, metric in zip(self.kinds, self.metrics, strict=False):
            arrays |= nest(kind, {f.name: getattr(metric, f.name) for f in fields(metric)})
        if matches := self.matches:
            arrays |= {"identities": matches.identities, "weights": matches.weights}
            for side, cells in zip(SIDES, (matches.a, matches.b), strict=True):
                arrays |= nest(
                    side, {"values": cells.values, "weights": cells.weights, "own": cells.own}
                )
        return Stored({"features": RECIPE, "widths": self.widths, "seed": self.seed}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> "DeepComparer":
        if (recipe := stored.settings["features"]) != RECIPE:
            raise OnwardError(f"the model needs the features {recipe!r} of a newer Onward")
        arrays, widths = stored.arrays, tuple(stored.settings["widths"])
        reduction = unnest("reduction", arrays)
        metrics = (unnest(kind, arrays) for kind in (*FAMILIES, "own"))
        matches = None
        if "identities" in arrays:
            a, b = (Cells(**unnest(side, arrays), widths=widths) for side in SIDES)
            matches = Examples(a, b, arrays["identities"], arrays["weights"])
        return cls(
            widths,
            Reduction(**reduction) if reduction else None,
            Parts(**unnest("parts", arrays)),
            arrays["centres"],
            arrays["own_centres"],
            tuple(Metric(**metric) for metric in metrics if metric),
            matches,
            stored.settings["seed"],
        )


def flat_vectors(cells: Cells) -> Array:
    """(N, D) rows of the crops pooled without any pairs. Centre each camera's before comparing."""
    comparer = DeepComparer.unfitted(cells)
    return torch.cat(comparer.prepare(cells, "a"), dim=1).div_(len(comparer.kinds) ** 0.5).numpy()


def _centres(sides: list[Tensor], weights: Array) -> Array:
    """Each camera's mean, drawn towards their common mean while pairs are few."""
    shares = torch.tensor(weights / weights.sum(), dtype=torch.float32)
    means = torch.stack([torch.tensordot(shares, x, dims=1) for x in sides])
    trust = float(weights.sum() / (weights.sum() + _OFFSET_PAIRS))
    return (trust * means + (1 - trust) * means.mean(0)).numpy()
