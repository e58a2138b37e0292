"""The `onward` command."""

import sys

import typer

from onward.cli import paths
from onward.cli.options import tell
from onward.cli.progress import show_progress
from onward.core.errors import OnwardError
from onward.core.progress import shown_by

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(paths.app, name="paths")


@app.callback()
def onward() -> None:
    """Predict where people and vehicles will go, and follow them from camera to camera."""


def main() -> None:
    try:
        with shown_by(show_progress):
            app()
    except OnwardError as error:
        tell(f"error: {error}")
        sys.exit(1)
