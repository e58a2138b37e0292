from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from onward import Camera, PathPredictor, Site, Tracks

SIZE = (480, 320)
SIDE = 16


@dataclass
class Ring:
    """A bend in a field, driven both ways on the right, by boxes with a white front."""

    centre: tuple
    radius: float
    seed: int

    def lane(self, clockwise):
        radius = self.radius + (-11 if clockwise else 11)
        angles = np.arange(0, 2 * np.pi, 9 / radius)[:: 1 if clockwise else -1] + np.pi / 2
        points = self.centre + radius * np.c_[np.cos(angles), np.sin(angles)]
        return points[((points > 4) & (points < np.subtract(SIZE, 4))).all(1)]

    def ground(self):
        noise = np.random.default_rng(self.seed).normal(0, 30, (*SIZE[::-1], 1))
        image = ((60, 120, 50) + cv2.GaussianBlur(noise, (0, 0), 1.2)[..., None]).astype(np.uint8)
        cv2.circle(image, self.centre, self.radius, (110, 110, 115), 46, cv2.LINE_AA)
        cv2.circle(image, self.centre, self.radius, (240, 240, 240), 1, cv2.LINE_AA)
        return image

    def draw(self, image, points, row, colour=(200, 30, 30)):
        along = np.gradient(points, axis=0)[row]
        back, front = (
            np.rint(points[row] + k * along / np.hypot(*along)).astype(int) for k in (-5, 6)
        )
        cv2.line(image, back.tolist(), front.tolist(), colour, 8, cv2.LINE_AA)
        cv2.circle(image, front.tolist(), 4, (255, 255, 255), -1, cv2.LINE_AA)
        return image

    def camera(self, name):
        rng = np.random.default_rng(self.seed)
        frames = np.repeat(self.ground()[None], 110, axis=0)
        rows = []
        for track in range(8):
            points, colour = self.lane(track % 2), rng.integers(0, 160, 3).tolist()
            for row, point in enumerate(points[: len(frames) - 4 * track]):
                self.draw(frames[4 * track + row], points, row, colour)
                rows.append([4 * track + row, track, *(point - SIDE / 2), *(point + SIDE / 2)])
        rows = np.array(rows)
        return Camera(name, frames, Tracks(rows[:, 0], rows[:, 1], rows[:, 2:], "car"), 5)

    def query(self, clockwise, row):
        """A frame, a box, and the way that it goes on."""
        points = self.lane(clockwise)
        box = [*(points[row] - SIDE / 2), SIDE, SIDE]
        return self.draw(self.ground(), points, row), box, points[row:]


@pytest.fixture(scope="session")
def bend():
    return Ring((240, 420), 320, 0)


@pytest.fixture(scope="session")
def new_bend():
    return Ring((200, 370), 270, 1)


@pytest.fixture(scope="session")
def predictor(bend):
    return PathPredictor.fit(Site([bend.camera("bend")]), effort=0.2)


@pytest.fixture(scope="session")
def model_file(predictor, tmp_path_factory):
    path = tmp_path_factory.mktemp("paths") / "bend.paths"
    predictor.save(path)
    return path
