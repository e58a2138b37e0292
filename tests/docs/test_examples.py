"""Each page's commands and Python, run as written on a small synthetic site."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from onward.demo.render import render_site
from onward.forecast import learning
from onward.io.frames import open_frames
from onward.io.writers import write_site
from onward.paths.method import FitOptions

ROOT = Path(__file__).parents[2]
# Each page, and some of what its examples write.
PAGES = {
    "README.md": ["journeys/report.html", "paths.png"],
    "docs/guide.md": ["check.png", "journeys/report.html", "paths.png"],
    "docs/api.md": ["out/identities.csv"],
    "docs/paths.md": ["paths.jsonl", "annotated.mp4", "both.paths"],
    "docs/forecasts.md": ["futures.jsonl", "futures.png"],
    "docs/matching.md": ["scores.csv", "june.match", "why.png", "roc.png"],
    "docs/stitching.md": ["out/identities.csv", "out2/network.safetensors"],
    "docs/report.md": ["journeys/report.html", "shared.html"],
}
CROPS = list(np.random.default_rng(0).integers(0, 256, (12, 8, 4, 3), np.uint8))


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for source, seed, names in (("recordings", 0, ["site"]), ("later", 1, ["more", "today"])):
        files = render_site(folder / source, seconds=15, seed=seed)
        cameras = [
            camera
            | {key: f"{source}/{camera[key]}" for key in ("video", "tracks")}
            | {"name": camera["name"].replace("street", "gate"), "start": 1000 * seed}
            for camera in tomllib.loads(files.site.read_text())["camera"]
        ]
        for name in names:
            write_site(folder / f"{name}.toml", cameras)
        files.site.unlink()
        files.truth.unlink()
    shutil.copy(folder / "today.toml", folder / "tomorrow.toml")
    for suffix in ("mp4", "txt"):
        shutil.copy(folder / f"recordings/street.{suffix}", folder / f"gate.{suffix}")
    [(_, frame)] = open_frames(folder / "gate.mp4").read([0])
    pictures = dict.fromkeys(("frame.png", "frame.jpg", "drone.jpg"), frame)
    pictures |= {"a.jpg": CROPS[0], "b.jpg": CROPS[1]}
    for side, light in (("gate", 1), ("yard", 2)):
        (folder / side).mkdir()
        pictures |= {f"{side}/{n}.png": crop // light for n, crop in enumerate(CROPS)}
    for name, picture in pictures.items():
        PIL.Image.fromarray(picture).save(folder / name)
    pairs = "a,b\n" + "".join(f"gate/{n}.png,yard/{n}.png\n" for n in range(len(CROPS)))
    for name, text in {
        "pairs.csv": pairs,
        "june.csv": pairs,
        "queries.csv": "id,image,left,top,width,height\n1,frame.jpg,310,205,32,18\n",
        "known.csv": "camera_a,track_a,camera_b,track_b,same\ngate,1,junction,1,0\n",
    }.items():
        (folder / name).write_text(text)
    return folder, frame


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_as_written(page, users_files, cli, tmp_path, monkeypatch):
    folder, frame = users_files
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    monkeypatch.setattr(FitOptions, "scaled", lambda _, count, least=1: least)
    monkeypatch.setattr(learning, "MOST_UPDATES", 200)
    names = {"frame": frame, "gate_crops": CROPS, "yard_crops": CROPS}
    names |= {"new_gate_crops": CROPS[:2], "new_yard_crops": CROPS[:3]}
    text = (ROOT / page).read_text(encoding="utf-8")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for line in re.split("\n|&&", code):
            words = shlex.split(line, comments=True)
            if words[:1] == ["onward"]:
                done = cli(*words[1:])
                assert done.code == 0, f"{line}: {done.err}"
    assert [output for output in PAGES[page] if not Path(output).is_file()] == []
