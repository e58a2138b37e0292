from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from onward import Camera, OnwardError, PathPredictor, Site, Tracks
from onward.core.geometry import direction, wrap
from onward.metrics.paths import path_error


def degrees_off(prediction, truth):
    return np.degrees(abs(wrap(np.radians(prediction.heading) - direction(truth[1] - truth[0]))))


def straight_error(truth):
    return path_error(np.array([truth[0], truth[0] + 200 * (truth[1] - truth[0])]), truth)


@pytest.mark.parametrize("clockwise", [True, False])
def test_a_known_camera_is_followed_closely(predictor, bend, clockwise):
    image, box, truth = bend.query(clockwise, 10)
    prediction = predictor.predict(image, box, camera="bend")
    assert path_error(prediction.paths[0].points, truth, cut=False) < 4
    assert degrees_off(prediction, truth) < 10


@pytest.mark.parametrize("clockwise", [True, False])
def test_a_new_bend_is_followed_from_pixels_alone(predictor, new_bend, clockwise):
    image, box, truth = new_bend.query(clockwise, 12)
    prediction = predictor.predict(image, box)
    assert path_error(prediction.paths[0].points, truth) < straight_error(truth) / 4
    assert degrees_off(prediction, truth) < 20


def test_a_prediction_is_well_formed(predictor, new_bend):
    image, box, truth = new_bend.query(True, 12)
    prediction = predictor.predict(image, box)
    chances = [path.probability for path in prediction.paths]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1)
    assert prediction.heading_probabilities.sum() == pytest.approx(1)
    for path in prediction.paths:
        np.testing.assert_allclose(path.points[0], truth[0])
    column, row = (truth[5] / (480, 320) * prediction.reward.shape[::-1]).astype(int)
    assert prediction.reward[row, column] > 0.5 > prediction.reward[-1, 25]
    assert prediction.passing[row, column] > 0.4
    assert prediction.passing[-1, 25] < 0.05


def test_answers_depend_on_neither_top_nor_earlier_queries(predictor, bend, new_bend):
    image, box, _ = new_bend.query(True, 12)
    first = predictor.predict(image, box).as_json()
    predictor.predict(*bend.query(False, 20)[:2], camera="bend")
    assert predictor.predict(image, box, top=2).as_json()["paths"] == first["paths"][:2]


def test_a_frame_decoded_into_the_same_array_is_read_again(predictor, bend, new_bend):
    buffer, box, _ = bend.query(True, 12)
    before = predictor.predict(buffer, box).reward
    buffer[:] = new_bend.ground()
    assert not np.allclose(predictor.predict(buffer, box).reward, before)


def test_a_given_heading_beats_both_looks_and_memory(predictor, bend):
    image, box, truth = bend.query(True, 30)
    backwards = float(np.degrees(direction(truth[0] - truth[1])))
    prediction = predictor.predict(image, box, camera="bend", heading=backwards + 360)
    assert prediction.heading == pytest.approx(backwards)
    assert (prediction.paths[0].points[4] - truth[0]) @ (truth[1] - truth[0]) < 0
    from_history = predictor.predict(image, box, camera="bend", history=truth[3:0:-1])
    assert degrees_off(from_history, truth) > 170


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_known_camera_at_another_resolution(predictor, bend, scale):
    image, box, truth = bend.query(True, 10)
    resized = cv2.resize(image, None, fx=scale, fy=scale)
    prediction = predictor.predict(resized, np.multiply(box, scale), camera="bend")
    assert path_error(prediction.paths[0].points / scale, truth) < 4


def test_a_saved_model_answers_the_same(predictor, model_file, bend):
    image, box, _ = bend.query(False, 10)
    loaded = PathPredictor.load(model_file).predict(image, box, camera="bend").as_json()
    assert loaded["model"] == str(model_file)
    assert loaded["paths"] == predictor.predict(image, box, camera="bend").as_json()["paths"]


