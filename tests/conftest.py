import os
import sys
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

from onward.cli.main import main
from onward.compute import devices, training
from onward.features import backbone

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONWARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("ONWARD_DATA"):
        pytest.skip("ONWARD_DATA names no folder of public data")
    return Path(os.environ["ONWARD_DATA"])


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `onward WORDS...` in this process, and give its exit code, stdout and stderr."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["onward", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def pretend_gpu(monkeypatch):
    """torch's meta device has no numbers, but refuses tensors left on the CPU, as a GPU does."""
    monkeypatch.setattr(devices, "_usable", lambda: ["meta", "cpu"])


@pytest.fixture
def trained_on_gpu(pretend_gpu, monkeypatch):
    """Train on the pretend GPU, and list the networks. Each comes back with its first weights."""
    trained, before, move = [], {}, torch.nn.Module.to

    def to(network, place):
        if place == "meta":
            trained.append(type(network).__name__)
            before.update(weights=deepcopy(network.state_dict()))
            return move(network, place)
        assert any(weights.grad is not None for weights in network.parameters())
        network.load_state_dict(before["weights"], assign=True)
        return network

    monkeypatch.setattr(torch.nn.Module, "to", to)
    monkeypatch.setattr(torch.optim, "AdamW", lambda weights, *_, **__: torch.optim.SGD(weights))
    monkeypatch.setattr(training, "progress", lambda steps, _: steps[:1])
    monkeypatch.setattr(backbone, "device", lambda: "cpu")
    return trained
