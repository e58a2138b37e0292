import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from onward.cli.main import main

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
