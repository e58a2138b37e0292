import csv
import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from onward.io.pair_lists import read_pairs
from onward.matching import Matcher

pytestmark = pytest.mark.usefixtures("folders")
SMALL = ["--pixels", 64]


def rows(path="scores.csv"):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("method", ["onward", "stauffer", "template", "histogram", "ssd"])
def test_fit_update_and_score(cli, method):
    options = [] if method == "onward" else SMALL
    assert cli("match", "fit", "pairs.csv", "-o", "first", "--method", method, *options).code == 0
    assert cli("match", "update", "first", "a", "b", "-o", "model", "--forget", 0.5).code == 0
    Path("list.csv").write_text("image\n./a/1.png\na/0.png\n")
    assert cli("match", "score", "list.csv", "b", "-o", "scores.csv", "--model", "model").code == 0
    found = rows()
    assert [(r["a"], r["b"]) for r in found] == [
        (a, str(Path("b", f"{n}.png"))) for a in ("./a/1.png", "a/0.png") for n in range(12)
    ]
    matcher = Matcher.load("model")
    scores = matcher.score("list.csv", "b").ravel()
    np.testing.assert_allclose([float(r["score"]) for r in found], scores, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(
        [float(r["probability"]) for r in found], matcher.probability(scores), atol=1e-5
    )


def test_costs_and_the_prior_move_the_decision(cli):
    cli(
        "match",
        "fit",
        "pairs.csv",
        "-o",
        "model",
        "--method",
        "stauffer",
        *SMALL,
        "--costs",
        "1,99",
    )

    def matches(*options):
        cli("match", "score", "a", "b", "-o", "scores.csv", "--model", "model", *options)
        return [r["match"] for r in rows()]

    assert matches().count("1") > matches("--costs", "1,1").count("1")
    assert matches() == matches("--costs", "1,1", "--prior", 0.5)


def test_tracks_by_column_and_by_folder_without_a_model(cli):
    Path("tracks.csv").write_text("track,image\nx,a/0.png\ny,a/2.png\nx,a/1.png\n")
    assert (
        cli("match", "score", "tracks.csv", "b/0.png", "-o", "scores.csv", "--by-track").code == 0
    )
    Path("tracks/x").mkdir(parents=True)
    for name in ("0.png", "1.png"):
        shutil.copy(Path("a", name), "tracks/x")
    cli("match", "score", "tracks", "b/0.png", "-o", "folder.csv")
    assert [r["a"] for r in rows()] == ["x", "y"]
    assert float(rows()[0]["score"]) == pytest.approx(
        float(rows("folder.csv")[0]["score"]), abs=1e-5
    )


def test_precomputed_embeddings_are_fused_in(cli, rank1):
    names = [f"{side}/{n}.png" for side in "ab" for n in range(12)]
    np.savez("own.npz", image=names, embedding=np.vstack([np.eye(12)] * 2))
    cli("match", "score", "a", "b", "-o", "scores.csv", "--embeddings", "own.npz")
    assert rank1(np.array([float(r["score"]) for r in rows()]).reshape(12, 12)) == 1


@pytest.mark.parametrize("method", ["onward", "stauffer"])
def test_explain_draws_a_model_and_a_pair(cli, method):
    options = ["--parts", 2, *SMALL] if method == "stauffer" else []
    cli("match", "fit", "a", "b", "-o", "model.csv", "--method", method, *options)
    done = cli(
        "match", "explain", "model.csv", "--pair", "a/0.png", "b/0.png", "-o", "why.png", "--json"
    )
    said = json.loads(done.out)
    assert said["score"] == pytest.approx(
        Matcher.load("model.csv").score("a/0.png", "b/0.png").item()
    )
    assert len(said["agreement"]) == (2 if method == "stauffer" else 16)
    assert np.asarray(PIL.Image.open("why.png")).std() > 20


def test_explain_holds_out_the_pair_that_it_shows(cli):
    said = json.loads(cli("match", "explain", "a", "b", "-o", "why.svg", "--json").out)
    known = read_pairs("pairs.csv")
    expected = Matcher.fit(known.a[1:], known.b[1:]).score("a/0.png", "b/0.png").item()
    assert said["score"] == pytest.approx(expected, abs=1e-5)


def test_evaluate_gives_the_same_for_each_way_to_name_pairs(cli):
    Path("market").mkdir()
    for number in range(12):
        for side, camera in (("a", "c4s1"), ("b", "c006")):
            shutil.copy(f"{side}/{number}.png", f"market/{number + 1:04}_{camera}_00051_01.png")
    for stray in ("0001_c1s1_1.png", "-1_c4s1_1.png", "-1_c6s1_1.png"):
        shutil.copy("a/0.png", Path("market", stray))
    options = "--method", "ssd", "--method", "no-pairs", "--splits", 2, "--json"
    folders, market = (cli("match", "evaluate", *source, *options) for source in ("ab", ["market"]))
    assert json.loads(folders.out) == json.loads(market.out)
    assert "Camera a is 4 and camera b is 6" in market.err


def test_evaluate_prints_a_table_and_plots(cli):
    done = cli("match", "evaluate", "pairs.csv", "--splits", 1, "--plot", "roc.png", *SMALL)
    names = [line.split("  ")[0] for line in done.out.splitlines()[1:]]
    assert names[:3] == ["onward", "stauffer", "stauffer: match likelihood"]
    assert len(names) == 8
    assert np.asarray(PIL.Image.open("roc.png")).std() > 10


def test_matches_that_share_a_crop_are_one_object():
    Path("more.csv").write_text(
        "a,b,same\na/0.png,b/0.png,\na/1.png,b/0.png,1\na/1.png,b/2.png,0\n"
    )
    first, second, different = read_pairs("more.csv").identities.tolist()
    assert first == second == [different[0]] * 2 != different


def test_thinning_spreads_over_the_rows():
    known = read_pairs("pairs.csv")
    assert known.thinned(12).a == known.a
    assert known.thinned(3).b == [known.b[row] for row in (0, 6, 11)]


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        ("a,b\na/0.png,b/99.png", "fit t.csv -o m", "t.csv, line 2: no such file"),
        ("a,b\na/0.png,pairs.csv", "fit t.csv -o m", "pairs.csv: not a JPEG"),
        ("a,b,same\na/0.png,b/1.png,0", "fit t.csv -o m", "no row is a match"),
        (
            "a,b,same\na/0.png,b/0.png,1\na/0.png,b/0.png,0",
            "fit t.csv -o m",
            "line 3: marked as different",
        ),
        ("", "fit pairs.csv -o a/0.png", "is an input"),
        ("", "fit pairs.csv -o pairs.csv", "is an input"),
        ("", "fit pairs.csv -o m --method staufer", "did you mean 'stauffer'"),
        ("", "fit pairs.csv -o m --transfer", "none of the paper's pixel options"),
        ("", "fit pairs.csv -o m --method ssd --parts 3", "only 'stauffer' has"),
        ("", "fit pairs.csv -o m --method ssd --pixels 99999", "from 4 to 2048"),
        ("", "fit pairs.csv -o m --prior 1", "between 0 and 1"),
        ("", "fit pairs.csv -o m --embedder pairs.csv", "pairs.csv: can't run the embedder"),
        ("", "fit pairs.csv -o m --embeddings pairs.csv", "not an .npz file"),
        ("", "fit pairs.csv -o m --cameras 1,2", "names give no cameras"),
        ("", "fit a -o m", "give a second folder"),
        ("", "score a b -o s.csv --model pairs.csv", "not an Onward model"),
        ("", "score a/99.png b -o s.csv", "99.png: can't read"),
        ("image", "score t.csv b -o s.csv", "t.csv: there are no rows"),
        ("a,b\na/0.png,b/0.png", "evaluate t.csv", "4 objects or more, not 1"),
        ("", "explain pairs.csv -o why.png --method ssd", "has learned a template"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_nothing(cli, folders, table, words, message):
    Path("t.csv").write_text(table + "\n")
    before = {file: file.read_bytes() for file in folders.rglob("*") if file.is_file()}
    done = cli("match", *words.split())
    assert done.code == 1
    assert message in done.err
    assert done.err.count("\n") == 1
    assert {file: file.read_bytes() for file in folders.rglob("*") if file.is_file()} == before
