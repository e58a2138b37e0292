import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward.matching import Odds, describe
from onward.matching.baselines import BaselineComparer
from onward.matching.calibration import Calibration, HeldOut, hold_out
from onward.matching.comparer import Examples
from onward.matching.options import PixelOptions

SAME = np.arange(40_000) < 20_000


def gaussian_scores(gap, seed=0):
    return np.random.default_rng(seed).normal(size=len(SAME)) + gap * SAME


def calibrated(*evidence, own=False):
    return Calibration.fit(HeldOut(np.stack(evidence), SAME, np.ones(len(SAME))), own)


def test_it_recovers_a_known_likelihood_ratio():
    # For unit Gaussians 3 apart, the log likelihood ratio is 3 × (score − 1.5).
    calibration = calibrated(gaussian_scores(3))
    assert (calibration.slope, calibration.midpoint) == pytest.approx((3, 1.5), rel=0.05)
    assert calibration.probability(np.array(calibration.midpoint), 0.2) == pytest.approx(0.2)


@given(st.floats(0.02, 0.9), st.floats(0.2, 5))
def test_the_threshold_minimises_the_cost(prior, false_match):
    from scipy.stats import norm

    def cost(threshold):
        return false_match * (1 - prior) * norm.sf(threshold) + prior * norm.cdf(threshold - 3)

    threshold = Calibration((1.0,), 3, 1.5).threshold(Odds(prior, (false_match, 1)))
    assert cost(threshold) <= cost(np.linspace(-3, 6, 500)).min() + 1e-12


def test_misleading_evidence_gets_no_weight():
    assert calibrated(gaussian_scores(3), gaussian_scores(-1, 1), own=True).weights == (1, 0)


def test_useless_evidence_keeps_its_order_and_says_the_prior():
    calibration = calibrated(gaussian_scores(-1))
    assert calibration.weights == (1,)
    assert calibration.probability(np.array([-2.0, 2.0]), 0.1) == pytest.approx(0.1, abs=0.01)


def test_an_object_is_held_out_with_all_its_pairs(pairs):
    a, b = (describe(crops, "ssd") for crops in pairs(12, shape=(8, 4)))
    identities = (np.arange(12) // 2).repeat(2).reshape(-1, 2)
    seen = []

    def fit(examples):
        seen.append(np.bincount(examples.identities[:, 0], minlength=6))
        return BaselineComparer.fit("ssd", examples, PixelOptions())

    held = hold_out(Examples(a, b, identities, np.ones(12)), fit, seed=0)
    assert set(np.ravel(seen)) == {0, 2}
    assert (np.equal(seen, 0).sum(axis=0) == 1).all()
    assert held.same.sum() == 6 * 4  # Each of an object's two crops against both of the other's.
