"""`onward forecast`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from onward.cli.options import AsJson, Device, NewModel, Seed, SiteFile, print_json, tell
from onward.core.errors import OnwardError

app = typer.Typer(no_args_is_help=True, help="Timed futures from each track's history.")


class Input(StrEnum):
    SCENE = "scene"
    NEIGHBOURS = "neighbours"
    TRAFFIC = "traffic"
    CLASS = "class"


class Format(StrEnum):
    JSONL = "jsonl"
    TRAJNET = "trajnet"


Steps = Annotated[int, typer.Option(help="How many points each future has.")]
StepSeconds = Annotated[
    float | None,
    typer.Option(help="The time between points. By default they span the model's horizon."),
]
Samples = Annotated[int, typer.Option(help="How many futures each forecast has.")]


@app.command()
def fit(
    site_file: SiteFile,
    output: NewModel,
    horizon: Annotated[float, typer.Option(help="How many seconds ahead to forecast.")] = 4.8,
    without: Annotated[
        list[Input] | None, typer.Option(help="An input to leave out. May be repeated.")
    ] = None,
    effort: Annotated[float, typer.Option(help="Multiplies the length of training.")] = 1.0,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn how objects move at a site.

    Example: onward forecast fit site.toml -o site.forecast
    """
    from onward.forecast import FitOptions, Forecaster
    from onward.io.output import check_output
    from onward.io.site_file import read_site

    options = FitOptions(horizon, [each.value for each in without or ()], effort, seed)
    site = read_site(site_file)
    check_output(output, site.files)
    Forecaster.fit(site, options).save(output)
    tell(f"Wrote {output}, which forecasts up to {horizon:g} s ahead.")


@app.command()
def predict(
    site_file: SiteFile,
    model: Annotated[Path, typer.Option(help="A model from `onward forecast fit`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    steps: Steps = 12,
    step_seconds: StepSeconds = None,
    samples: Samples = 20,
    output_format: Annotated[
        Format | None,
        typer.Option("--format", help="By default TrajNet++ for .ndjson, else a line a track."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Also draw each recording's latest forecasts.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Forecast from each track's last frame.

    Example: onward forecast predict today.toml --model site.forecast -o futures.jsonl
    """
    from onward.forecast import Forecaster, write_forecasts, write_trajnet
    from onward.io.output import check_output
    from onward.io.site_file import read_site

    forecaster, site = Forecaster.load(model), read_site(site_file)
    check_output(output, [*site.files, model])
    forecasts = forecaster.stream(site, steps, step_seconds, samples)
    if plot:
        from onward.report.figures import save_figure
        from onward.report.forecasts import plot_forecasts

        check_output(plot, [*site.files, model])
        if plot.resolve() == output.resolve():
            raise OnwardError(f"{plot}: the plot and the forecasts need different names")
        save_figure(
            plot_forecasts(site, forecaster.stream(site, steps, step_seconds, samples)), plot
        )
    if output_format is Format.TRAJNET or (not output_format and output.suffix == ".ndjson"):
        write_trajnet(output, site, forecasts)
    else:
        write_forecasts(output, forecasts)
    lengths = [len(track) for recording in site for track in recording.tracks]
    single = f" Tracks of one point, which stay put: {lengths.count(1)}." if 1 in lengths else ""
    tell(f"Wrote {len(lengths)} forecasts to {output}.{single}")


@app.command()
def evaluate(
    site_file: SiteFile,
    model: Annotated[
        Path | None,
        typer.Option(
            help="A model fitted on other recordings. Without it, one is fitted on the first 70% "
            "of each camera's rows and scored on the rest."
        ),
    ] = None,
    horizon: Annotated[
        float | None,
        typer.Option(help="The seconds ahead to score. By default the model's horizon, or 4.8."),
    ] = None,
    steps: Steps = 12,
    step_seconds: StepSeconds = None,
    samples: Samples = 20,
    seed: Seed = 0,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Score forecasts against where tracks went, beside constant velocity.

    Example: onward forecast evaluate today.toml --model site.forecast
    """
    from onward.evaluation.forecasts import evaluate_forecasts
    from onward.forecast import FitOptions, Forecaster

    if horizon is not None and step_seconds is not None:
        raise OnwardError("give --horizon or --step-seconds, not both")
    if step_seconds is not None:
        horizon = steps * step_seconds
    elif horizon is not None:
        step_seconds = horizon / max(steps, 1)
    source = Forecaster.load(model) if model else FitOptions(horizon or 4.8, seed=seed)
    result = evaluate_forecasts(site_file, source, steps, step_seconds, samples)
    if as_json:
        print_json(asdict(result))
        return
    lines = [
        f"{result.windows} windows, {result.horizon:g} s ahead, {samples} futures; in pixels",
        f"{'':18}{'minADE':>9}{'minFDE':>9}{'top ADE':>9}{'top FDE':>9}",
    ]
    for name, s in (("Onward", result.onward), ("Constant velocity", result.constant_velocity)):
        errors = (s.min_ade, s.min_fde, s.top1_ade, s.top1_fde)
        lines.append(f"{name:18}" + "".join(f"{error:9.2f}" for error in errors))
    scores = result.onward
    lines += [
        f"\nLog loss {scores.log_loss:.2f}; calibration error {scores.calibration_error:.1%}",
        f"{'Probability':>12}{'Came nearest':>14}{'Futures':>9}",
        *(f"{b.probability:12.1%}{b.frequency:14.1%}{b.futures:9}" for b in scores.reliability),
    ]
    typer.echo("\n".join(lines))
