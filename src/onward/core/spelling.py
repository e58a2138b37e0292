"""Names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches


def plain(name: str) -> str:
    """A key or column name without its letter case, spaces, punctuation or trailing (unit)."""
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]$", "", name))


def nearest(word: str, valid: Iterable[str], likeness: float = 0.6) -> str | None:
    by_plain = {plain(name): name for name in valid}
    found = get_close_matches(plain(word)[:100], by_plain, 1, likeness)
    return by_plain[found[0]] if found else None


def unknown(what: str, word: str, valid: Iterable[str]) -> str:
    """The message for a word that isn't one of `valid`, with the nearest that is."""
    names = list(valid)
    near = nearest(word, names)
    hint = f"did you mean {near!r}?" if near else f"use one of {', '.join(names)}"
    return f"unknown {what} {quoted(word)}; {hint}"


def quoted(value: object) -> str:
    """A user's value, fit for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
