"""The `onward` command."""

import atexit
import gc
import signal
import sys

import typer

from onward.cli import demo, files, forecast, match, paths, paths_evaluation, stitch
from onward.cli.options import tell
from onward.cli.progress import show_progress
from onward.core.errors import OnwardError
from onward.core.progress import shown_by
from onward.io.inputs import inputs_protected

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo.demo)
paths.app.command()(paths_evaluation.dataset)
paths.app.command()(paths_evaluation.evaluate)
app.add_typer(paths.app, name="paths")
app.add_typer(match.app, name="match")
app.add_typer(forecast.app, name="forecast")
app.command()(stitch.stitch)
app.command("next")(stitch.where_next)
app.command()(files.inspect)
app.command()(files.init)
app.command()(files.cache)


@app.callback()
def onward() -> None:
    """Predict where people and vehicles will go, and follow them from camera to camera."""


def main() -> None:
    # Heavy libraries make many lasting objects, which collections would only walk over and over.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Exiting by an exception lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        with shown_by(show_progress), inputs_protected():
            app()
    except (OnwardError, OSError) as error:
        tell(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        tell("error: out of memory")
        sys.exit(1)
