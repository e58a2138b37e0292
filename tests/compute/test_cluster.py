"""Against a real scheduler and two worker processes, all on loopback."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

from onward import OnwardError, on_cluster, stitch
from onward.compute import cluster
from onward.compute.cluster import spread
from onward.core.progress import progress
from onward.demo.render import render_site
from onward.io.threads import with_threads
from onward.stitching import crops

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def dask(tmp_path):
    """Starts workers on request, in a folder of their own and with caches of their own."""
    processes, file = [], tmp_path / "scheduler.json"

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file]
        settings = os.environ | {"ONWARD_CACHE": str(tmp_path / f"cache{len(processes)}")}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=settings))
        return processes[-1]

    def workers(count):
        started = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(count)]
        client.wait_for_workers(count, timeout=60)
        return started

    try:
        start("scheduler", "--port", "0")
        with Client(scheduler_file=str(file), set_as_default=False, timeout=60) as client:
            yield SimpleNamespace(address=client.scheduler.address, client=client, workers=workers)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(crops, "STRETCH_S", 15)
    monkeypatch.setattr("onward.stitching.templates.FEWEST_PAIRS", {"onward": 5})
    monkeypatch.chdir(render_site(tmp_path / "site", 60).site.parent)
    local, (doomed, _) = stitch("site.toml"), dask.workers(2)
    [address] = [worker for worker, pid in dask.client.run(os.getpid).items() if pid == doomed.pid]

    def kill_at_work():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            if any(dask.client.has_what().values()) and dask.client.processing()[address]:
                return doomed.kill()
            time.sleep(0.01)
        raise AssertionError("the worker was never busy")

    with ThreadPoolExecutor(1) as watcher, on_cluster(dask.address):
        killing = watcher.submit(kill_at_work)
        shared = stitch("site.toml")
        killing.result()
    assert len(dask.client.nthreads()) == 1
    assert len(shared.network.learned.templates) > 1  # so links were fitted there too
    assert shared.source.album.pictures == local.source.album.pictures
    np.testing.assert_array_equal(shared.network.roster.vectors, local.network.roster.vectors)
    assert_frame_equal(shared.identities, local.identities, abs_tol=1e-3)


def test_a_cluster_says_what_is_wrong(dask, tmp_path, monkeypatch, cli):
    from onward.io.images import read_image

    monkeypatch.setattr(cluster, "NO_WORKERS_S", 0)
    with on_cluster(dask.address), pytest.raises(OnwardError, match="no workers"):
        list(spread([int]))
    dask.workers(1)
    with on_cluster(dask.address), pytest.raises(OnwardError, match=r"on a worker: .*gone\.png"):
        list(spread([partial(read_image, tmp_path / "gone.png")]))
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    dask.client.shutdown()
    refused = cli("stitch", "site.toml", "-o", tmp_path / "out", "--scheduler", dask.address)
    assert (refused.code, "can't reach a Dask scheduler" in refused.err) == (1, True)


def test_results_keep_their_order_and_few_jobs_are_drawn_ahead():
    drawn = []

    def jobs():
        for number in range(20):
            drawn.append(number)
            yield lambda n=number: time.sleep(0.002 * (n % 3)) or n

    seen = with_threads(3, lambda: [(result, len(drawn)) for result in spread(jobs())])
    assert [result for result, _ in seen] == list(range(20))
    assert max(count - result for result, count in seen) == 4


def test_a_failure_stops_the_jobs_that_are_under_way():
    started, finished = Event(), Event()

    def fail():
        started.wait(10)
        raise OnwardError("bad frame")

    def long():
        for _ in progress(range(1000), "Working"):
            started.set()
            time.sleep(0.01)
        finished.set()

    with pytest.raises(OnwardError, match="bad frame"):
        with_threads(2, lambda: list(spread([fail, long])))
    assert not finished.is_set()
