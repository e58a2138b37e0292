import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from onward import Camera, Site, Tracks, stitch, write_report
from onward.evaluation.simulated_network import simulate_network

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    if not (program := shutil.which("chromium")):
        if os.environ.get("CI") == "true":
            pytest.fail("chromium is not on PATH")
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)  # The default is too tight for a busy machine.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page has an error or asks for another file."""
    context, faults = browser.new_context(offline=True), []

    def open_page(path, width=1280):
        page, own = context.new_page(), (path.as_uri(), "data:", "blob:")
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def shown(visit, tmp_path):
    """Write a result's report, and open it."""

    def show(result, width=1280, **options):
        write_report(result, tmp_path / "report.html", **options)
        return visit(tmp_path / "report.html", width)

    return show


@pytest.fixture(scope="session")
def road():
    """Three cameras with only stills, and look-alikes enough to leave doubts."""
    simulated = simulate_network(3, 300, 400, dimensions=32)
    return stitch(simulated.site, embeddings=simulated.embeddings)


@pytest.fixture(scope="session")
def parade():
    """Sixteen plain boxes, each of its own colour, that cross one camera and then another."""
    rng = np.random.default_rng(0)
    colours, starts = rng.integers(0, 256, (16, 3)), 1 + np.cumsum(rng.integers(3, 12, 16))

    def camera(name, delay, label="box", **options):
        video, rows = np.full((starts[-1] + 26, 60, 100, 3), 90, np.uint8), []
        for number, start in enumerate(starts):
            top = 4 + 18 * (number % 3)
            for step in range(8):
                frame, left = start + delay + step, 2 + 12 * step
                video[frame, top : top + 16, left : left + 10] = colours[number]
                rows.append((frame, number + 1, left, top, left + 10, top + 16))
        rows = np.array(rows)
        return Camera(name, video, Tracks(rows[:, 0], rows[:, 1], rows[:, 2:], label), 4, **options)

    site = Site([camera("a", 0), camera("b", 12)])
    looks = rng.normal(size=(16, 32))
    return SimpleNamespace(camera=camera, colours=colours, site=site, looks=looks)


@pytest.fixture(scope="session")
def paraded(parade):
    return stitch(parade.site, method="stauffer")
