"""`onward paths fit` and `onward paths predict`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onward.cli.options import (
    AsJson,
    Device,
    NewModel,
    Seed,
    SiteFile,
    parse_box,
    parse_points,
    print_json,
    tell,
)
from onward.core.errors import OnwardError

if TYPE_CHECKING:
    from onward.paths.predictor import PathPredictor

app = typer.Typer(no_args_is_help=True, help="Where an object will go, from one frame.")


@app.command(epilog="Example: onward paths fit site.toml -o site.paths")
def fit(
    site: SiteFile,
    output: NewModel,
    method: Annotated[
        str, typer.Option(help="onward, huang2016, gist-flow or patches.")
    ] = "onward",
    init: Annotated[Path | None, typer.Option(help="A model to add this footage to.")] = None,
    effort: Annotated[float, typer.Option(help="Scales training: 0.5 takes half as long.")] = 1.0,
    seed: Seed = 0,
    preset: Annotated[
        str | None, typer.Option(help="For huang2016: small, or published (the default on a GPU).")
    ] = None,
    rewards_only: Annotated[
        bool, typer.Option("--rewards-only", help="For huang2016: no Orientation Network.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Learn where a site's objects go, from its frames and tracks."""
    from onward.io.output import check_output
    from onward.io.site_file import read_site
    from onward.paths.predictor import PathPredictor

    recordings = read_site(site)
    check_output(output, [*recordings.files, init])
    PathPredictor.fit(
        recordings,
        method,
        init=init,
        effort=effort,
        seed=seed,
        preset=preset,
        rewards_only=rewards_only,
    ).save(output)
    tell(f"Wrote {output}, fitted on {', '.join(recordings.names)}.")


@app.command(epilog="Example: onward paths predict frame.jpg --box 310,205,32,18 --plot paths.png")
def predict(
    image: Annotated[Path | None, typer.Argument(help="A frame; with --tracks, a video.")] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(metavar="L,T,W,H", help="An object's box. Repeat it for each object."),
    ] = None,
    queries: Annotated[Path | None, typer.Option(help="A table of frames and boxes.")] = None,
    tracks: Annotated[Path | None, typer.Option(help="The video's tracks.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="JSON lines; with --tracks, a video.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="Without one: the bundled model of vehicles from above.")
    ] = None,
    camera: Annotated[str, typer.Option(help="The camera's name in the fitted site.")] = "",
    label: Annotated[str, typer.Option(help="The object's class, such as person or car.")] = "",
    heading: Annotated[float | None, typer.Option(help="Degrees from +x towards +y.")] = None,
    history: Annotated[
        str | None, typer.Option(metavar="X,Y,X,Y...", help="Earlier box centres, oldest first.")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="Where the video doesn't state it.")] = None,
    top: Annotated[int | None, typer.Option(help="The most paths: 10, or 3 in a video.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw reward, heading and paths.")] = None,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Predict paths for boxes in a frame, for a table of queries, or all through a video."""
    from onward.io.output import check_output, write_json_lines

    for_a_box = {
        "--box": box,
        "--label": label,
        "--heading": heading,
        "--history": history,
        "--plot": plot,
    }
    for target in filter(None, [output, plot]):
        check_output(target, [image, queries, tracks, model])
    if queries:
        from onward.paths.query_file import answer_queries, read_queries

        _refuse("--queries", for_a_box | {"IMAGE": image, "--tracks": tracks, "--camera": camera})
        table = read_queries(queries)
        if output:
            check_output(output, table.files("image"))
        records = answer_queries(_predictor(model), table, 10 if top is None else top)
    elif image and tracks and output:
        from onward.io.site_file import read_camera
        from onward.report.path_video import write_path_video

        _refuse("--tracks", for_a_box)
        recording = read_camera(camera, image, tracks, fps)
        write_path_video(output, _predictor(model), recording, 3 if top is None else top)
        tell(f"Wrote {output}.")
        return
    elif image and box and not tracks:
        from onward.io.images import read_image

        if len(box) > 1:
            _refuse("more than one --box", {"--heading": heading, "--history": history})
        boxes = [parse_box(text) for text in box]
        earlier = parse_points("--history", history) if history else None
        pixels, predictor = read_image(image), _predictor(model)
        predictions = [
            predictor.predict(
                pixels,
                ltwh,
                camera=camera,
                label=label,
                heading=heading,
                history=earlier,
                top=10 if top is None else top,
            )
            for ltwh in boxes
        ]
        if plot:
            from onward.report.figures import save_figure
            from onward.report.paths import plot_predictions

            save_figure(plot_predictions(pixels, boxes, predictions), plot)
        records = [{"id": str(n)} | found.as_json() for n, found in enumerate(predictions)]
        if not (as_json or output):
            typer.echo("\n\n".join(map(str, predictions)))
            return
    else:
        raise OnwardError(
            "give IMAGE --box L,T,W,H, or --queries CSV, or VIDEO --tracks FILE -o OUT.mp4"
        )
    if output:
        write_json_lines(output, records)
        tell(f"Wrote {len(records)} predictions to {output}.")
    else:
        for record in records:
            print_json(record)


def _predictor(model: Path | None) -> "PathPredictor":
    from onward.paths.predictor import PathPredictor

    predictor = PathPredictor.load(model) if model else PathPredictor.bundled()
    tell(f"Using the model {predictor.source}.")
    return predictor


def _refuse(mode: str, others: Mapping[str, object]) -> None:
    for name, value in others.items():
        if value not in (None, "", []):
            raise OnwardError(f"{name} doesn't go with {mode}")
