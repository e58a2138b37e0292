import pytest

from onward import OnwardError
from onward.demo.folder import demo_folder

NAMES = ["site.toml", "journeys"]


def write(folder, text="first", meanwhile=lambda: None):
    with demo_folder(folder, NAMES) as scratch:
        (scratch / "site.toml").write_text(text)
        (scratch / "journeys").mkdir()
        (scratch / "journeys/identities.csv").write_text(text)
        meanwhile()


def test_a_second_demo_replaces_the_first_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path)
    write(tmp_path, "second")
    assert (tmp_path / "journeys/identities.csv").read_text() == "second"
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["site.toml", "journeys/identities.csv"])
@pytest.mark.parametrize("after_a_demo", [False, True])
def test_a_users_file_is_refused_before_any_work(tmp_path, name, after_a_demo):
    if after_a_demo:
        write(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(OnwardError, match="didn't write this file"):
        write(tmp_path, meanwhile=pytest.fail)
    assert (tmp_path / name).read_text() == "mine"


def test_an_edit_made_while_the_demo_runs_is_kept(tmp_path):
    write(tmp_path)
    with pytest.raises(OnwardError, match="has been changed since"):
        write(tmp_path, "second", lambda: (tmp_path / "site.toml").write_text("mine"))
    assert (tmp_path / "site.toml").read_text() == "mine"
    assert (tmp_path / "journeys/identities.csv").read_text() == "first"


def test_an_interrupted_demo_leaves_no_files(tmp_path):
    with pytest.raises(ZeroDivisionError):
        write(tmp_path, meanwhile=lambda: 1 / 0)
    assert not list(tmp_path.iterdir())
