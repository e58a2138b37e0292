"""The paper's equations, against literal loops over pixel pairs."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from onward.matching import Crop, Matcher, PixelOptions
from onward.matching.kernel import ColourKernel
from onward.matching.latent import decompose

WIDTH = 0.3
EXACT = PixelOptions(width=WIDTH, rank=64)


def random_crops(count, shape, seed, masks=True):
    random = np.random.default_rng(seed)
    return [
        Crop(
            random.integers(0, 256, (*shape, 3), np.uint8),
            random.random(shape) < 0.8 if masks else np.ones(shape, bool),
        )
        for _ in range(count)
    ]


def pixel_pairs(a, b):
    """Each (i, j) inside both silhouettes, with its kernel value."""
    first, second = (crop.image.reshape(-1, 3) / 255 for crop in (a, b))
    for i, j in product(np.flatnonzero(a.mask), np.flatnonzero(b.mask)):
        yield i, j, math.exp(-(math.dist(first[i], second[j]) ** 2) / (2 * WIDTH**2))


def equation_2(pairs):
    total, count = np.zeros((2, pairs[0][0].mask.size, pairs[0][1].mask.size))
    for a, b in pairs:
        for i, j, kernel in pixel_pairs(a, b):
            total[i, j] += kernel
            count[i, j] += 1
    return total / np.maximum(count, 1)


def equation_6(template, a, b):
    terms = [(template[i, j], kernel) for i, j, kernel in pixel_pairs(a, b)]
    return sum(mu * kernel for mu, kernel in terms) / sum(mu for mu, _ in terms)


def every_pair(template, a, b):
    return np.array([[equation_6(template, x, y) for y in b] for x in a])


@pytest.mark.parametrize("known_non_matches", [False, True])
def test_templates_likelihoods_and_posterior(known_non_matches):
    a, b = random_crops(12, (4, 3), 0), random_crops(12, (2, 5), 1)
    matches = list(zip(a[:6], b[:6], strict=True))
    if known_non_matches:
        others, count = list(zip(a[6:9], b[6:9], strict=True)), 9
    else:
        others, count = [(a[m], b[n]) for m, n in product(range(6), repeat=2) if m != n], 6
    matcher = Matcher.fit(
        a[:count], b[:count], same=np.arange(count) < 6, method="stauffer", options=EXACT
    )
    templates = equation_2(matches), equation_2(others)
    np.testing.assert_allclose(matcher.comparer.sums[0].templates(), templates, atol=0.004)
    match, non_match = (every_pair(template, a[9:], b[9:]) for template in templates)
    np.testing.assert_allclose(matcher.likelihoods(a[9:], b[9:]), [match, non_match], rtol=0.01)
    np.testing.assert_allclose(matcher.score(a[9:], b[9:]), match / (match + non_match), rtol=0.003)


def test_the_default_rank_is_within_one_percent(pairs):
    a, b = pairs(33, shape=(16, 8))
    matcher = Matcher.fit(a[:30], b[:30], method="stauffer", options=PixelOptions(width=WIDTH))
    match, non_match = (every_pair(t, a[30:], b[30:]) for t in matcher.comparer.sums[0].templates())
    np.testing.assert_allclose(
        matcher.score(a[30:], b[30:]), match / (match + non_match), rtol=0.01
    )


@pytest.mark.parametrize(
    ("method", "template"), [("template", np.eye(12)), ("histogram", np.ones((12, 12)))]
)
def test_the_extreme_templates_are_the_baselines(method, template):
    a, b = random_crops(3, (4, 3), 2), random_crops(3, (4, 3), 3)
    matcher = Matcher.fit(a, b, method=method, options=PixelOptions(width=WIDTH))
    np.testing.assert_allclose(matcher.score(a, b), every_pair(template, a, b), rtol=0.01)


def test_ssd_is_the_mean_squared_difference_inside_both_silhouettes():
    [a], [b] = random_crops(1, (4, 3), 4), random_crops(1, (4, 3), 5)
    differences = (a.image / 255 - b.image / 255)[a.mask & b.mask] / WIDTH
    matcher = Matcher.fit([a], [b], method="ssd", options=PixelOptions(width=WIDTH))
    assert matcher.score(a, b).item() == pytest.approx(-(differences**2).sum(1).mean(), rel=1e-5)


def test_scoring_through_latent_parts():
    a, b = random_crops(8, (4, 3), 6), random_crops(8, (2, 5), 7)
    options = PixelOptions(width=WIDTH, parts=2)
    matcher = Matcher.fit(a[:6], b[:6], method="stauffer", options=options)
    expected = [
        every_pair(decompose(template, 2).template(), a[6:], b[6:])
        for template in matcher.comparer.sums[0].templates()
    ]
    np.testing.assert_allclose(matcher.likelihoods(a[6:], b[6:]), expected, rtol=0.01)


def test_one_round_is_equations_4_and_5():
    mu = np.random.default_rng(0).random((5, 4))
    before, after = decompose(mu, 3, rounds=2), decompose(mu, 3, rounds=3)
    ratio = mu / mu.sum() / before.template()
    a, b, weights = np.zeros((3, 5)), np.zeros((3, 4)), np.zeros(3)
    for k, i, j in product(range(3), range(5), range(4)):
        term = before.weights[k] * before.a[k, i] * before.b[k, j] * ratio[i, j]
        a[k, i], b[k, j], weights[k] = a[k, i] + term, b[k, j] + term, weights[k] + term
    order = np.argsort(-weights)
    np.testing.assert_allclose(after.weights, weights[order], rtol=1e-4)
    np.testing.assert_allclose(after.a, (a / weights[:, None])[order], rtol=1e-4)
    np.testing.assert_allclose(after.b, (b / weights[:, None])[order], rtol=1e-4)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_each_round_lowers_the_divergence(seed, count):
    mu = np.random.default_rng(seed).random((6, 5)) ** 3 + 1e-6
    mu /= mu.sum()
    fits = [decompose(mu, count, seed, rounds).template() for rounds in range(5)]
    assert (np.diff([(mu * np.log(mu / fit)).sum() for fit in fits]) < 1e-6).all()


def test_separate_regions_are_recovered():
    template = np.kron(np.array([[0, 3], [1, 0]]), np.ones((2, 3)))
    parts = decompose(template, 2)
    np.testing.assert_allclose(parts.weights, [0.75, 0.25], atol=1e-4)
    np.testing.assert_allclose(parts.template(), template / template.sum(), atol=1e-4)


@pytest.mark.parametrize("space", ["rgb", "hsv", "yuv", "opponent"])
@pytest.mark.parametrize("width", [0.1, 0.2, 1.0])
def test_the_kernels_factors_multiply_to_it(space, width):
    kernel = ColourKernel.gaussian(width, space)
    corners = np.array(list(product([0, 255], repeat=3)))
    pixels = np.vstack([corners, np.random.default_rng(0).integers(0, 256, (200, 3))])
    u = kernel.coordinates(pixels, "a")
    factors = kernel.factors(u)
    assert (factors.T @ factors - kernel.between(u, u)).abs().max() < 0.02
    weights = torch.linspace(0, 1, len(u))[None, None]
    torch.testing.assert_close(
        kernel.summed(u[None], weights)[0, 0], factors @ weights[0, 0], atol=1e-3, rtol=1e-3
    )


def test_hue_wraps_around():
    kernel = ColourKernel.gaussian(0.2, "hsv")
    u = kernel.coordinates(np.array([[255, 0, 5], [255, 5, 0], [0, 255, 255]]), "a")
    assert kernel.between(u, u)[0].tolist() == pytest.approx([1, 1, 0], abs=0.01)
