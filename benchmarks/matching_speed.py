"""How fast matchers fit and score.

python benchmarks/matching_speed.py DATA

DATA holds pairs/viper/a, pairs/viper/b, pairs/prid450s/a and pairs/prid450s/b.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import best_seconds

from onward.io.pair_lists import read_pairs
from onward.matching import Matcher, describe

SIDE = 1000
FITTED = 300
LITERAL_PAIRS = 400


def literal_likelihood(u: np.ndarray, v: np.ndarray, template: np.ndarray) -> float:
    """Eq. 6 for one pair, as fast as NumPy has it: float32, one product, and nothing copied."""
    kernel = np.column_stack([u, -(u * u).sum(1) / 2, np.ones_like(u[:, 0])]) @ np.vstack(
        [v.T, np.ones_like(v[:, 0]), -(v * v).sum(1) / 2]
    )
    return float(np.exp(kernel, out=kernel).ravel() @ template.ravel())


def default_method(folder: Path) -> None:
    pairs = read_pairs(folder / "a", folder / "b")
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["ONWARD_CACHE"] = empty_cache
        started = time.perf_counter()
        matcher = Matcher.fit(pairs.a[:FITTED], pairs.b[:FITTED])
        print(f"fit {FITTED} pairs, features included: {time.perf_counter() - started:.1f} s")
        rows = np.arange(SIDE) % FITTED  # Repeated crops take as long to score as different ones.
        a, b = (matcher.describe(tracks[:FITTED])[rows] for tracks in (pairs.a, pairs.b))
    seconds = best_seconds(lambda: matcher.score(a, b), 3)
    print(f"score {SIDE} × {SIDE} described crops: {seconds:.2f} s")


def papers_method(folder: Path) -> None:
    pairs = read_pairs(folder / "a", folder / "b")
    a, b = (describe(tracks, "stauffer") for tracks in (pairs.a, pairs.b))
    matcher = Matcher.fit(a[:FITTED], b[:FITTED], method="stauffer")
    rows = FITTED + np.arange(SIDE) % (len(a) - FITTED)
    a, b = a[rows], b[rows]
    ours = best_seconds(lambda: matcher.score(a, b), 3) / SIDE**2

    sampling, [sums] = matcher.comparer.sampling, matcher.comparer.sums
    templates = [template / template.sum() for template in sums.templates()]
    count = round(LITERAL_PAIRS**0.5)
    first, second = (
        sampling.shots([track[0] for track in crops.tracks[:count]], side)[0].numpy()
        for crops, side in ((a, "a"), (b, "b"))
    )

    def literal(template: np.ndarray) -> np.ndarray:
        return np.array([[literal_likelihood(u, v, template) for v in second] for u in first])

    theirs = best_seconds(lambda: literal(templates[0]), 3) / count**2
    exact = np.array([literal(template) for template in templates])
    likelihoods = np.abs(matcher.likelihoods(a[:count], b[:count]) / exact - 1).max()
    scores = np.abs(matcher.score(a[:count], b[:count]) / (exact[0] / exact.sum(0)) - 1).max()
    print(
        f"stauffer, both templates: {1e6 * ours:.2f} µs a pair; NumPy, the match template alone: "
        f"{1e6 * theirs:.0f} µs; {theirs / ours:.0f} times as fast. The worst of {count**2} pairs "
        f"is off by {likelihoods:.2%} in a likelihood and {scores:.2%} in the score"
    )


if __name__ == "__main__":
    default_method(Path(sys.argv[1], "pairs/viper"))
    for name in ("viper", "prid450s"):
        print(f"{name}: ", end="")
        papers_method(Path(sys.argv[1], "pairs", name))
