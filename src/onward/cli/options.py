"""Options and printing that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

SiteFile = Annotated[Path, typer.Argument(metavar="SITE", help="The site's TOML file.")]
NewModel = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Seed = Annotated[int, typer.Option(min=0, help="The same input and seed give the same output.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def print_json(record: Any) -> None:
    typer.echo(json.dumps(record, allow_nan=False))


def tell(message: str) -> None:
    """Say what happened, on standard error, which leaves standard output to results."""
    typer.echo(message, err=True)
