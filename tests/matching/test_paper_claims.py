"""What the paper claims, and what it leaves as future work, on drawn figures."""

from dataclasses import replace

import numpy as np
import pytest

from onward.matching import Crop, Matcher, PixelOptions
from onward.metrics.matching import roc_area

SMALL = (16, 8)


def area(scores):
    return roc_area(scores, np.eye(len(scores), dtype=bool))


def fitted(a, b, method="stauffer", **options):
    return Matcher.fit(a, b, method=method, options=PixelOptions(**options), quick=True)


def test_with_one_view_partly_hidden_the_posterior_beats_the_baselines(pairs):
    a, b = pairs(300, view_b=lambda picture: picture[:8], shape=SMALL, drab=0.5)
    matcher = fitted(a[:200], b[:200])
    posterior = area(matcher.score(a[200:], b[200:]))
    match, non_match = map(area, matcher.likelihoods(a[200:], b[200:]))
    # On real crops it also beats the match likelihood; these clean ones leave it no room to.
    assert min(posterior, match) > non_match + 0.05
    for method in ("template", "histogram", "ssd"):
        assert posterior > area(fitted(a[:200], b[:200], method).score(a[200:], b[200:]))


def test_the_non_match_likelihood_says_nothing_where_palettes_are_alike():
    # Everyone wears the same six colours, in an order of their own.
    random = np.random.default_rng(0)
    palette = 255 * np.vstack([np.eye(3), 1 - np.eye(3)]).astype(np.uint8)
    crops = [random.permutation(palette)[:, None].repeat(2, axis=1) for _ in range(300)]
    match, non_match = fitted(crops[:200], crops[:200]).likelihoods(crops[200:], crops[200:])
    assert np.diag(match).mean() > 3 * match.mean()
    assert np.diag(non_match).mean() == pytest.approx(non_match.mean(), rel=0.05)


def test_a_fixed_rearrangement_of_one_cameras_pixels_changes_nothing(pairs):
    order = np.random.default_rng(0).permutation(SMALL[0] * SMALL[1])
    a, b = pairs(40, shape=SMALL)
    _, shuffled = pairs(
        40, shape=SMALL, view_b=lambda x: x.reshape(len(order), -1)[order].reshape(x.shape)
    )
    plain, rearranged = (fitted(a[:30], x[:30]).score(a[30:], x[30:]) for x in (b, shuffled))
    np.testing.assert_allclose(rearranged, plain, atol=1e-4)


def test_silhouettes_keep_the_background_out(pairs):
    a, b = pairs(24, shape=SMALL)
    matcher = fitted(a[:20], b[:20])
    repainted = [replace(c, image=np.where(c.mask[..., None], c.image, 0)) for c in b[20:]]
    np.testing.assert_allclose(
        matcher.score(a[20:], repainted), matcher.score(a[20:], b[20:]), atol=1e-6
    )


def test_colour_transfer_undoes_a_cast_that_mixes_channels(pairs):
    a, b = pairs(160, shape=SMALL)
    mixing = np.array([[0.4, 0.2, 0], [0, 0.4, 0.1], [0.1, 0, 0.3]])
    b = [replace(c, image=(c.image @ mixing + [0, 90, 10]).astype(np.uint8)) for c in b]
    plain, moved = (
        area(fitted(a[:100], b[:100], transfer=t).score(a[100:], b[100:])) for t in (False, True)
    )
    assert moved > max(0.9, plain + 0.05)


def test_a_learned_kernel_is_wide_where_the_cameras_disagree(pairs):
    a, b = pairs(160, shape=SMALL)
    random = np.random.default_rng(1)
    b = [
        replace(c, image=(c.image + random.normal(0, 45)).clip(0, 255).astype(np.uint8)) for c in b
    ]
    plain, learned = (fitted(a[:100], b[:100], learn_kernel=flag) for flag in (False, True))
    matrix = learned.comparer.sampling.kernel.maps[0, :3]
    brightness, hue = np.linalg.norm(
        [[1, 1, 1] / np.sqrt(3), [1, -1, 0] / np.sqrt(2)] @ matrix, axis=1
    )
    assert hue > 2 * brightness
    assert area(learned.score(a[100:], b[100:])) > area(plain.score(a[100:], b[100:]))


def test_each_kind_of_object_gets_its_own_template(pairs):
    tall = pairs(90, shape=SMALL)
    wide = pairs(90, seed=1, shape=(12, 16), view_b=lambda picture: picture[::-1])
    a, b = (
        [c for both in zip(x, y, strict=True) for c in both]
        for x, y in zip(tall, wide, strict=True)
    )
    one, two = (fitted(a[:120], b[:120], templates=count) for count in (1, 2))
    chosen = two.comparer.chosen(two.describe(a[120:]), two.describe(b[120:]))
    assert {tuple(row) for row in chosen.reshape(-1, 2)} in ({(0, 1)}, {(1, 0)})
    for kind in (slice(120, None, 2), slice(121, None, 2)):
        assert area(two.score(a[kind], b[kind])) > area(one.score(a[kind], b[kind]))


@pytest.mark.parametrize("added", [1, 10])
def test_updating_equals_fitting_on_all_the_pairs(pairs, added):
    a, b = pairs(30, shape=SMALL)
    first = Matcher.fit(a[: 20 - added], b[: 20 - added], method="stauffer")
    updated = first.update(a[20 - added : 20], b[20 - added : 20])
    assert updated.matches == 20
    whole = fitted(a[:20], b[:20])
    np.testing.assert_allclose(
        updated.score(a[20:], b[20:]), whole.score(a[20:], b[20:]), atol=1e-4
    )


def test_forgetting_follows_a_camera_that_was_turned(pairs):
    before = pairs(80, shape=SMALL)
    a, b = pairs(80, seed=1, shape=SMALL, view_b=lambda picture: picture[::-1])
    old = Matcher.fit(*before, method="stauffer")
    scores = [old.update(a[:30], b[:30], forget=f).score(a[30:], b[30:]) for f in (0, 0.8, 1)]
    assert area(scores[0]) + 0.1 < area(scores[1])
    np.testing.assert_allclose(scores[2], fitted(a[:30], b[:30]).score(a[30:], b[30:]), atol=1e-4)


def test_a_tracks_likelihood_is_the_mean_of_its_crops(pairs):
    a, b = pairs(14, shape=SMALL, masks=False)
    matcher = fitted(a[:10], b[:10])
    apart = matcher.likelihoods(a[10:12], b[12:])
    np.testing.assert_allclose(
        matcher.likelihoods([a[10:12]], [b[12:]])[:, 0, 0], apart.mean((1, 2)), rtol=1e-4
    )


@pytest.mark.parametrize("method", ["stauffer", "template", "histogram", "ssd"])
def test_silhouettes_that_never_meet_still_score(method):
    image, top = np.full((4, 4, 3), 100, np.uint8), np.arange(16).reshape(4, 4) < 4
    matcher = fitted([Crop(image, top)] * 2, [Crop(image, top)] * 2, method)
    scores = matcher.score(Crop(image, top), [Crop(image, top), Crop(image, top[::-1])])
    assert np.isfinite(scores).all()
    assert scores[0, 0] >= scores[0, 1] - 1e-6
