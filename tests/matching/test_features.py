import numpy as np

from onward.features import cells
from onward.features.colour import cell_histograms
from onward.features.silhouettes import background, silhouette


def test_relative_colours_ignore_the_light():
    image = np.random.default_rng(0).integers(120, 240, (1, 16, 16, 3))
    tinted = (image + 10.2) * [0.5, 1, 0.7] - 10.2
    plain, cast = (cell_histograms(x.astype(np.float32), (2, 2)) for x in (image, tinted))
    np.testing.assert_allclose(plain[0].sum(3), np.ones((1, 2, 2)), atol=1e-5)
    np.testing.assert_allclose(plain[1], cast[1], atol=1e-5)
    assert np.abs(plain[0] - cast[0]).sum(3).min() > 1


def test_a_crop_is_described_once(monkeypatch):
    seen, new = np.random.default_rng(1).integers(0, 256, (2, 9, 7, 3), np.uint8)
    first = cells.cell_features([seen])
    computed = []
    monkeypatch.setattr(cells, "_computed", lambda images: computed.extend(images) or 0 * first)
    both = cells.cell_features([new, seen.copy()])
    np.testing.assert_array_equal(computed, [new])
    np.testing.assert_array_equal(both, [0 * first[0], first[0]])


def test_a_passing_object_is_cut_out_and_a_parked_one_keeps_its_box():
    scene = np.random.default_rng(2).integers(90, 110, (30, 100, 3), np.uint8)
    frames = [scene.copy() for _ in range(9)]
    for number, frame in enumerate(frames):
        frame[5:15, 10 * number + 3 :][:, :8], frame[15:25, 10 * number + 3 :][:, :8] = 250, 30
    np.testing.assert_array_equal(background(frames), scene)
    mask = silhouette(frames[0][:, :16], scene[:, :16])
    assert mask[5:25, 3:11].all()
    assert mask.sum() <= 22 * 10
    assert silhouette(scene[:, :16], scene[:, :16]).all()
