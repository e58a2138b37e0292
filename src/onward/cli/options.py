"""Options and printing that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from onward.core.errors import OnwardError

SiteFile = Annotated[Path, typer.Argument(metavar="SITE", help="The site's TOML file.")]
NewModel = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Seed = Annotated[int, typer.Option(min=0, help="The same input and seed give the same output.")]
NoPictures = Annotated[
    bool, typer.Option("--no-pictures", help="Keep all crops and frames out of report.html.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def _use_device(context: typer.Context, name: str) -> None:
    from onward.compute.devices import on_device

    if not context.resilient_parsing:
        context.with_resource(on_device(name))


# The callback puts the choice into effect for the whole command.
Device = Annotated[
    str,
    typer.Option(
        metavar="auto|cpu|cuda|mps", callback=_use_device, help="auto uses a GPU if there is one."
    ),
]


def print_json(record: Any) -> None:
    typer.echo(json.dumps(record, allow_nan=False))


def tell(message: str) -> None:
    """Say what happened, on standard error, which leaves standard output to results."""
    typer.echo(message, err=True)


def parse_box(text: str) -> list[float]:
    numbers = _numbers(text)
    if len(numbers) != 4:
        raise OnwardError(f"--box {text}: give four numbers, as left,top,width,height")
    return numbers


def parse_points(option: str, text: str) -> list[list[float]]:
    numbers = _numbers(text)
    if not numbers or len(numbers) % 2:
        raise OnwardError(f"{option} {text}: give pairs of numbers, as x,y,x,y")
    return [numbers[first : first + 2] for first in range(0, len(numbers), 2)]


def _numbers(text: str) -> list[float]:
    """Empty, unless every word is a number."""
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        return []
