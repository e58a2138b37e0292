"""Comparing matchers: fit on a random half of the objects, rank the other half, and repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.spelling import unknown
from onward.core.types import Array, FilePath
from onward.features.embedder import Embedder
from onward.io.crop_lists import Track
from onward.io.pair_lists import Pairs, read_pairs
from onward.matching import Matcher, Odds, PixelOptions, describe
from onward.matching.comparer import Examples
from onward.matching.options import METHODS, Method, checked
from onward.matching.results import FALSE_RATES, MatchFigures
from onward.metrics.matching import cmc, mean_average_precision, reliability, roc, roc_area

UNFITTED = "no-pairs"
CHOICES = (*METHODS, UNFITTED)
_RANKS = 20
_MOST_CROPS = 5000  # on a side of one split's test


def evaluate_matchers(
    pairs: Pairs | FilePath,
    methods: Sequence[str] = CHOICES,
    *,
    splits: int = 5,
    most_pairs: int | None = None,
    options: PixelOptions | None = None,
    odds: Odds | None = None,
    embedder: Embedder | None = None,
    seed: int = 0,
) -> list[MatchFigures]:
    """Camera a's crops are the queries and camera b's the gallery, on the same splits for all.

    `stauffer` is also reported by its two likelihoods alone, as in the paper's Fig. 4.

    Args:
        most_pairs: Fit on the pairs of only this many objects.
        options: For the paper's method and its baselines.
    """
    for method in methods:
        if method not in CHOICES:
            raise OnwardError(unknown("method", method, CHOICES))
    if splits < 1 or (most_pairs is not None and most_pairs < 1):
        raise OnwardError("there must be at least one split, and one pair to fit on")
    known = pairs if isinstance(pairs, Pairs) else read_pairs(pairs)
    plans = [split_pairs(known, seed + n, most_pairs) for n in range(splits)]
    odds, described, figures = odds or Odds(), {}, []
    for method in dict.fromkeys(methods):
        form: Method = "onward" if method in ("onward", UNFITTED) else "stauffer"
        if form not in described:
            described[form] = [describe(x, form, embedder=embedder) for x in (known.a, known.b)]
        a, b = described[form]
        examples: Examples[Any] = Examples(a, b, known.identities, np.ones(len(a)))
        outcomes = defaultdict(list)
        for train, queries, gallery in progress(plans, f"Evaluating {method}"):
            matcher = Matcher(odds=odds)
            if method != UNFITTED:
                chosen = options if form == "stauffer" else None
                if chosen and method != "stauffer":
                    chosen = replace(chosen, parts=None, templates=1)
                matcher = Matcher.fit(
                    examples[train], method=checked(method), options=chosen, odds=odds, seed=seed
                )
            same = known.identities[queries, :1] == known.identities[gallery, 1]
            for name, scores, chances in _scored(method, matcher, a[queries], b[gallery]):
                outcomes[name].append((scores, same, chances))
        figures += [_figures(name, found, odds.prior) for name, found in outcomes.items()]
    return figures


def split_pairs(
    pairs: Pairs, seed: int, most_pairs: int | None = None
) -> tuple[Array, Array, Array]:
    """The rows to fit on, of the queries, and of the gallery."""
    first, second = pairs.identities.T
    objects = np.random.default_rng(seed).permutation(np.unique(first[first == second]))
    if len(objects) < 4:
        raise OnwardError(f"evaluating needs the matches of 4 objects or more, not {len(objects)}")
    train, test = np.split(objects, [len(objects) // 2])
    unused = objects[len(train[:most_pairs]) :]
    rows = np.flatnonzero((first == second) & np.isin(first, test))
    queries, gallery = _distinct(pairs.a, rows), _distinct(pairs.b, rows)
    if (most := max(len(queries), len(gallery))) > _MOST_CROPS:
        raise OnwardError(f"a split would test {most:,} crops, over the limit of {_MOST_CROPS:,}")
    return np.flatnonzero(~np.isin(pairs.identities, unused).any(axis=1)), queries, gallery


def _distinct(tracks: list[Track], rows: Array) -> Array:
    """A crop that is in several pairs is tested once."""

    def key(track: Track) -> tuple[object, ...]:
        return tuple(id(c.image) if isinstance(c.image, np.ndarray) else c.image for c in track)

    return np.array(list({key(tracks[row]): row for row in rows}.values()))


def _scored(name: str, matcher: Matcher, a: Any, b: Any) -> Iterator[tuple[str, Array, Any]]:
    scores = matcher.score(a, b)
    yield name, scores, matcher.probability(scores)
    if name == "stauffer":
        match, non_match = matcher.likelihoods(a, b)
        yield "stauffer: match likelihood", match, None
        yield "stauffer: non-match likelihood", non_match, None


def _figures(name: str, outcomes: list[tuple[Array, Array, Any]], prior: float) -> MatchFigures:
    checked_against = None
    if outcomes[0][2] is not None:
        same, chances = (np.concatenate([o[n].ravel() for o in outcomes]) for n in (1, 2))
        checked_against = reliability(chances, same, prior)
    return MatchFigures(
        name,
        np.array([cmc(scores, same, _RANKS) for scores, same, _ in outcomes]),
        np.array([roc(scores, same, FALSE_RATES) for scores, same, _ in outcomes]),
        np.array([mean_average_precision(scores, same) for scores, same, _ in outcomes]),
        np.array([roc_area(scores, same) for scores, same, _ in outcomes]),
        checked_against,
    )
