"""The whole demo: film a site, predict paths and stitch journeys on it, and score and draw both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import PIL.Image
import polars as pl

from onward.core.errors import OnwardError
from onward.core.types import FilePath
from onward.demo import path_trial
from onward.demo.folder import demo_folder
from onward.demo.overview import TrackKey, plot_overview
from onward.demo.render import FILES, LONGEST_S, SECONDS, render_site
from onward.demo.traffic import FPS
from onward.evaluation.stitching import evaluate_stitching
from onward.io.site_file import read_site
from onward.paths.method import FitOptions
from onward.paths.predictor import PathPredictor
from onward.report.figures import save_figure
from onward.report.html import REPORT_NAME, write_report
from onward.report.paths import plot_predictions
from onward.stitching import Stitched, stitch

MODEL, JOURNEYS = "site.paths", "journeys"
OVERVIEW, PATH_PLOT, FRAME = "overview.png", "paths.png", "frame.png"
SHORTEST_S = 30
FITTED_SHARE = 2 / 3
EFFORT = 0.3


@dataclass(frozen=True)
class JourneyScores:
    """IDF1 over boxes, from 0 to 1: as stitched, and with every track left on its own."""

    tracks: int
    journeys: int
    true_journeys: int
    idf1: float
    idf1_unstitched: float


@dataclass(frozen=True)
class Query:
    """An object in the saved frame. `box` is left, top, width and height in pixels."""

    camera: str
    label: str
    box: list[int]


@dataclass(frozen=True)
class DemoResult:
    """Scores on synthetic footage, which is easier than real footage."""

    paths: path_trial.PathScores
    journeys: JourneyScores
    query: Query


def run_demo(
    folder: FilePath,
    *,
    seconds: float = SECONDS,
    effort: float = EFFORT,
    pictures: bool = True,
    seed: int = 0,
    announce: Callable[[str], None] = lambda _: None,
) -> DemoResult:
    """Write the site, a path model, the journeys and the plots to `folder`, all or none.

    Args:
        seconds: The length of each camera's video.
        effort: Scales the path model's training, as in `PathPredictor.fit`.
        pictures: False leaves crops and frames out of the report.
        announce: Is told of each stage as it begins.
    """
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise OnwardError(f"the demo lasts {SHORTEST_S} to {LONGEST_S} seconds, not {seconds:g}")
    options = FitOptions(effort, seed)  # Refuses a bad effort before the filming.
    names = [*FILES, MODEL, JOURNEYS, OVERVIEW, PATH_PLOT, FRAME, REPORT_NAME]
    with demo_folder(Path(folder), names) as scratch:
        announce(f"1/4 Filming a synthetic site with three cameras for {seconds:g} s")
        files = render_site(scratch, seconds, seed)
        site = read_site(files.site)

        announce(f"2/4 Learning paths from the first {seconds * FITTED_SHARE:.0f} s")
        earlier, later = path_trial.split(site, round(seconds * FITTED_SHARE * FPS))
        predictor = PathPredictor.fit(earlier, effort=options.effort, seed=seed)
        predictor.save(scratch / MODEL)
        predictor.source = MODEL

        announce("3/4 Stitching tracks into journeys")
        stitched = stitch(site, seed=seed)
        stitched.save(scratch / JOURNEYS)
        write_report(stitched, scratch / REPORT_NAME, pictures=pictures, title="A synthetic site")

        announce("4/4 Scoring and drawing")
        truth = {(camera, track): who for camera, track, who in pl.read_csv(files.truth).rows()}
        scores = evaluate_stitching(stitched, files.truth)
        journeys = _journeys(stitched)
        journey_scores = JourneyScores(
            len(truth),
            len(journeys),
            len(set(truth.values())),
            scores.boxes.idf1,
            scores.unstitched,
        )
        examples = [found for camera in later if (found := path_trial.example(predictor, camera))]
        if not examples:
            raise OnwardError(
                f"nothing travels far in the last third of {seconds:g} s; film longer"
            )
        path_scores = path_trial.score(predictor, earlier, later)
        save_figure(plot_overview(site, examples, journeys, truth), scratch / OVERVIEW)
        return DemoResult(
            path_scores, journey_scores, _save_query(scratch, examples[len(examples) // 2])
        )


def _journeys(stitched: Stitched) -> list[list[TrackKey]]:
    tracks = stitched.identities.sort("start").with_columns(pl.col("track").cast(pl.Int64))
    groups = tracks.partition_by("identity", maintain_order=True)
    return [group.select("camera", "track").rows() for group in groups]


def _save_query(folder: Path, example: path_trial.Example) -> Query:
    """Save a frame for the user to ask about, and the plot that asking gives."""
    sample = example.samples[0]
    PIL.Image.fromarray(example.image).save(folder / FRAME)
    plot = plot_predictions(example.image, [sample.box], example.predictions[:1])
    save_figure(plot, folder / PATH_PLOT)
    return Query(sample.scene, sample.label, sample.box.round().astype(int).tolist())
