"""`onward stitch` and `onward next`."""

from contextlib import nullcontext
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from onward.cli.options import AsJson, Device, NoPictures, Seed, parse_box, print_json, tell

SHOWN = 8


class Method(StrEnum):
    ONWARD = "onward"
    STAUFFER = "stauffer"


def stitch(
    source: Annotated[
        Path, typer.Argument(metavar="SITE|SIGHTINGS.csv", help="A site file, or a table of crops.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ],
    max_gap: Annotated[
        float | None,
        typer.Option(help="Seconds unseen that end a journey. By default 300, or the model's."),
    ] = None,
    method: Annotated[Method | None, typer.Option(help="The matcher. By default onward.")] = None,
    known: Annotated[
        Path | None, typer.Option(help="A CSV of camera_a,track_a,camera_b,track_b,same.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="An earlier run's network, to apply without refitting.")
    ] = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Let the model also learn from this footage.")
    ] = False,
    interval: Annotated[float, typer.Option(help="Seconds in each interval of the counts.")] = 900,
    truth: Annotated[
        Path | None,
        typer.Option(help="Score against a CSV of camera,track,identity, or a site with true ids."),
    ] = None,
    no_pictures: NoPictures = False,
    seed: Seed = 0,
    as_json: AsJson = False,
    device: Device = "auto",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to spread work over.")
    ] = None,
) -> None:
    """Join a site's tracks into journeys, with no labels, zones or threshold.

    Example: onward stitch site.toml -o journeys
    """
    from onward import stitching
    from onward.compute.cluster import on_cluster
    from onward.evaluation.stitching import evaluate_stitching, read_truth
    from onward.io.output import check_output
    from onward.report.html import REPORT_NAME, write_report
    from onward.stitching.counts import check_interval
    from onward.stitching.result import MODEL_NAME

    check_interval(interval)
    for name in ("identities.csv", MODEL_NAME, REPORT_NAME):
        check_output(output / name, [source, known, model, truth])
    true = read_truth(truth) if truth else None
    with on_cluster(scheduler) if scheduler else nullcontext():
        result = stitching.stitch(
            source,
            max_gap=max_gap,
            method=method.value if method else None,
            known=known,
            model=model,
            adapt=adapt,
            seed=seed,
        )
    result.save(output, interval)
    write_report(result, output / REPORT_NAME, pictures=not no_pictures)
    tell(f"Wrote {output}. Open {output / REPORT_NAME} to see the journeys.")
    summary: dict[str, Any] = {
        "tracks": len(result.identities),
        "identities": len(result.journeys),
        "appearance": result.network.lens is not None,
        "clock_offsets": dict(result.network.offsets),
        "overlaps": sorted(result.network.learned.overlaps),
        "links": result.zone_links.to_dicts(),
    }
    if true:
        scores = evaluate_stitching(result, true)
        summary |= asdict(scores.boxes) | {
            "idf1_by_track": scores.tracks,
            "idf1_unstitched": scores.unstitched,
            "scored_tracks": scores.scored_tracks,
        }
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)


def _print_summary(summary: dict[str, Any]) -> None:
    typer.echo(f"{summary['tracks']} tracks make {summary['identities']} journeys.")
    if not summary["appearance"]:
        typer.echo("No object's pixels are known, so only time and motion were used.")
    for camera, seconds in summary["clock_offsets"].items():
        if seconds:
            typer.echo(f"The clock of {camera} was corrected by {seconds:+g} s.")
    for link in summary["links"][:SHOWN]:
        typer.echo(
            "  {from_camera} ({from_zone}) > {to_camera} ({to_zone}): {count} "
            "in {seconds_50:.1f} s ({seconds_10:.1f} to {seconds_90:.1f}) {class}".format_map(
                link
            ).rstrip()
        )
    if (more := len(summary["links"]) - SHOWN) > 0:
        typer.echo(f"  and {more} more in network.csv")
    if "idf1" in summary:
        typer.echo(
            "IDF1 {idf1:.1%}, IDP {idp:.1%}, IDR {idr:.1%} on {scored_tracks} tracks "
            "(unstitched: IDF1 {idf1_unstitched:.1%})".format_map(summary)
        )


def where_next(
    model: Annotated[Path, typer.Option(help="The network.safetensors that `stitch` wrote.")],
    camera: Annotated[str, typer.Option(help="The camera that sees the object.")],
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]", help="The frame.")] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="L,T,W,H", help="The object's box. Without it, it is leaving now."),
    ] = None,
    label: Annotated[str, typer.Option(help="Its class, as in the tracks.")] = "",
    heading: Annotated[float | None, typer.Option(help="Degrees from +x towards +y.")] = None,
    paths_model: Annotated[
        Path | None, typer.Option(help="A `paths fit` model, to read the heading from the frame.")
    ] = None,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Say by which exit an object should leave, and where and when it should appear next.

    Example: onward next frame.jpg --box 310,205,32,18 --camera gate --model out/network.safetensors
    """
    from onward import stitching

    ltwh = None if box is None else parse_box(box)
    answer = stitching.where_next(
        model, camera, ltwh, image, label=label, heading=heading, paths_model=paths_model
    )
    if as_json:
        print_json(asdict(answer))
        return
    for title, places in (("Leaves by", answer.exits), ("Appears at", answer.arrivals)):
        typer.echo(f"{title}:")
        for place in places[:SHOWN]:
            early, usual, late = place.seconds
            when = f"in {usual:.1f} s ({early:.1f} to {late:.1f})"
            typer.echo(f"  {place.probability:4.0%}  {place.camera} ({place.zone}) {when}")
    typer.echo(f"  {answer.leaves:4.0%}  no camera")
