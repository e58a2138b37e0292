import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward.metrics.matching import cmc, mean_average_precision, reliability, roc, roc_area

SCORES = np.array([[0.9, 0.8, 0.7, 0.1], [0.9, 0.5, 0.5, 0.2]])
SAME = np.array([[True, False, True, False], [False, True, False, False]])


def test_ranks_count_a_tie_as_a_loss():
    assert cmc(SCORES, SAME, 4).tolist() == [0.5, 0.5, 1, 1]
    assert mean_average_precision(SCORES, SAME) == pytest.approx(((1 + 2 / 3) / 2 + 1 / 3) / 2)


def test_roc_by_hand():
    assert roc(SCORES, SAME, np.array([0, 0.2, 0.4, 0.6, 1])) == pytest.approx(
        [0, 1 / 3, 2 / 3, 1, 1]
    )


@given(st.integers(0, 1000))
def test_roc_area_is_the_share_of_pairs_in_order(seed):
    scores = np.random.default_rng(seed).integers(4, size=(5, 5)).astype(float)
    same = np.eye(5, dtype=bool)
    expected = (np.sign(scores[same][:, None] - scores[~same]).mean() + 1) / 2
    assert roc_area(scores, same) == pytest.approx(expected)


def test_reliability_is_measured_at_the_stated_prior():
    # At 0.5: all the matches and a ninth of the non-matches, which at a prior of 0.1 are as many.
    same = np.arange(18) < 9
    probabilities = np.where(np.arange(18) < 10, 0.5, 0.0)
    assert reliability(probabilities, same, 0.1).observed == pytest.approx([0, 0.5])
    assert reliability(probabilities, same, 0.1).error == pytest.approx(0)
    assert reliability(probabilities, same, 0.5).error == pytest.approx(0.4)
