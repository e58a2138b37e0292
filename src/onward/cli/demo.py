"""`onward demo`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onward.cli.options import AsJson, Device, NoPictures, Seed, print_json, tell

if TYPE_CHECKING:
    from onward.demo.pipeline import DemoResult


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ] = Path("onward-demo"),
    seconds: Annotated[float, typer.Option(help="The length of each camera's video.")] = 120,
    effort: Annotated[float, typer.Option(help="Scales training, as in `paths fit`.")] = 0.3,
    no_pictures: NoPictures = False,
    seed: Seed = 0,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Film a synthetic site, predict paths and stitch journeys on it, and score both.

    Example: onward demo -o onward-demo
    """
    from onward.demo.pipeline import run_demo

    result = run_demo(
        output, seconds=seconds, effort=effort, pictures=not no_pictures, seed=seed, announce=tell
    )
    if as_json:
        print_json({"synthetic": True, "folder": str(output)} | asdict(result))
    else:
        typer.echo(_summary(result, output))


def _summary(result: "DemoResult", folder: Path) -> str:
    from onward.demo.pipeline import FRAME, JOURNEYS, MODEL, OVERVIEW, PATH_PLOT
    from onward.report.html import REPORT_NAME
    from onward.stitching.result import MODEL_NAME

    paths, journeys, query = result.paths, result.journeys, result.query
    asking = f"--box {','.join(map(str, query.box))} --camera {query.camera} --label {query.label}"
    return f"""
Scores on SYNTHETIC footage. Expect real footage to be harder.

Where will it go? Mean error on {paths.queries} later tracks that the model never saw:
  Onward, from one frame and a box      {paths.onward:5.1f} px
  a copy of the nearest earlier track   {paths.nearest_track:5.1f} px
  a straight line, told the heading     {paths.straight_line:5.1f} px

Where did it turn up next? {journeys.tracks} tracks of {journeys.true_journeys} objects \
became {journeys.journeys} journeys:
  Onward, with no labels           IDF1 {journeys.idf1:6.1%}
  the tracks left as they were     IDF1 {journeys.idf1_unstitched:6.1%}

In {folder}:
  {REPORT_NAME}               open this in a browser
  {OVERVIEW}, {PATH_PLOT}   the results, drawn
  {JOURNEYS}/identities.csv   each track's journey
  site.toml                 the template for your own site

Try next:
  cd {shlex.quote(str(folder))}
  onward inspect site.toml
  onward paths predict {FRAME} --model {MODEL} {asking}
  onward next {FRAME} --model {JOURNEYS}/{MODEL_NAME} {asking}"""
