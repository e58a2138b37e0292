"""The arguments that the `onward match` commands share, and what they turn into."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from onward.io.pair_lists import Pairs
    from onward.matching import Embedder, Odds, PixelOptions

CROPS = "an image, a folder, or a CSV with `image` and optional `mask`."
_PAPER = "Paper's methods: "

PairsSource = Annotated[
    Path,
    typer.Argument(
        metavar="PAIRS",
        help="A CSV with `a,b` and optional `a_mask,b_mask,same`; camera a's folder; or a folder "
        "of Market or VeRi style names.",
    ),
]
SecondFolder = Annotated[
    Path | None,
    typer.Argument(metavar="[FOLDER_B]", help="Camera b's folder, with the same names."),
]
Cameras = Annotated[
    str | None, typer.Option(metavar="A,B", help="The two cameras, in Market or VeRi style names.")
]
Prior = Annotated[
    float | None, typer.Option(help="The share of scored pairs that are matches; at first 0.01.")
]
Costs = Annotated[
    str | None,
    typer.Option(metavar="FALSE,MISSED", help="Costs of a false and a missed match; at first 1,1."),
]
EmbedderFile = Annotated[Path | None, typer.Option(help="Your ONNX network, to fuse in.")]
Embeddings = Annotated[
    Path | None, typer.Option(help="Your vectors, to fuse in: .npz with `image` and `embedding`.")
]
Pixels = Annotated[int | None, typer.Option(help=f"{_PAPER}pixels a crop; 768.")]
Space = Annotated[str | None, typer.Option(help=f"{_PAPER}rgb, hsv, yuv or opponent.")]
Width = Annotated[float | None, typer.Option(help=f"{_PAPER}the kernel's width; 0.2.")]
LearnKernel = Annotated[
    bool, typer.Option("--learn-kernel", help=f"{_PAPER}learn the kernel from the pairs.")
]
Transfer = Annotated[
    bool, typer.Option("--transfer", help=f"{_PAPER}learn a colour transfer between the cameras.")
]
Rank = Annotated[int | None, typer.Option(help="stauffer: detail kept in the template; 16.")]
Parts = Annotated[int | None, typer.Option(help="stauffer: score through this many latent parts.")]
Templates = Annotated[int | None, typer.Option(help="stauffer: fit up to this many templates.")]


def pixel_options(
    pixels: int | None,
    space: str | None,
    width: float | None,
    learn_kernel: bool,
    transfer: bool,
    rank: int | None,
    parts: int | None,
    templates: int | None,
) -> "PixelOptions":
    from onward.matching import PixelOptions

    typed = {"pixels": pixels, "space": space, "width": width, "rank": rank, "templates": templates}
    chosen: dict[str, Any] = {name: value for name, value in typed.items() if value is not None}
    return PixelOptions(learn_kernel=learn_kernel, transfer=transfer, parts=parts, **chosen)


def odds(earlier: "Odds", prior: float | None, costs: str | None) -> "Odds":
    return replace(
        earlier,
        prior=earlier.prior if prior is None else prior,
        costs=earlier.costs if costs is None else _two(costs, float, "--costs"),
    )


def embedder(path: Path | None) -> "Embedder | None":
    from onward.matching import Embedder

    return Embedder.read(path) if path else None


def pairs(
    source: Path,
    second: Path | None,
    cameras: str | None,
    embeddings: Path | None,
    output: Path | None,
    model: Path | None = None,
) -> "Pairs":
    """Read the pairs, and refuse an output that would harm them."""
    from onward.cli.options import tell
    from onward.io.crop_lists import files_of, with_embeddings
    from onward.io.output import check_output
    from onward.io.pair_lists import read_pairs

    found = read_pairs(source, second, _two(cameras, int, "--cameras") if cameras else None)
    if output:
        check_output(output, [source, second, embeddings, model, *files_of(found.a + found.b)])
    if found.cameras:
        tell("Camera a is {} and camera b is {}.".format(*found.cameras))
    if embeddings:
        both = with_embeddings(found.a + found.b, embeddings)
        return replace(found, a=both[: len(found.a)], b=both[len(found.a) :])
    return found


def _two(text: str, kind: type, option: str) -> tuple[Any, Any]:
    try:
        first, second = map(kind, text.split(","))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not two numbers", param_hint=option) from None
    return first, second
