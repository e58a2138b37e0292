"""Outputs are whole or absent, and never harm an input."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save

from onward import Tracks, read_tracks
from onward.io.inputs import inputs_protected
from onward.io.model_file import Stored, read_model, write_model
from onward.io.output import (
    atomic,
    atomic_folder,
    check_output,
    safe_name,
    write_json_lines,
    write_table,
)
from onward.io.video_writer import video_writer
from onward.io.writers import write_mot

NOISE = np.random.default_rng(0).integers(0, 256, (5, 96, 96, 3), np.uint8)
MANY = np.arange(5000)


@contextmanager
def full_disk():
    """No file can grow past 4 KB."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def write_video(path):
    with video_writer(path, 25) as append:
        for image in NOISE:
            append(image)


@pytest.mark.parametrize(
    "writer",
    [
        lambda path: write_table(path, pl.DataFrame({"a": MANY})),
        lambda path: write_json_lines(path, [{"a": 1}] * 5000),
        lambda path: write_model(path, "paths", Stored({}, {"a": MANY})),
        lambda path: write_mot(path, Tracks(MANY, MANY, np.ones((5000, 4)))),
        write_video,
    ],
)
def test_a_full_disk_leaves_the_earlier_output(write, refusal, tmp_path, writer):
    path = write("out.mp4", "earlier")
    with full_disk():
        message = refusal(writer, path)
    assert message.startswith(f"{path}: can't write")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_an_interrupt_leaves_the_earlier_outputs(write, tmp_path):
    path = write("out.csv", "earlier")
    with pytest.raises(KeyboardInterrupt), atomic(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path) as scratch:
        (scratch / "out.csv").write_text("one of two")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_a_kill_leaves_only_a_hidden_partial_file(write, tmp_path):
    path = write("out.csv", "earlier")
    script = (
        "import os, sys\nfrom onward.io.output import atomic\n"
        "with atomic(sys.argv[1]) as s:\n s.write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "earlier"
    assert [file.name[:9] for file in sorted(tmp_path.iterdir())] == [".partial-", "out.csv"]


def test_a_folder_of_outputs_appears_together_or_not_at_all(write, refusal, tmp_path):
    earlier, source = write("a.csv", "earlier"), write("mot/gate.txt", "input")

    def publish(inputs):
        with atomic_folder(tmp_path, inputs) as scratch:
            write_json_lines(scratch / "a.csv", [{}])
            write_json_lines(scratch / "mot/gate.txt", [{}])

    assert "is an input" in refusal(publish, [source])
    assert (earlier.read_text(), source.read_text()) == ("earlier", "input")
    publish([])
    assert earlier.read_text() == source.read_text() == "{}\n"


def test_outputs_that_would_do_harm_are_refused_early(write, refusal, tmp_path):
    source = write("frames/1.jpg", "input")
    (tmp_path / "link").symlink_to(source)
    os.mkfifo(tmp_path / "pipe")
    assert "is an input" in refusal(check_output, tmp_path / "link", [None, source])
    assert "is an input" in refusal(check_output, tmp_path / "frames/plot.png", [source.parent])
    assert "a folder" in refusal(check_output, source.parent, [])
    assert "can't write" in refusal(check_output, source / "out.csv", [])
    assert "a pipe" in refusal(write_json_lines, tmp_path / "pipe", [])
    check_output(tmp_path / "new/folder/out.csv", [source, source.parent])


def test_a_command_cannot_write_what_it_has_read(mot, refusal):
    path = mot([1])
    with inputs_protected():
        assert "is an input" in refusal(write_mot, path, read_tracks(path))
    write_mot(path, read_tracks(path))
    assert path.read_text() == "1,1,30.00,20.00,10.00,20.00,1,-1,-1,-1\n"


@given(st.lists(st.text("a./\\:é \0") | st.sampled_from(["..", "NUL", "é" * 300]), unique=True))
def test_names_stay_in_the_folder_and_apart(texts):
    names = [safe_name(text) for text in texts]
    assert len(set(names)) == len(texts)
    for name in names:
        assert not set(name) & set("./\\: \0")
        assert 0 < len(name.encode()) < 250 and name != "NUL"
    assert safe_name("Gate_2-é") == "Gate_2-é"


@pytest.fixture
def model(tmp_path):
    arrays = {"w": np.arange(6, dtype=np.float16).reshape(2, 3).T, "n": np.array(3)}
    write_model(tmp_path / "m", "paths", Stored({"size": (1, 2.5)}, arrays))
    return tmp_path / "m"


def test_a_model_reads_back(model):
    stored = read_model(model, "paths")
    assert stored.settings == {"size": [1, 2.5]}
    assert (stored.arrays["w"].tolist(), stored.arrays["n"]) == ([[0, 3], [1, 4], [2, 5]], 3)


def test_models_of_another_kind_or_format_are_refused(model, write, refusal):
    assert "a paths model, not a match model" in refusal(read_model, model, "match")
    newer = save({}, {"onward": json.dumps({"format": 99})})
    assert "newer Onward" in refusal(read_model, write("newer", newer), "paths")
    for content in (save({"a": MANY}), save({}, {"onward": "[]"}), b"\x80\x04pickle"):
        assert "not an Onward model" in refusal(read_model, write("other", content), "paths")


def test_every_cut_and_every_changed_value_of_a_model_is_noticed(model, write, refusal):
    content = model.read_bytes()
    cuts = [content[:end] for end in range(0, len(content), 7)]
    flips = [content[:-n] + bytes([content[-n] ^ 1]) + content[-n:][1:] for n in range(1, 21)]
    for damaged in (*cuts, *flips, content.replace(b"2.5", b"2.6")):
        assert refusal(read_model, write("bad", damaged), "paths").startswith(str(model.parent))
