"""Scoring path predictors on the same samples, as in Huang et al.'s Tables I and II."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from onward.core.errors import OnwardError
from onward.core.geometry import centres
from onward.core.progress import progress
from onward.core.site import Site
from onward.core.spelling import unknown
from onward.core.types import Array, FilePath, Image
from onward.evaluation.path_baselines import NearestTrack, straight_line
from onward.evaluation.path_samples import PathSample, with_frames
from onward.io.output import check_output
from onward.metrics.paths import path_error
from onward.paths.predictor import METHODS, PathPredictor

TOP = 10
RESAMPLES = 2000
# Top-N is the mean over the N first paths, as in the paper, and not the best of them.
MEANS = {"top1": 1, "top5_mean": 5, "top10_mean": 10}


@dataclass(frozen=True, eq=False)
class Answer:
    """One method's (N, 2) `paths` for one sample, best first. `heading` is in degrees."""

    paths: Sequence[Array]
    probabilities: Sequence[float] = (1.0,)
    heading: float | None = None
    model: str = ""
    reward: Array | None = None


# None where the method has nothing to say about a sample's scene.
Contestant = Callable[[PathSample, Image], Answer | None]


@dataclass(frozen=True, eq=False)
class PathScore:
    """How one method did on one sample. `figures` are in pixels unless their names say not."""

    method: str
    model: str
    sample: PathSample
    figures: Mapping[str, float]


def gather_predictors(
    methods: Sequence[str],
    models: Sequence[FilePath],
    site: Site | None,
    keep: FilePath | None = None,
    effort: float = 1.0,
    seed: int = 0,
) -> dict[str, PathPredictor]:
    """Load `models` and fit `methods` on `site`, saving those in `keep`. Mistakes show first."""
    files = {name: keep and Path(keep, f"{name}.safetensors") for name in methods}
    for name, file in files.items():
        if name not in METHODS:
            raise OnwardError(unknown("method", name, list(METHODS)))
        if file:
            check_output(file, models)
    found = {str(model): PathPredictor.load(model) for model in models}
    for name, file in files.items():
        if site is None:
            raise OnwardError(
                "this set has no training part; give a fitted model, or a site to fit on"
            )
        found[name] = PathPredictor.fit(site, name, effort=effort, seed=seed)
        if file:
            found[name].save(file)
            found[name].source = str(file)
    return found


def contestants(
    predictors: Mapping[str, PathPredictor], fitted_on: Site | None = None, heading: bool = False
) -> dict[str, Contestant]:
    """The baselines, then each predictor and any variant of it that needs no fitting.

    Args:
        fitted_on: The site whose tracks the nearest-track baseline copies.
        heading: Tell every method the true heading. The straight line always has it.
    """
    found: dict[str, Contestant] = {"straight line (true heading)": _straight}
    if fitted_on:
        found["nearest track"] = partial(_nearest, NearestTrack.fit(fitted_on), heading)
    for name, predictor in predictors.items():
        for variant, fitted in getattr(predictor.fitted, "variants", dict)().items():
            ablated = PathPredictor(predictor.method, fitted, predictor.source)
            found[f"{name}, {variant}"] = partial(_predicted, ablated, heading)
        found[name] = partial(_predicted, predictor, heading)
    return found


def score_paths(
    methods: Mapping[str, Contestant], samples: Sequence[PathSample]
) -> list[PathScore]:
    """Ask every method about every sample. Scores of several folds can be joined in one list."""
    if not samples:
        raise OnwardError("there are no samples to score")
    scores = []
    for number, image in progress(with_frames(samples), "Scoring paths", len(samples)):
        for name, method in methods.items():
            if answer := method(samples[number], image):
                figures = _figures(answer, samples[number])
                scores.append(PathScore(name, answer.model, samples[number], figures))
    return scores


def summarise(scores: Iterable[PathScore], seed: int = 0) -> list[dict[str, Any]]:
    """A JSON record for each method, with its figures in `total` and by scene in `scenes`."""
    methods: dict[str, dict[str, list[PathScore]]] = {}
    for score in scores:
        methods.setdefault(score.method, {}).setdefault(score.sample.scene, []).append(score)
    return [
        {
            "method": name,
            "models": sorted({score.model for group in scenes.values() for score in group} - {""}),
            "total": _summary([score for group in scenes.values() for score in group], seed),
            "scenes": {scene: _summary(group, seed) for scene, group in scenes.items()},
        }
        for name, scenes in methods.items()
    ]


def _summary(scores: Sequence[PathScore], seed: int) -> dict[str, Any]:
    """Means, with 95% bootstrap `intervals` that resample whole tracks."""
    names = list(scores[0].figures)
    figures = np.array([list(score.figures.values()) for score in scores])
    numbers: dict[object, int] = {}
    track = [numbers.setdefault((s.sample.scene, s.sample.source), len(numbers)) for s in scores]
    sums = np.zeros((len(numbers), len(names)))
    np.add.at(sums, track, figures)
    even = np.full(len(numbers), 1 / len(numbers))
    draws = np.random.default_rng(seed).multinomial(len(numbers), even, RESAMPLES)
    means = draws @ sums / (draws @ np.bincount(track))[:, None]
    intervals = np.percentile(means, [2.5, 97.5], axis=0).T.tolist()
    return {
        "samples": len(scores),
        **dict(zip(names, figures.mean(0).tolist(), strict=True)),
        "top1_median": float(np.median(figures[:, names.index("top1")])),
        # One track says nothing about the spread.
        "intervals": dict(zip(names, intervals, strict=True)) if len(numbers) > 1 else {},
    }


def _figures(answer: Answer, sample: PathSample) -> dict[str, float]:
    cut, uncut = (
        [path_error(path, sample.truth, cut) for path in answer.paths] for cut in (True, False)
    )
    figures = {name: np.mean(cut[:top]) for name, top in MEANS.items()}
    figures |= {f"{name}_uncut": np.mean(uncut[:top]) for name, top in MEANS.items()}
    figures |= {
        "best_of_10": np.min(cut),
        "probability_weighted": np.average(cut, weights=answer.probabilities),
        "first_probability": np.float64(answer.probabilities[0]),
        "first_was_nearest": np.argmin(cut) == 0,
        "paths_returned": np.float64(len(cut)),
    }
    if answer.heading is not None:
        turn = np.abs((answer.heading - sample.heading + 180) % 360 - 180)
        figures |= {"heading_error_deg": turn, "heading_flipped": turn > 90}
    return {name: float(figure) for name, figure in figures.items()}


def _predicted(predictor: PathPredictor, told: bool, sample: PathSample, image: Image) -> Answer:
    heading = sample.heading if told else None
    found = predictor.predict(
        image, sample.box, camera=sample.scene, label=sample.label, heading=heading, top=TOP
    )
    paths, chances = zip(*((path.points, path.probability) for path in found.paths), strict=True)
    return Answer(paths, chances, found.heading, found.model, found.reward)


def _straight(sample: PathSample, image: Image) -> Answer:
    radians = np.radians(sample.heading)
    return Answer([straight_line(centres(sample.xyxy), radians, image.shape[1::-1])])


def _nearest(tracks: NearestTrack, told: bool, sample: PathSample, _: Image) -> Answer | None:
    radians = np.radians(sample.heading) if told else None
    path = tracks.path(sample.scene, centres(sample.xyxy), radians)
    return None if path is None else Answer([path])
