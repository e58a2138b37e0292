"""Sharing the cores among threads that decode, parse and run the backbones."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from onward.core.context import setting

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # Each holds frames, and decoding gains little from more.

_share: ContextVar[int | None] = ContextVar("threads", default=None)


def free_threads() -> int:
    """How many threads the caller may use: all of them, or inside `map_ahead` its share."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _share.get() or max(1, min(int(asked) if asked.isdecimal() else cores or 1, MAX_THREADS))


def with_threads(threads: int, work: Callable[[], Result]) -> Result:
    with setting(_share, threads):
        return work()


def map_ahead(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    most: int = MAX_THREADS,
    abandon: Callable[[], None] = lambda: None,
) -> Iterator[Result]:
    """`map` on up to `most` threads, working on the next items while the caller has a result.

    `abandon` is called at the end, before waiting for work that may no longer be wanted.
    """
    rest = iter(items)
    first = list(islice(rest, min(free_threads(), most)))
    if (threads := len(first)) <= 1:
        yield from map(work, chain(first, rest))
        return
    ahead: deque[Future[Result]] = deque()
    share, pool = free_threads() // threads, ThreadPoolExecutor(threads)
    try:
        for item in chain(first, rest):
            ahead.append(pool.submit(copy_context().run, with_threads, share, partial(work, item)))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        abandon()
        pool.shutdown(cancel_futures=True)
