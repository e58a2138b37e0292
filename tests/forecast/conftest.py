import numpy as np
import PIL.Image
import pytest

from onward import Camera, Site, Tracks
from onward.forecast import FitOptions, Forecaster
from onward.io.writers import write_site

FPS = 5


def fork_path(seconds, side):
    """North along x = 160 at 10 px/s, then due east (side 1) or west (side -1) from y = 100."""
    travelled = 10 * np.asarray(seconds, float)
    return np.stack([160 + side * (travelled - 120).clip(0), 220 - travelled.clip(max=120)], -1)


def fork_picture():
    picture = np.random.default_rng(0).integers(40, 90, (240, 320, 3), np.uint8)
    picture[90:110], picture[100:, 150:170] = 200, 200
    return picture


def fork_camera(count=40, seed=0, name="fork"):
    """Walkers turn east and cyclists west, one every 3 s, with a little jitter."""
    rng = np.random.default_rng(seed)
    frames, ids = np.tile(np.arange(28 * FPS), count), np.repeat(np.arange(count), 28 * FPS)
    side = rng.choice([-1, 1], count)[ids]
    xy = fork_path(frames / FPS, side) + rng.normal(0, 2, (count, 2))[ids]
    xy += rng.normal(0, 0.1, xy.shape)
    labels = np.where(side > 0, "walker", "cyclist")
    tracks = Tracks.from_points(frames + 3 * FPS * ids, ids, xy, labels)
    return Camera(name, fork_picture(), tracks, FPS)


@pytest.fixture(scope="session")
def fork():
    """The makers of a synthetic junction with known answers."""
    return type("Fork", (), {"path": fork_path, "picture": fork_picture, "camera": fork_camera})


@pytest.fixture(scope="session")
def forecaster():
    return Forecaster.fit(Site([fork_camera()]), FitOptions(effort=0.5))


@pytest.fixture(scope="session")
def model(forecaster, tmp_path_factory):
    path = tmp_path_factory.mktemp("forecast") / "fork.model"
    forecaster.save(path)
    return path


@pytest.fixture
def site_file(tmp_path):
    """Six tracks that the `forecaster` hasn't seen, on disk."""
    tracks = fork_camera(6, seed=1).tracks
    rows = zip(tracks.frame, tracks.id, tracks.centre, tracks.label, strict=True)
    lines = [f"{frame},{track},{x},{y},{label}\n" for frame, track, (x, y), label in rows]
    (tmp_path / "fork.csv").write_text("frame,id,x,y,label\n" + "".join(lines))
    PIL.Image.fromarray(fork_picture()).save(tmp_path / "fork.png")
    camera = {"name": "fork", "video": "fork.png", "tracks": "fork.csv", "fps": FPS}
    write_site(tmp_path / "site.toml", [camera])
    return tmp_path / "site.toml"
