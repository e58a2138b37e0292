import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from onward import OnwardError
from onward.paths import cheapest_paths

KINDS = {
    "noise": lambda noise: noise,
    "ties": lambda noise: np.floor(3 * noise),
    "zeros": lambda noise: noise * (noise > 0.6),
    "wide": lambda noise: 10 ** (600 * noise - 300),
    "walls": lambda noise: np.where(noise < 0.4, np.inf, noise),
    "rounding": lambda noise: np.where(noise < 0.7, 1e16, noise),
    "smooth": lambda noise: np.exp((noise - 0.5).cumsum(0).cumsum(1) / 5),
}


def by_scipy(cost, start_xy):
    number = np.arange(cost.size).reshape(cost.shape)
    around = np.pad(number, 1, constant_values=-1)
    beside = np.lib.stride_tricks.sliding_window_view(around, (3, 3)).reshape(-1, 9)
    sources, places = np.nonzero((beside >= 0) & (beside != number.reshape(-1, 1)))
    targets = beside[sources, places]
    graph = csr_array((cost.ravel()[targets], (sources, targets)), (cost.size, cost.size))
    return dijkstra(graph, indices=number[start_xy[::-1]]).reshape(cost.shape)


def check(cost, start, rng):
    found = cheapest_paths(cost, start)
    np.testing.assert_array_equal(found.cost, by_scipy(cost, start))
    for y, x in rng.permutation(np.argwhere(np.isfinite(found.cost)))[:10]:
        path = found.path_to((x, y))
        assert (tuple(path[0]), tuple(path[-1])) == (start, (x, y))
        assert (np.abs(np.diff(path, axis=0)).max(1) == 1).all()
        assert np.cumsum([0, *cost[path[1:, 1], path[1:, 0]]])[-1] == found.cost[y, x]


@given(st.integers(1, 30), st.integers(1, 30), st.sampled_from(list(KINDS)), st.integers(0, 999))
def test_small_maps_agree_with_scipy_to_the_last_bit(height, width, kind, seed):
    rng = np.random.default_rng(seed)
    check(KINDS[kind](rng.random((height, width))), tuple(rng.integers([width, height])), rng)


@pytest.mark.parametrize("kind", KINDS)
def test_maps_that_overflow_a_batch_agree_too(kind):
    rng = np.random.default_rng(0)
    check(KINDS[kind](rng.random((200, 300))), (140, 90), rng)


def test_the_start_is_free_and_a_diagonal_costs_one_cell():
    found = cheapest_paths([[7, 9, 1], [9, 2, 9]], (0, 0))
    assert found.cost.tolist() == [[0, 9, 3], [9, 2, 11]]
    assert found.path_to((2, 0)).tolist() == [[0, 0], [1, 1], [2, 0]]
    assert found.path_to((0, 0)).tolist() == [[0, 0]]


def test_the_map_is_left_alone():
    cost = np.ones((3, 4))
    cheapest_paths(cost, (1, 1))
    assert (cost == 1).all()


def test_no_path_goes_through_a_wall():
    with pytest.raises(OnwardError, match=r"reaches \(2, 0\)"):
        cheapest_paths([[1, np.inf, 1]], (0, 0)).path_to((2, 0))


@pytest.mark.parametrize(
    ("cost", "start", "cause"),
    [
        ([[1, -1]], (0, 0), r"\(1, 0\) has -1"),
        ([[1, np.nan]], (0, 0), r"\(1, 0\) has nan"),
        ([1, 2], (0, 0), r"\(H, W\) numbers"),
        (np.zeros((0, 3)), (0, 0), r"\(H, W\) numbers"),
        ([[1, 2]], (0, 1), "of the 2×1 map"),
        ([[1, 2]], (-1, 0), "of the 2×1 map"),
        ([[1, 2]], (0.5, 0), "of the 2×1 map"),
    ],
)
def test_bad_input_is_refused(cost, start, cause):
    with pytest.raises(OnwardError, match=cause):
        cheapest_paths(cost, start)
