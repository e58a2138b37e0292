import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from onward.evaluation.path_baselines import straight_line
from onward.evaluation.path_dataset import build_dataset
from onward.evaluation.path_samples import samples_of
from onward.evaluation.path_splits import DatasetOptions
from onward.evaluation.paths import Answer, PathScore, contestants, score_paths, summarise

HUANG = Path(__file__).with_name("stored") / "huang2016.safetensors"


@pytest.fixture(scope="module")
def dataset(site_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    build_dataset(site_file, folder, DatasetOptions(test_share=0.5))
    return folder


def test_top_n_is_a_mean_and_cutting_forgives_going_further(street):
    def beside(sample, _):
        longer = np.vstack([sample.truth, 2 * sample.truth[-1] - sample.truth[0]])
        return Answer(
            [longer + np.array([0, k]) for k in range(1, 11)], [1] + [0] * 9, sample.heading + 100
        )

    [record] = summarise(score_paths({"beside": beside}, samples_of(street)))
    wanted = {"top1": 1, "top5_mean": 3, "top10_mean": 5.5, "best_of_10": 1, "samples": 8}
    wanted |= {"probability_weighted": 1, "heading_error_deg": 100, "heading_flipped": 1}
    assert {name: record["total"][name] for name in wanted} == pytest.approx(wanted)
    assert record["total"]["top1_uncut"] == pytest.approx(260 / 4, abs=1)


def test_intervals_resample_tracks_and_not_their_samples(street):
    sample, errors = samples_of(street)[0], np.random.default_rng(0).normal(50, 10, 100)
    scores = [
        PathScore("m", "", replace(sample, source=("0", str(n))), {"top1": error})
        for n, error in enumerate(errors)
    ]
    once, repeated = (summarise(scores * n)[0]["total"]["intervals"]["top1"] for n in (1, 9))
    assert once == pytest.approx(repeated)
    assert once == pytest.approx(errors.mean() + np.array([-0.196, 0.196]) * errors.std(), abs=0.2)
    assert summarise(scores[:1])[0]["total"]["intervals"] == {}


def test_the_baselines(street, street_site):
    line = straight_line(np.array([10.0, 20]), np.pi / 4, (200, 100))
    np.testing.assert_allclose(line, [[10, 20], [90, 100]])
    samples = samples_of(street)
    samples += [replace(sample, scene="elsewhere") for sample in samples]
    straight, nearest = summarise(score_paths(contestants({}, street_site), samples))
    assert (straight["total"]["samples"], nearest["total"]["samples"]) == (16, 8)
    assert straight["total"]["top1"] < 0.01 and nearest["total"]["top1"] < 0.5


def test_evaluate_prints_the_tables_and_draws(cli, dataset, tmp_path):
    words = "--model", HUANG, "--method", "patches", "--keep", tmp_path
    result = cli("paths", "evaluate", dataset, *words, "--plot", tmp_path / "both.png")
    lines = [line.split() for line in result.out.splitlines()]
    assert ["north", "south", "Total"] in lines and ["Samples", "8", "8", "16"] in lines
    assert ["Top-5", "average,", "uncut"] in lines
    assert "preset" in result.out and f"{HUANG}, rewards only" in result.out
    assert (tmp_path / "both.png").stat().st_size > 10_000
    again = cli("paths", "evaluate", dataset, "--model", tmp_path / "patches.safetensors", "--json")
    total = json.loads(again.out)["methods"][-1]["total"]
    assert next(line for line in lines if line[:1] == ["patches"])[3] == f"{total['top1']:.1f}"


def test_evaluate_refuses_before_it_fits(cli, dataset, site_file, tmp_path):
    result = cli("paths", "evaluate", dataset, "--method", "onward", "--method", "patchs")
    assert result.code == 1 and "patchs" in result.err
    build_dataset(site_file, tmp_path, DatasetOptions(test_share=1))
    assert "no training part" in cli("paths", "evaluate", tmp_path).err
