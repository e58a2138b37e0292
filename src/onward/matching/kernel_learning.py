"""Fitting the colour kernel, and a colour transfer between the cameras, to known matches."""

from dataclasses import replace

import numpy as np

from onward.core.types import Array
from onward.features.colour import in_space
from onward.matching.comparer import Examples
from onward.matching.described import Thumbnails
from onward.matching.kernel import ColourKernel
from onward.matching.options import PixelOptions
from onward.matching.pixels import Sampling, scaled, usual_shape
from onward.matching.template import TemplateSums

_COARSE_PIXELS = 128
_SAMPLES = 40_000
_MOST_TERMS = 1000
_NOISE = 0.01  # no camera gives a colour more exactly


def fit_kernel(examples: Examples[Thumbnails], options: PixelOptions, seed: int) -> ColourKernel:
    """The Gaussian kernel, with whatever `options` ask to be learned."""
    kernel = ColourKernel.gaussian(options.width, options.space)
    if not (options.transfer or options.learn_kernel):
        return kernel
    matches = examples[examples.same]
    shapes = usual_shape(matches.a, _COARSE_PIXELS), usual_shape(matches.b, _COARSE_PIXELS)
    (a, in_a), (b, in_b) = (
        scaled([track[0] for track in crops.tracks], shape)
        for crops, shape in zip((matches.a, matches.b), shapes, strict=True)
    )
    a, b = in_space(a, options.space), in_space(b, options.space)
    maps = np.stack([np.eye(4, 3)] * 2)
    if options.transfer:  # A rough one first, or the template would find nothing alike.
        maps[1] = _transfer(a[in_a], b[in_b], paired=False)
        kernel = ColourKernel.over_gamut(options.space, maps / options.width)

    # Draw pixel pairs where the template says that the two views show the same region.
    match, non_match = TemplateSums.of(matches, Sampling(kernel, shapes)).templates()
    chances = (match - non_match).clip(0).astype(float) ** 2 * (in_a.T @ in_b.astype(float) + 1e-9)
    chances = chances.ravel() + 1e-30
    random = np.random.default_rng(seed)
    i, j = np.unravel_index(
        random.choice(chances.size, _SAMPLES, p=chances / chances.sum()), match.shape
    )
    pair = random.integers(len(a), size=_SAMPLES)
    p, q = a[pair, i].astype(float), b[pair, j].astype(float)
    if options.transfer:
        maps[1] = _transfer(p, q, paired=True)
    if not options.learn_kernel:
        return ColourKernel.over_gamut(options.space, maps / options.width)

    q = q @ maps[1, :3] + maps[1, 3]
    values, axes = np.linalg.eigh(_same_region_covariance(p - q, p - random.permutation(q)))
    whitening = axes / np.sqrt(values)
    while True:  # Widen a kernel that is too narrow to factorise.
        kernel = ColourKernel.over_gamut(options.space, maps @ whitening)
        seen = np.percentile(np.concatenate([p, q]) @ whitening, [0.05, 99.95], axis=0)
        kernel = replace(kernel, bounds=seen + np.array([[-1], [1]]))
        if np.ptp(kernel.bounds, axis=0).max() < 40 and kernel.terms <= _MOST_TERMS:
            return kernel
        whitening /= 1.1


def _transfer(p: Array, q: Array, paired: bool) -> Array:
    """The (4, 3) affine map that gives q the mean and covariance of p, and best lines them up."""
    to_p, from_q = _power(p, 0.5), _power(q, -0.5)
    turn = np.eye(3)
    if paired:
        agreement = ((q - q.mean(0)) @ from_q).T @ ((p - p.mean(0)) @ _power(p, -0.5)) / len(p)
        left, _, right = np.linalg.svd(agreement + 0.02 * np.eye(3))
        turn = left @ right
    matrix = from_q @ turn @ to_p
    return np.vstack([matrix, p.mean(0) - q.mean(0) @ matrix])


def _power(colours: Array, exponent: float) -> Array:
    values, axes = np.linalg.eigh(np.cov(colours.T, bias=True) + _NOISE**2 * np.eye(3))
    return (axes * values**exponent) @ axes.T


def _same_region_covariance(differences: Array, by_chance: Array) -> Array:
    """EM for a mix of two Gaussians: one region's differences, and those of unrelated pixels."""

    def density(covariance: Array) -> Array:
        exponents = ((differences @ np.linalg.inv(covariance)) * differences).sum(1) / 2
        return np.exp(-exponents) / np.sqrt(np.linalg.det(covariance)) + 1e-300

    floor = _NOISE**2 * np.eye(3)
    broad = by_chance.T @ by_chance / len(by_chance) + floor
    unrelated, covariance, share = density(broad), broad / 4, 0.5
    for _ in range(20):
        related = share * density(covariance)
        belief = related / (related + (1 - share) * unrelated)
        covariance = (differences.T * belief) @ differences / belief.sum() + floor
        share = float(belief.mean())
    return covariance
