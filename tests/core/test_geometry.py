import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from onward.core import geometry
from onward.core.polygons import inside

seeds = st.integers(0, 2**32)


def test_boxes():
    xyxy = geometry.corners(np.array([[10.0, 20, 4, 8]]))
    assert xyxy.tolist() == [[10, 20, 14, 28]]
    assert geometry.centres(xyxy).tolist() == [[12, 24]]
    assert geometry.sizes(xyxy).tolist() == [[4, 8]]


def test_angles_turn_from_x_towards_y():
    assert geometry.direction(np.array([0, 3])) == np.pi / 2
    assert geometry.wrap(np.array(np.pi)) == -np.pi


@given(st.floats(-100, 100))
def test_a_wrapped_angle_points_the_same_way(angle):
    wrapped = geometry.wrap(np.array(angle))
    assert abs(wrapped) <= np.pi
    np.testing.assert_allclose(
        geometry.unit_vectors(wrapped), [np.cos(angle), np.sin(angle)], atol=1e-9
    )


def test_resampling_goes_round_corners_and_past_stops():
    points = np.array([[0.0, 0], [3, 0], [3, 0], [3, 4]])
    assert geometry.arc_lengths(points).tolist() == [0, 3, 3, 7]
    assert geometry.resample(points, 2).tolist() == [[0, 0], [2, 0], [3, 1], [3, 3]]
    assert geometry.resample(points[:1]).tolist() == [[0, 0]]


@given(seeds)
def test_inside_agrees_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    polygon, points = rng.random((7, 2)), rng.random((200, 2))
    assert inside(polygon, points).tolist() == Path(polygon).contains_points(points).tolist()
