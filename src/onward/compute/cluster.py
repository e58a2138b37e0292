"""Spreading jobs over this machine's cores, or over the workers of a Dask cluster."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

from onward.compute.devices import asked_device, on_device
from onward.core.context import setting
from onward.core.errors import OnwardError
from onward.core.progress import shown_by
from onward.core.types import FilePath
from onward.io.threads import MAX_THREADS, map_ahead, with_threads

Result = TypeVar("Result")

CONNECT_S = 10
NO_WORKERS_S = 60  # long enough for a worker to start, or to be restarted
JOBS_PER_THREAD = 2  # under way or waiting to be taken, which bounds memory

_client: ContextVar[Any] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within the block, `stitch` sends its decoding, features and link fits to a Dask scheduler."""
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise OnwardError("a scheduler needs Onward's `cluster` extra installed") from error
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OnwardError(f"{address}: can't reach a Dask scheduler there: {error}") from error
    # A link's job holds its crops' features. Sent with the job, they outlive a worker.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        for worker, theirs in client.run(version, "onward", on_error="return").items():
            if theirs != (ours := version("onward")):
                has = f"Onward {theirs}" if isinstance(theirs, str) else "no Onward"
                raise OnwardError(f"the worker {worker} has {has}; install {ours} there")
        with setting(_client, client):
            yield


def for_workers(path: FilePath) -> Path:
    """A path that means the same file wherever a job runs."""
    return Path(path).absolute() if _client.get() else Path(path)


def spread(jobs: Iterable[Callable[[], Result]], most: int = MAX_THREADS) -> Iterator[Result]:
    """The jobs' results, in order. Without a cluster, up to `most` threads run them."""
    if client := _client.get():
        return _on_workers(client, jobs)
    unwanted = Event()
    return map_ahead(lambda job: _quietly(job, unwanted), jobs, most, unwanted.set)


def _quietly(job: Callable[[], Result], unwanted: Event) -> Result:
    """Run a job with no progress shown. It stops at its next step once it is `unwanted`."""

    def steps(items: Iterable[Any], *_: object) -> Iterator[Any]:
        for item in items:
            if unwanted.is_set():
                raise CancelledError
            yield item

    with shown_by(steps):
        return job()


def _on_workers(client: Any, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    import cloudpickle

    ahead: deque[Any] = deque()
    try:
        for job in jobs:
            # As bytes, the scheduler passes a job on without importing what it holds.
            ahead.append(client.submit(_work, asked_device(), cloudpickle.dumps(job), pure=False))
            while len(ahead) > JOBS_PER_THREAD * sum(client.nthreads().values()):
                yield _result(client, ahead.popleft())
        while ahead:
            yield _result(client, ahead.popleft())
    except (OSError, CancelledError) as error:
        raise OnwardError(f"the connection to the Dask scheduler was lost: {error}") from error


def _work(device: str, job: bytes) -> Any:
    """Dask gives each job a thread, so a job starts no more."""
    with on_device(device):
        return with_threads(1, pickle.loads(job))


def _result(client: Any, future: Any) -> Any:
    from distributed import KilledWorker

    staffed = time.monotonic()
    while True:
        try:
            return future.result(timeout=1)
        except KilledWorker as error:
            raise OnwardError("workers keep dying on one job; give them more memory") from error
        except OnwardError as error:
            raise OnwardError(f"on a worker: {error}") from error
        except TimeoutError:
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > NO_WORKERS_S:
                raise OnwardError(
                    f"the scheduler has had no workers for {NO_WORKERS_S} s; start `dask worker`"
                ) from None
