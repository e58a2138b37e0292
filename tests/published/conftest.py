import numpy as np
import PIL.Image
import pytest

from onward import Camera, Site, Tracks
from onward.io.writers import write_mot, write_site

WIDTH, HEIGHT, FRAMES = 320, 160, 24


def film(name="street", lanes=(70, 90), recording="0", start=0.0):
    """Grass, and a road on which cars with white fronts go left in one lane, right in the other."""
    rng = np.random.default_rng(0)
    ground = np.add((60, 130, 50), rng.integers(-25, 25, (HEIGHT, WIDTH, 1))).astype(np.uint8)
    ground[lanes[0] - 12 : lanes[1] + 12] = 105
    frames, rows = np.repeat(ground[None], FRAMES, axis=0), []
    for car in range(8):
        rightwards, y = car % 2, lanes[car % 2]
        for step in range(14):
            frame, x = 3 * (car // 2) + step, 30 + 20 * step if rightwards else 290 - 20 * step
            frames[frame, y - 7 : y + 7, x - 14 : x + 14] = (40 + 25 * car, 20, 160 - 15 * car)
            front = x + 6 if rightwards else x - 14
            frames[frame, y - 7 : y + 7, front : front + 8] = 255
            rows.append((frame, car + 1, x - 14, y - 7, x + 14, y + 7))
    rows = np.array(rows)
    return Camera(name, frames, Tracks(rows[:, 0], rows[:, 1], rows[:, 2:]), 2, start, recording)


def save_frames(frames, folder, first=0, prefix=""):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, first):
        PIL.Image.fromarray(frame).save(folder / f"{prefix}{number}.bmp")


@pytest.fixture(scope="session")
def make_camera():
    return film


@pytest.fixture(scope="session")
def write_frames():
    return save_frames


@pytest.fixture(scope="session")
def street():
    return film()


@pytest.fixture(scope="session")
def street_site(street):
    return Site([street])


@pytest.fixture(scope="session")
def site_file(tmp_path_factory):
    """Two cameras, each with two recordings."""
    folder, entries = tmp_path_factory.mktemp("site"), []
    for name, lanes in (("north", (30, 50)), ("south", (110, 130))):
        camera = film(name, lanes)
        save_frames(camera.video, folder / name)
        for day in range(2):
            write_mot(folder / f"{name}{day}.txt", camera.tracks)
            files = {"video": name, "tracks": f"{name}{day}.txt"}
            entries.append({"name": name, **files, "fps": 2, "start": 1000 * day})
    write_site(folder / "site.toml", entries)
    return folder / "site.toml"
