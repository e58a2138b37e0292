"""Is it the same one? Fitting a matcher for two cameras, scoring with it, and keeping it."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.features.embedder import Embedder
from onward.io.crop_lists import Crop, Items, as_track
from onward.io.model_file import Stored, nest, read_model, unnest, write_model
from onward.matching.baselines import BaselineComparer
from onward.matching.calibration import Calibration, HeldOut, hold_out
from onward.matching.comparer import Comparer, Examples, Scorer, arrays_of
from onward.matching.deep import KINDS, DeepComparer
from onward.matching.described import Cells, Described
from onward.matching.inputs import CropSource, PairSource, as_described, as_examples, as_items
from onward.matching.options import Method, Odds, PixelOptions, Side, checked
from onward.matching.pixels import Sampling
from onward.matching.ranking import Ranking
from onward.matching.reduction import Reduction
from onward.matching.stauffer import StaufferComparer
from onward.matching.unfitted import UnfittedComparer

KIND = "match"
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Matcher:
    """Scores crops from camera a against crops from camera b. `Matcher()` needs no pairs.

    Crops are a path as `onward match` takes it, an (H, W, 3) uint8 RGB array, a `Crop`, or a
    sequence of those. An item that is itself a sequence is a track, and is scored as one.

    Attributes:
        odds: The prior and costs behind `probability` and `threshold`.
        held_out: What the calibration was fitted on; None where it is only a rough guess.
    """

    method: Method = "onward"
    odds: Odds = field(default_factory=Odds)
    embedder: Embedder | None = None
    comparer: Comparer | None = field(default=None, repr=False)
    fitted_calibration: Calibration | None = None
    held_out: HeldOut | None = field(default=None, repr=False)
    matches: int = 0

    def __post_init__(self) -> None:
        if checked(self.method) != "onward" and self.comparer is None:
            raise OnwardError(f"the method {self.method!r} needs pairs: use `Matcher.fit`")

    @classmethod
    def fit(
        cls,
        a: PairSource,
        b: CropSource | None = None,
        *,
        same: Array | None = None,
        method: Method = "onward",
        options: PixelOptions | None = None,
        odds: Odds | None = None,
        embedder: Embedder | None = None,
        borrow: "Matcher | None" = None,
        quick: bool = False,
        seed: int = 0,
    ) -> "Matcher":
        """Learn from a pairs file, two folders, or two sequences of crops whose rows go together.

        Args:
            same: For sequences, false where a row is a known non-match.
            options: For the paper's method and its baselines.
            embedder: The user's network, which the default method fuses in.
            borrow: A default matcher whose template is leant on while pairs are few.
            quick: Skip calibration and keep nothing for `update`: five times as fast, and small.
        """
        if checked(method) == "onward" and options not in (None, PixelOptions()):
            raise OnwardError("the method 'onward' has none of the paper's pixel options")
        if options and method != "stauffer" and (options.parts or options.templates > 1):
            raise OnwardError(
                f"only 'stauffer' has latent parts or several templates, not {method!r}"
            )
        if method != "onward" and embedder:
            raise OnwardError(f"only the method 'onward' takes an embedder, not {method!r}")
        examples = as_examples(a, b, same, method, embedder)
        reduction = None
        if method == "onward" and examples.a.full:
            spread = np.unique(np.linspace(0, len(examples) - 1, 128).astype(int))
            reduction = Reduction.fit(Cells.joined([examples.a[spread], examples.b[spread]]))
            examples = replace(examples, a=reduction(examples.a), b=reduction(examples.b))
        fit = partial(_fit, method, options or PixelOptions(), borrow, seed, examples)
        comparer = fit(examples)
        if isinstance(comparer, DeepComparer):
            comparer = replace(
                comparer, reduction=reduction, matches=None if quick else comparer.matches
            )
        elif quick and isinstance(comparer, StaufferComparer):
            comparer = replace(comparer, sums=())
        held = None if quick else hold_out(examples, fit, seed)
        calibration = _calibrated(held)
        matches = int(examples.same.sum())
        return cls(method, odds or Odds(), embedder, comparer, calibration, held, matches)

    def update(
        self,
        a: PairSource,
        b: CropSource | None = None,
        *,
        same: Array | None = None,
        forget: float = 0.0,
        seed: int = 0,
    ) -> "Matcher":
        """A matcher that has also learned these pairs. Earlier ones lose the share `forget`."""
        if not 0 <= forget <= 1:
            raise OnwardError(f"`forget` is from 0 to 1, not {forget}")
        examples = as_examples(a, b, same, self.method, self.embedder)
        if self.comparer is None:
            return self.fit(examples, odds=self.odds, embedder=self.embedder, seed=seed)
        comparer = self.comparer.updated(examples, 1 - forget)
        if isinstance(comparer, DeepComparer) and comparer.matches:
            fit = partial(DeepComparer.fit, seed=seed, whole=comparer.matches)
            held = hold_out(comparer.matches, fit, seed)
        else:  # The earlier crops are gone, so their held-out scores stand in for them.
            held = hold_out(examples, partial(self.comparer.updated, keep=1 - forget), seed)
            if held and (earlier := self.held_out):
                held = HeldOut.joined(
                    [replace(earlier, weights=(1 - forget) * earlier.weights), held]
                )
        return replace(
            self,
            comparer=comparer,
            fitted_calibration=_calibrated(held) or self.fitted_calibration,
            held_out=held or self.held_out,
            matches=self.matches + int(examples.same.sum()),
        )

    def describe(self, crops: CropSource) -> Described:
        """The features of crops, which this matcher's other calls take in their place."""
        reduction = self.comparer.reduction if isinstance(self.comparer, DeepComparer) else None
        return as_described(crops, self.method, self.embedder, reduction)

    def score(self, a: CropSource, b: CropSource) -> Array:
        """(A, B) scores, higher when more alike. None depends on the other crops in the call."""
        first, second = self.describe(a), self.describe(b)
        comparer = self._scorer
        scores = np.empty((len(first), len(second)), np.float32)
        gallery = [comparer.prepare(second[rows], "b") for rows in _blocks(len(second))]
        for rows in _blocks(len(first)):
            probes = comparer.prepare(first[rows], "a")
            for columns, block in zip(_blocks(len(second)), gallery, strict=True):
                scores[rows, columns] = self._weighed(comparer.compare(probes, block, False))
        return scores

    def rank(self, a: FilePath | Crop | Items, b: FilePath | Crop | Items) -> Ranking:
        """`score` with its probabilities and crops, which a notebook shows as the best matches."""
        first, second = ([as_track(item) for item in as_items(crops)] for crops in (a, b))
        scores = self.score(first, second)
        return Ranking(first, second, scores, self.probability(scores), self.threshold)

    def score_pairs(self, a: CropSource, b: CropSource, rows_a: Array, rows_b: Array) -> Array:
        """(N,) scores of `a[rows_a[n]]` against `b[rows_b[n]]`, without scoring all pairs."""
        first, second = self.describe(a), self.describe(b)
        comparer = self._scorer
        rows_a, rows_b = np.asarray(rows_a), np.asarray(rows_b)
        scores = np.empty(len(rows_a), np.float32)
        order = np.argsort(rows_a, kind="stable")
        # Pairs that are near in time share most of their rows, so take them in large runs.
        for run in _blocks(len(order), 128 * _BLOCK):
            pairs = order[run]
            x, at_x = _prepared(comparer, first, rows_a[pairs], "a")
            y, at_y = _prepared(comparer, second, rows_b[pairs], "b")
            for part in _blocks(len(pairs), 64):
                sides = [t[at_x[part]] for t in x], [t[at_y[part]] for t in y]
                scores[pairs[part]] = self._weighed(comparer.compare(*sides, True))
        return scores

    def likelihoods(self, a: CropSource, b: CropSource) -> Array:
        """The paper's (2, A, B) match and non-match likelihoods, Eq. 6."""
        if not isinstance(comparer := self.comparer, StaufferComparer):
            raise OnwardError("only a fitted 'stauffer' matcher has the paper's likelihoods")
        sides = comparer.prepare(self.describe(a), "a"), comparer.prepare(self.describe(b), "b")  # type: ignore[arg-type]
        return comparer.likelihoods(*sides, aligned=False).numpy()

    def probability(self, scores: Array) -> Array:
        """The chance of a match, among pairs of which a share `odds.prior` are matches."""
        return self.calibration.probability(scores.astype(float), self.odds.prior)

    @property
    def threshold(self) -> float:
        """The score above which calling a match costs least, under `odds`."""
        return self.calibration.threshold(self.odds)

    @property
    def calibration(self) -> Calibration:
        return self.fitted_calibration or Calibration.guess(self.method, self.matches)

    @property
    def _scorer(self) -> Scorer:
        return self.comparer or UnfittedComparer()

    def _weighed(self, evidence: Tensor) -> Array:
        if not self.fitted_calibration:
            weights = torch.ones(len(evidence))
            if len(evidence) == len(KINDS):  # The user's embeddings get half the say.
                weights[-1] = len(KINDS) - 1
            return torch.tensordot(weights / weights.sum(), evidence, 1).numpy()
        return torch.tensordot(torch.tensor(self.fitted_calibration.weights), evidence, 1).numpy()

    def save(self, path: FilePath) -> None:
        write_model(path, KIND, self.stored())

    @classmethod
    def load(cls, path: FilePath) -> "Matcher":
        stored = read_model(path, KIND)
        try:
            return cls.from_stored(stored)
        except (KeyError, TypeError, ValueError, OnwardError) as error:
            raise OnwardError(f"{path}: the model is damaged or too new: {error}") from error

    def stored(self) -> Stored:
        """Settings and arrays, for this matcher's own file or for a part of another."""
        inner = self.comparer.stored() if self.comparer else Stored({}, {})
        arrays = nest("comparer", inner.arrays)
        arrays |= nest("held_out", arrays_of(self.held_out))
        if self.embedder:
            arrays["embedder"] = np.frombuffer(self.embedder.network, np.uint8)
        settings = {
            "method": self.method,
            "odds": asdict(self.odds),
            "embedder": self.embedder and self.embedder.name,
            "comparer": inner.settings,
            "calibration": self.fitted_calibration and asdict(self.fitted_calibration),
            "matches": self.matches,
        }
        return Stored(settings, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> "Matcher":
        settings, arrays = stored.settings, stored.arrays
        method, odds, calibration = (
            checked(settings["method"]),
            settings["odds"],
            settings["calibration"],
        )
        inner = Stored(settings["comparer"], unnest("comparer", arrays))
        held = unnest("held_out", arrays)
        return cls(
            method,
            Odds(odds["prior"], tuple(odds["costs"])),
            settings["embedder"] and Embedder(settings["embedder"], arrays["embedder"].tobytes()),
            _restored(method, inner) if inner.settings else None,
            calibration and Calibration(**calibration),
            HeldOut(**held) if held else None,
            settings["matches"],
        )


def _fit(
    method: Method,
    options: PixelOptions,
    borrow: Matcher | None,
    seed: int,
    whole: Examples[Any],
    examples: Examples[Any],
) -> Comparer:
    if method == "onward":
        lender = borrow and borrow.comparer
        start = lender.parts.template if isinstance(lender, DeepComparer) else None
        return DeepComparer.fit(examples, seed, start, whole)
    if method == "stauffer":
        return StaufferComparer.fit(examples, options, seed)
    return BaselineComparer.fit(method, examples, options, seed)


def _calibrated(held: HeldOut | None) -> Calibration | None:
    return Calibration.fit(held, own=len(held.evidence) == len(KINDS)) if held else None


def _restored(method: Method, stored: Stored) -> Comparer:
    if method == "onward":
        return DeepComparer.from_stored(stored)
    if method == "stauffer":
        return StaufferComparer.from_stored(stored)
    return BaselineComparer(method, Sampling.from_stored(stored))


def _prepared(
    comparer: Scorer, described: Described, rows: Array, side: Side
) -> tuple[list[Tensor], Tensor]:
    """The distinct rows prepared, and where each of `rows` is among them."""
    distinct, places = np.unique(rows, return_inverse=True)
    return comparer.prepare(described[distinct], side), torch.tensor(places)


def _blocks(count: int, size: int = _BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