def test_a_still_and_points_are_enough_and_the_seed_decides(bend, tmp_path):
    tracks = bend.camera("bend").tracks
    points = Tracks.from_points(tracks.frame, tracks.id, tracks.centre)
    site = Site([Camera("bend", bend.ground(), points, 5)])
    for name in "ab":
        PathPredictor.fit(site, effort=0.05).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    _, _, truth = bend.query(True, 10)
    found = PathPredictor.load(tmp_path / "a").predict(
        bend.ground(), [*truth[0], 0, 0], camera="bend"
    )
    assert path_error(found.paths[0].points, truth) < 6


def test_init_adds_a_camera_and_a_class_and_keeps_the_old(predictor, bend, new_bend):
    camera = new_bend.camera("new")
    vans = Tracks(camera.tracks.frame, camera.tracks.id, camera.tracks.xyxy, "van")
    image, box, _ = bend.query(True, 10)
    before = predictor.predict(image, box).as_json()
    both = PathPredictor.fit(Site([replace(camera, tracks=vans)]), init=predictor, effort=0.05)
    assert both.fitted.knowledge.labels == ["", "car", "van"]
    for name, ring in (("bend", bend), ("new", new_bend)):
        frame, ltwh, truth = ring.query(True, 10)
        assert path_error(both.predict(frame, ltwh, camera=name).paths[0].points, truth) < 4
    assert predictor.predict(image, box).as_json() == before


@pytest.mark.parametrize(
    ("box", "options", "cause"),
    [
        ([1, 2, 3], {}, "left, top, width and height"),
        ([1, 2, -3, 4], {}, "negative size"),
        ([1, 2, np.nan, 4], {}, "left, top, width and height"),
        ([900, 2, 3, 4], {}, "outside the 480×320 image"),
        ([1, 2, 3, 4], {"top": 0}, "top must be"),
        ([1, 2, 3, 4], {"heading": np.inf}, "number of degrees"),
        ([1, 2, 3, 4], {"history": [1, 2, 3]}, r"\(N, 2\)"),
    ],
)
def test_bad_queries_are_refused(predictor, bend, box, options, cause):
    with pytest.raises(OnwardError, match=cause):
        predictor.predict(bend.ground(), box, **options)


@pytest.mark.parametrize(
    "box", [[-14, 100, 16, 16], [470, 310, 16, 16], [0, 0, 480, 320], [9, 9, 0, 5]]
)
@pytest.mark.parametrize("heading", [None, 200])
def test_boxes_at_the_edge_or_of_odd_sizes_get_an_answer(predictor, bend, box, heading):
    [path] = predictor.predict(bend.ground(), box, camera="bend", heading=heading, top=1).paths
    assert len(path.points) > 1
    assert np.isfinite(path.points).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (64, 64)])
def test_tiny_and_blank_images_get_an_answer(predictor, shape):
    prediction = predictor.predict(np.zeros((*shape, 3), np.uint8), [0, 0, 1, 1])
    assert np.isfinite(prediction.paths[0].points).all()
    assert np.isfinite(prediction.heading)


def test_a_known_camera_with_another_shape_is_refused(predictor, bend):
    with pytest.raises(OnwardError, match="fitted on 480×320"):
        predictor.predict(bend.ground()[:200], [9, 9, 9, 9], camera="bend")


def test_a_site_where_nothing_moves_is_refused(bend):
    parked = Tracks(range(5), [1] * 5, [[10, 10, 30, 30]] * 5)
    with pytest.raises(OnwardError, match="no track on lot travels"):
        PathPredictor.fit(Site([Camera("lot", bend.ground(), parked, 5)]))


def test_a_stored_model_still_gives_the_same_answer(new_bend):
    stored = Path(__file__).with_name("stored")
    image, box, _ = new_bend.query(True, 12)
    for camera in ("", "bend"):
        found = PathPredictor.load(stored / "bend.paths").predict(image, box, camera=camera)
        expected = np.loadtxt(stored / f"{camera or 'new'}.csv", delimiter=",")
        assert path_error(found.paths[0].points, expected) < 3


def test_every_network_trains_on_a_gpu(bend, trained_on_gpu):
    PathPredictor.fit(Site([bend.camera("bend")]), effort=0.02)
    assert trained_on_gpu == ["GroundModel", "SceneModel", "ModuleList", "ParameterList"]
