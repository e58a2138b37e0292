"""Progress on standard error: bars on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from onward.cli.options import tell

LOG_EVERY_S = 10


def show_progress(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track

        yield from track(
            items, escape(description), total, console=Console(stderr=True), transient=True
        )
        return
    last_told = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_told > LOG_EVERY_S:
            tell(f"{description}: {done}" + (f" of {total}" if total else ""))
            last_told = time.monotonic()
        yield item
