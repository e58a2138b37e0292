"""`onward paths dataset` and `onward paths evaluate`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onward.cli.options import AsJson, Device, Seed, print_json, tell

if TYPE_CHECKING:
    from onward.evaluation.path_samples import PathSample
    from onward.evaluation.paths import Contestant

TITLES = {"top1": "Top-1", "top5_mean": "Top-5 average", "top10_mean": "Top-10 average"}
PLOTTED_SAMPLES = 6


def dataset(
    source: Annotated[
        Path,
        typer.Argument(help="A site file; a VIRAT or KIT AIS folder; or the authors' test set."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    split: Annotated[str, typer.Option(help="Hold out by video, scene or time.")] = "video",
    test_share: Annotated[float, typer.Option(help="With 1, all is for testing.")] = 0.22,
    least_px: Annotated[float, typer.Option(help="How far a sample must travel.")] = 200,
    seed: Seed = 0,
) -> None:
    """Make a repeatable evaluation set: test samples, and a site to fit on.

    Example: onward paths dataset site.toml -o sets/site --split scene
    """
    from onward.evaluation.path_dataset import build_dataset
    from onward.evaluation.path_splits import DatasetOptions

    built = build_dataset(source, output, DatasetOptions(split, test_share, least_px, seed))
    for cause in built.left_out:
        tell(f"note: left out {cause}")
    scenes = len({sample.scene for sample in built.samples})
    training = (
        f"Fit on {built.training_site}." if built.training_site else "It has no training part."
    )
    tell(f"Wrote {output}: {len(built.samples)} samples; scenes: {scenes}. {training}")


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DATASET", help="From `paths dataset`, or the authors' own.")
    ],
    method: Annotated[
        list[str] | None, typer.Option(help="A method to fit and score. Repeat it for more.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A fitted model to score. Repeat it for more.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(help="A site to fit on, in place of the set's training part.")
    ] = None,
    heading: Annotated[bool, typer.Option("--heading", help="Give the true heading.")] = False,
    keep: Annotated[Path | None, typer.Option(help="A folder to save fitted models in.")] = None,
    effort: Annotated[float, typer.Option(help="Scales training: 0.5 takes half as long.")] = 1.0,
    plot: Annotated[Path | None, typer.Option(help="Draw some samples side by side.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Compare methods by modified Hausdorff distance, beside a straight line and the nearest track.

    With neither --method nor --model, it fits and scores the default method.

    Example: onward paths evaluate sets/site --method onward --method huang2016 --plot both.png
    """
    from onward.evaluation.path_dataset import read_dataset
    from onward.evaluation.paths import contestants, gather_predictors, score_paths, summarise
    from onward.io.output import check_output
    from onward.io.site_file import read_site

    found = read_dataset(folder)
    site_file = train or found.training_site
    site = read_site(site_file) if site_file else None
    if plot:
        pictures = [s.video for s in found.samples if isinstance(s.video, Path)]
        check_output(plot, [*pictures, *(site.files if site else ())])
    fitted = method or ([] if model else ["onward"])
    predictors = gather_predictors(fitted, model or [], site, keep, effort, seed)
    methods = contestants(predictors, site, heading)
    summary = summarise(score_paths(methods, found.samples), seed)
    if as_json:
        print_json({"true_heading": heading, "methods": summary})
    else:
        typer.echo("\n".join(_tables(summary, heading)))
    if plot:
        _plot(plot, methods, found.samples)


def _tables(summary: Sequence[Mapping[str, Any]], heading: bool) -> Iterator[str]:
    scenes = summary[0]["scenes"]  # the straight line answers every sample
    told = " Every method has the true heading." if heading else ""
    yield f"Mean MHD in pixels, with a 95% bootstrap interval for the total.{told}"
    yield from (f"{r['method']}: {name}" for r in summary for name in r["models"])
    rows = [["", *scenes, "Total"]]
    rows += [
        ["Samples", *(str(part["samples"]) for part in [*scenes.values(), summary[0]["total"]])]
    ]
    for suffix, cut in (("", "cut"), ("_uncut", "uncut")):
        for figure, title in TITLES.items():
            rows += [[""], [f"{title}, {cut}"]]
            rows += [_row(record, figure + suffix, summary[0]) for record in summary]
    widths = [max(len(row[n]) for row in rows if len(row) > n) for n in range(len(rows[0]) - 1)]
    yield ""
    for name, *cells in rows:
        aligned = (cell.rjust(width) for cell, width in zip(cells, [*widths[1:], 0], strict=False))
        yield "  ".join([name.ljust(widths[0]), *aligned]).rstrip()


def _row(record: Mapping[str, Any], figure: str, complete: Mapping[str, Any]) -> list[str]:
    scenes, total = record["scenes"], record["total"]
    cells = [f"{scenes[s][figure]:.1f}" if s in scenes else "-" for s in complete["scenes"]]
    overall = f"{total[figure]:5.1f}"
    if total["intervals"]:
        overall += " ({:.1f}–{:.1f})".format(*total["intervals"][figure])
    if total["samples"] < complete["total"]["samples"]:
        overall += f" on {total['samples']} samples"
    return [f"  {record['method']}", *cells, overall]


def _plot(file: Path, methods: Mapping[str, "Contestant"], samples: Sequence["PathSample"]) -> None:
    from onward.evaluation.path_samples import with_frames
    from onward.metrics.paths import path_error
    from onward.report.figures import save_figure
    from onward.report.path_comparison import Comparison, Panel, plot_comparisons

    # Evenly through the set, so that no method's successes are picked.
    chosen, rows = samples[:: -(-len(samples) // PLOTTED_SAMPLES)], []
    for number, image in with_frames(chosen):
        sample = chosen[number]
        panels = {
            name: Panel(a.paths, a.probabilities, path_error(a.paths[0], sample.truth), a.reward)
            for name, method in methods.items()
            if (a := method(sample, image))
        }
        title = f"{sample.scene}\ntrack {sample.source[1]}"
        rows.append(Comparison(title, image, sample.box, sample.truth, panels))
    save_figure(plot_comparisons(rows), file)
    tell(f"Wrote {file}.")
