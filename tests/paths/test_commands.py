import json

import numpy as np
import PIL.Image
import pytest

from aerial.scenes import aerial_camera
from onward.core.geometry import centres
from onward.io.frames import open_frames
from onward.io.video_writer import video_writer
from onward.io.writers import write_mot
from onward.metrics.paths import path_error


@pytest.fixture
def frame(bend, tmp_path):
    image, box, truth = bend.query(True, 10)
    PIL.Image.fromarray(image).save(tmp_path / "frame.png")
    return tmp_path / "frame.png", ",".join(map(str, box)), truth


@pytest.fixture
def footage(bend, tmp_path):
    camera = bend.camera("bend")
    with video_writer(tmp_path / "bend.mp4", 5) as write:
        for image in camera.video[:30]:
            write(image)
    write_mot(tmp_path / "bend.txt", camera.tracks[camera.tracks.frame < 30])
    (tmp_path / "site.toml").write_text(
        '[[camera]]\nname="bend"\nvideo="bend.mp4"\ntracks="bend.txt"'
    )
    return tmp_path


def test_fit_then_annotate_a_video(cli, footage):
    model, video = footage / "site.paths", footage / "out.mp4"
    assert cli("paths", "fit", footage / "site.toml", "-o", model, "--effort", 0.05).code == 0
    words = [footage / "bend.mp4", "--tracks", footage / "bend.txt", "--camera", "bend"]
    assert cli("paths", "predict", *words, "--model", model, "-o", video).code == 0
    assert open_frames(video).count == 30
    [(_, drawn)] = open_frames(video).read([10])
    assert ((drawn[..., 0] > 200) & (drawn[..., 1] < 100)).sum() > 300


def test_boxes_are_listed_and_plotted(cli, model_file, frame, tmp_path):
    image, box, _ = frame
    boxes = ["--box", box, "--box", "9,9,16,16"]
    done = cli(
        "paths", "predict", image, *boxes, "--model", model_file, "--plot", tmp_path / "p.png"
    )
    assert done.out.count(f"model {model_file}, heading") == 2
    assert PIL.Image.open(tmp_path / "p.png").width > 1000


def test_a_table_of_queries_is_answered_in_order(cli, model_file, frame, tmp_path):
    _, box, truth = frame
    table = tmp_path / "queries.csv"
    rows = f"007,frame.png,{box},bend,\nb,frame.png,{box},,90\n"
    table.write_text(f"id,image,left,top,width,height,camera,heading\n{rows}")
    cli(
        "paths",
        "predict",
        "--queries",
        table,
        "--model",
        model_file,
        "--top",
        2,
        "-o",
        tmp_path / "o",
    )
    first, second = map(json.loads, (tmp_path / "o").read_text().splitlines())
    assert (first["id"], second["id"], second["heading"]) == ("007", "b", 90)
    assert len(second["paths"]) == 2
    assert path_error(np.array(first["paths"][0]["points"]), truth) < 4


def test_a_bad_row_is_named_and_nothing_is_written(cli, model_file, frame, tmp_path):
    table = tmp_path / "queries.csv"
    table.write_text("id,image,left,top,width,height\n1,frame.png,1,1,9,9\n2,frame.png,900,1,9,9\n")
    done = cli("paths", "predict", "--queries", table, "--model", model_file, "-o", tmp_path / "o")
    assert done.code == 1
    assert "queries.csv, line 3" in done.err
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give IMAGE --box"),
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "1,2,3,4", "--history", "1,2,3"], "pairs of numbers"),
        (["--box", "1,2,3,4", "--box", "5,6,7,8", "--heading", "0"], "--heading doesn't go with"),
        (["--box", "1,2,3,4", "--model", "missing"], "missing"),
    ],
)
def test_mistakes_get_one_line(cli, frame, words, cause):
    done = cli("paths", "predict", frame[0], *words)
    assert done.code == 1
    assert cause in done.err
    assert done.err.count("\n") == 1


def test_a_plot_never_replaces_its_image(cli, model_file, frame):
    image, box, _ = frame
    before = image.read_bytes()
    assert (
        cli("paths", "predict", image, "--box", box, "--model", model_file, "--plot", image).code
        == 1
    )
    assert image.read_bytes() == before


def test_the_bundled_model_follows_unseen_roads(cli, tmp_path):
    errors = []
    for seed in (1002, 1003):
        camera = aerial_camera(seed)
        PIL.Image.fromarray(camera.video[10]).save(tmp_path / "frame.png")
        futures = [track.xyxy[track.frame >= 10] for track in camera.tracks if 10 in track.frame]
        futures = [rows for rows in futures if np.hypot(*(rows[-1] - rows[0])[:2]) > 200]
        boxes = [f"--box={x},{y},{right - x},{bottom - y}" for (x, y, right, bottom), *_ in futures]
        done = cli("paths", "predict", tmp_path / "frame.png", *boxes, "--json")
        for line, rows in zip(map(json.loads, done.out.splitlines()), futures, strict=True):
            assert line["model"] == "bundled aerial-vehicles"
            errors.append(path_error(np.array(line["paths"][0]["points"]), centres(rows)))
    assert len(errors) > 5
    assert np.median(errors) < 10
