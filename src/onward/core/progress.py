"""Progress of long work. Silent unless the caller, such as the command line, asks to be shown."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

from onward.core.context import setting

Item = TypeVar("Item")
Display: TypeAlias = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Pass `items` through, reporting each to the current display."""
    display = _display.get()
    if display is None:
        return items
    return display(items, description, len(items) if isinstance(items, Sized) else total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send progress to `display(items, description, total)`, which must yield the items."""
    with setting(_display, display):
        yield
