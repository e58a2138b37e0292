"""The feature cache, and the backbone download that comes before it."""

import json
import os

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save

from onward.compute.cache import cache_entries, digest, recall, remember

ARRAY = np.arange(1000.0)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ONWARD_CACHE", str(tmp_path))
    return tmp_path


def test_any_change_of_input_changes_the_key():
    image = np.zeros((4, 6), np.uint8)
    inputs = [("a", image), ("b", image), ("a", image + 1), ("a", image.T), ("a", "b"), ("ab",)]
    assert len({digest(*parts) for parts in inputs}) == len(inputs)
    assert digest("a", image.T) == digest("a", image.T.copy())


def test_a_damaged_entry_is_a_miss(folder):
    assert recall("k") is None
    remember("k", ARRAY)
    np.testing.assert_array_equal(recall("k"), ARRAY)
    [entry] = cache_entries()
    content = entry.read_bytes()
    for damaged in (b"", content[:-8], content[:-1] + b"\1"):
        entry.write_bytes(damaged)
        assert recall("k") is None


def test_the_least_recently_used_go_when_it_is_full(folder, monkeypatch):
    monkeypatch.setenv("ONWARD_CACHE_GB", "0.00005")
    for number in range(20):
        remember(str(number), ARRAY)
        os.utime(next(folder.glob(f"{number}.*")), (number, number))
        assert recall("0") is not None
        assert sum(status.st_size for status in cache_entries().values()) <= 50_000
    assert recall("1") is None
    assert recall("19") is not None


def test_an_unwritable_cache_warns_once_and_work_goes_on(write, monkeypatch, caplog):
    monkeypatch.setenv("ONWARD_CACHE", str(write("file", "x") / "cache"))
    remember("a", ARRAY)
    remember("b", ARRAY)
    assert recall("a") is None
    assert caplog.text.count("without the cache") == 1


def test_clearing_deletes_only_onwards_files(folder, write, cli):
    mine = write("notes.txt", "mine")
    remember("k", ARRAY)
    assert json.loads(cli("cache", "--json").out)["entries"] == 1
    assert "0 entries" in cli("cache", "--clear").out
    assert list(folder.iterdir()) == [mine]


def test_a_failed_download_says_how_to_use_a_folder(monkeypatch, refusal, write, tmp_path):
    from onward.features.weights import backbone_weights

    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.delenv("ONWARD_BACKBONES", raising=False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    assert "ONWARD_BACKBONES=FOLDER" in refusal(backbone_weights, "maker/net")
    monkeypatch.setenv("ONWARD_BACKBONES", str(tmp_path))
    assert "maker/net/model.safetensors" in refusal(backbone_weights, "maker/net")
    write("maker/net/model.safetensors", save({"a": ARRAY}))
    assert backbone_weights("maker/net")["a"].tolist() == ARRAY.tolist()
