"""Where networks are trained and features computed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from onward.core.context import setting
from onward.core.errors import OnwardError

_asked: ContextVar[str] = ContextVar("device", default="auto")


@contextmanager
def on_device(name: str) -> Iterator[None]:
    """Compute on "cpu", "cuda" or "mps" within the block. The default, "auto", prefers a GPU."""
    if name not in ("auto", "cpu") and name not in _usable():
        raise OnwardError(f"there is no device {name!r} here; use auto or {' or '.join(_usable())}")
    with setting(_asked, name):
        yield


def asked_device() -> str:
    return _asked.get()


def device() -> str:
    """The device in use, as torch names it."""
    return _usable()[0] if _asked.get() == "auto" else _asked.get()


@cache
def _usable() -> list[str]:
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    return [name for name, usable in found.items() if usable]
