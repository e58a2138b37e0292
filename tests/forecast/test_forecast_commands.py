import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from onward import OnwardError, Site, Tracks
from onward.evaluation.forecasts import evaluate_forecasts
from onward.forecast import FitOptions, Forecaster, write_forecasts, write_trajnet


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_fit_then_predict(cli, site_file, tmp_path):
    fit = ["forecast", "fit", site_file, "--horizon", 2, "--effort", 0.02, "--without", "scene"]
    model, again, out, plot = (tmp_path / name for name in ("m", "again", "f.jsonl", "f.png"))
    assert cli(*fit, "-o", model).code == cli(*fit, "-o", again).code == 0
    assert model.read_bytes() == again.read_bytes()
    options = ["--steps", 4, "--step-seconds", 0.5, "--samples", 3, "--plot", plot]
    assert cli("forecast", "predict", site_file, "--model", model, "-o", out, *options).code == 0
    found = lines(out)
    assert [(f["camera"], f["track"], f["frame"]) for f in found[:2]] == [
        ("fork", 0, 139),
        ("fork", 1, 154),
    ]
    assert np.shape([[f["points"] for f in line["futures"]] for line in found]) == (6, 3, 4, 2)
    assert PIL.Image.open(plot).width > 300


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--step-seconds", 1], "--horizon 12 "),
        (["--step-seconds", "nan"], "over 0 seconds"),
        (["--samples", 0], "from 1 to 1000"),
        (["--steps", 0], "from 1 to 1000"),
        (["--step-seconds", 0.05, "--format", "trajnet"], "at least one frame"),
    ],
)
def test_a_bad_request_writes_nothing(cli, site_file, model, tmp_path, words, message):
    result = cli("forecast", "predict", site_file, "--model", model, "-o", tmp_path / "out", *words)
    assert (result.code, (tmp_path / "out").exists()) == (1, False)
    assert message in result.err


def test_no_output_replaces_an_input(cli, site_file, model):
    for target in (model, site_file.with_name("fork.csv")):
        assert "input" in cli("forecast", "predict", site_file, "--model", model, "-o", target).err
    assert "input" in cli("forecast", "fit", site_file, "-o", site_file).err


def test_trajnet_rows(cli, site_file, model, tmp_path):
    out = tmp_path / "f.ndjson"
    assert cli("forecast", "predict", site_file, "--model", model, "-o", out).code == 0
    scene, *rows = (next(iter(line.values())) for line in lines(out)[: 1 + 9 + 20 * 12])
    assert [scene[key] for key in ("id", "p", "s", "e", "fps")] == [0, 0, 123, 163, 2.5]
    assert [row["f"] for row in rows[:21]] == list(range(123, 164, 2))
    assert "prediction_number" not in rows[8]
    assert (rows[-1]["prediction_number"], rows[-1]["scene_id"]) == (19, 0)


def test_trajnet_keeps_recordings_apart(forecaster, fork, tmp_path):
    site = Site([fork.camera(2, name=name) for name in "ab"])
    write_trajnet(tmp_path / "f", site, forecaster.predict(site, samples=1))
    scenes = [line["scene"] for line in lines(tmp_path / "f") if "scene" in line]
    assert [(s["p"], s["camera"], s["track"]) for s in scenes[1:3]] == [(1, "a", 1), (2, "b", 0)]
    assert scenes[2]["s"] > scenes[1]["e"]


def test_evaluate_sets_the_model_beside_constant_velocity(cli, site_file, model):
    result = json.loads(cli("forecast", "evaluate", site_file, "--model", model, "--json").out)
    assert result["windows"] == 6 * 9
    assert result["onward"]["top1_ade"] < 0.7 * result["constant_velocity"]["top1_ade"]
    table = cli("forecast", "evaluate", site_file, "--model", model).out
    assert f"{result['onward']['min_fde']:.2f}" in table


def test_evaluation_pairs_each_forecast_with_its_own_truth(forecaster, fork):
    a, b = fork.camera(2, seed=4, name="a"), fork.camera(3, seed=5, name="b")
    later = replace(fork.camera(4, seed=6, name="a"), recording="1", start=500)
    mixed, grouped = (
        evaluate_forecasts(Site(s), forecaster) for s in ([a, b, later], [a, later, b])
    )
    assert mixed == grouped


def test_evaluation_refuses_the_fitted_tracks(forecaster, fork):
    with pytest.raises(OnwardError, match="fitted on these tracks"):
        evaluate_forecasts(Site([fork.camera()]), forecaster)


def test_evaluation_without_a_model_scores_only_after_what_it_fits(forecaster, fork, monkeypatch):
    frames = np.arange(201)
    tracks = Tracks.from_points(frames, 0 * frames, np.c_[frames, frames])
    fitted = []
    monkeypatch.setattr(Forecaster, "fit", lambda site, _: fitted.append(site) or forecaster)
    result = evaluate_forecasts(Site([replace(fork.camera(1), tracks=tracks)]), FitOptions())
    assert fitted[0].cameras[0].tracks.frame.max() == 140
    assert result.windows == 4  # from frames 140, 152, 164 and 176
    assert result.constant_velocity.top1_fde == pytest.approx(0, abs=1e-9)


def test_the_file_holds_every_forecast_with_its_own_kind_of_id(forecaster, fork, tmp_path):
    numbered = fork.camera(20)
    named = Tracks.from_points([0, 1], ['é"1'] * 2, [[5, 5], [6, 7]])
    forecasts = forecaster.predict(
        Site([numbered, replace(numbered, name="b", tracks=named)]), 40, samples=300
    )
    write_forecasts(tmp_path / "f", forecasts)
    found = lines(tmp_path / "f")
    assert [line["track"] for line in found] == [*range(20), 'é"1']
    for line, forecast in zip(found, forecasts, strict=True):
        assert [f["probability"] for f in line["futures"]] == forecast.probabilities.tolist()
        np.testing.assert_allclose(
            [f["points"] for f in line["futures"]], forecast.points, atol=1e-3
        )
