import re
import shlex

import numpy as np
import polars as pl
import pytest

from onward import Camera, Site, Tracks
from onward.demo.path_trial import split


def test_a_short_demo_scores_itself_and_its_suggestions_run(cli, tmp_path, monkeypatch):
    folder = tmp_path / "my demo"
    ran = cli("demo", "-o", folder, "--seconds", 30, "--effort", 0.05)
    assert ran.code == 0, ran.err
    assert "SYNTHETIC" in ran.out
    errors = [float(figure) for figure in re.findall(r"([\d.]+) px", ran.out)]
    assert len(set(errors)) == 3
    stitched, unstitched = map(float, re.findall(r"IDF1 +([\d.]+)%", ran.out))
    assert stitched > unstitched + 5
    tables = [pl.read_csv(folder / name) for name in ("truth.csv", "journeys/identities.csv")]
    assert len(tables[0].join(tables[1], ["camera", "track"])) == len(tables[0])
    for plot in ("overview.png", "paths.png"):
        assert (folder / plot).stat().st_size > 50_000

    (_, place), *commands = map(shlex.split, ran.out.split("Try next:\n")[1].splitlines())
    monkeypatch.chdir(place)
    assert len(commands) == 3
    for _, *words in commands:
        followed = cli(*words)
        assert followed.code == 0, followed.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--seconds", 3], "30 to 3600 seconds"), (["--effort", 0], "effort must be above 0")],
)
def test_bad_settings_are_refused_before_anything_is_written(cli, tmp_path, words, cause):
    ran = cli("demo", "-o", tmp_path / "out", *words)
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert cause in ran.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", [".", "site.toml"])
def test_a_users_site_file_is_not_overwritten(cli, tmp_path, output):
    (tmp_path / "site.toml").write_text("mine")
    ran = cli("demo", "-o", tmp_path / output)
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_no_track_that_is_asked_about_was_learned_from():
    tracks = Tracks.from_points([0, 1, 4, 5, 5, 6], [1, 1, 2, 2, 3, 3], np.zeros((6, 2)))
    (earlier,), (later,) = split(Site([Camera("a", np.zeros((4, 4, 3), np.uint8), tracks, 1)]), 5)
    assert earlier.tracks.frame.tolist() == [0, 1, 4]
    assert later.tracks.ids.tolist() == [3]
