import numpy as np
import pytest

from onward.metrics.paths import modified_hausdorff, path_error


def test_the_larger_mean_distance_counts():
    assert modified_hausdorff(np.array([[0, 0]]), np.array([[3, 4], [0, 1]])) == 3


def test_a_longer_prediction_is_cut_unless_told_not_to():
    truth, predicted = np.array([[0, 0], [100, 0]]), np.array([[0, 0], [200, 0]])
    assert path_error(predicted, truth) == 0
    assert path_error(predicted, truth, cut=False) == pytest.approx(5050 / 201)
    assert path_error(truth, predicted) == pytest.approx(5050 / 201)
