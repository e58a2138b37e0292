"""Drawn figures with a coloured hat, shirt and trousers, as two cameras see them."""

from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

from onward.matching import Crop, describe


def draw_figure(colours, random, shape=(32, 16)):
    """A figure on a random background, shifted by up to a pixel, and its silhouette."""
    height, width = shape
    image = np.zeros((height, width, 3))
    image[:] = random.uniform(60, 200) + random.normal(0, 10, 3)
    mask = np.zeros(shape, bool)
    shift = random.integers(-1, 2)
    columns = slice(width // 4 + shift, width - width // 4 + shift)
    for colour, (top, bottom) in zip(
        colours, [(0.05, 0.2), (0.2, 0.55), (0.55, 0.95)], strict=True
    ):
        rows = slice(int(top * height), int(bottom * height))
        image[rows, columns], mask[rows, columns] = colour, True
    return (image + random.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8), mask


def draw_pairs(count, seed=0, view_b=lambda picture: picture, shape=(32, 16), masks=True, drab=0.0):
    """Two lists of crops. `view_b` does to camera b's image and mask what its view would.

    A share `drab` of the garments are one common khaki.
    """
    random = np.random.default_rng(seed)
    a, b = [], []
    outfits = random.uniform(20, 235, (count, 3, 3))
    outfits[np.random.default_rng(seed + 1).random((count, 3)) < drab] = 150, 140, 110
    for colours in outfits:
        for crops, view in ((a, lambda picture: picture), (b, view_b)):
            image, mask = (
                np.ascontiguousarray(view(x)) for x in draw_figure(colours, random, shape)
            )
            crops.append(Crop(image, mask if masks else None))
    return a, b


@pytest.fixture(scope="session")
def pairs():
    return draw_pairs


@pytest.fixture(scope="session")
def rank1():
    return lambda scores: float((scores.argmax(axis=1) == np.arange(len(scores))).mean())


@pytest.fixture(scope="session")
def people():
    """Seventy figures; camera b is upside down, and sees no trousers."""
    a, b = draw_pairs(70, view_b=lambda picture: picture[16::-1], masks=False)
    return SimpleNamespace(a=a, b=b, cells_a=describe(a), cells_b=describe(b))


@pytest.fixture
def folders(tmp_path, people, monkeypatch):
    """Twelve of them in a/ and b/, with pairs.csv, in the working folder."""
    monkeypatch.chdir(tmp_path)
    for side, crops in (("a", people.a), ("b", people.b)):
        (tmp_path / side).mkdir()
        for number, crop in enumerate(crops[:12]):
            PIL.Image.fromarray(crop.image).save(tmp_path / side / f"{number}.png")
    rows = "".join(f"a/{n}.png,b/{n}.png\n" for n in range(12))
    (tmp_path / "pairs.csv").write_text("a,b\n" + rows)
    return tmp_path
