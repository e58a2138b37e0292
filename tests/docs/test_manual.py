import re
import shlex
from pathlib import Path

import PIL.Image
import pytest

from onward.demo.render import render_site
from onward.io.frames import open_frames

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_guide_runs_as_written(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = render_site("recordings", seconds=15)
    files.site.unlink()
    files.truth.unlink()
    [(_, frame)] = open_frames("recordings/street.mp4").read([0])
    PIL.Image.fromarray(frame).save("frame.png")
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", guide, re.DOTALL):
        if language == "python":
            exec(code, {})
            continue
        for _, *words in map(shlex.split, code.splitlines()):
            quick = ["--effort", "0.05"] if "fit" in words else []
            done = cli(*words, *quick)
            assert done.code == 0, done.err
    for output in ("check.png", "journeys/report.html", "paths.png"):
        assert Path(output).stat().st_size > 10_000
