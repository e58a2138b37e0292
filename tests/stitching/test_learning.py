from dataclasses import replace

import numpy as np
import pytest

from onward import Camera, OnwardError, Site, Tracks, stitch
from onward.evaluation.simulated_network import simulate_network
from onward.metrics.identities import track_identity_scores
from onward.stitching import Sightings


def idf1(true, result):
    return track_identity_scores(true, result.identities["identity"].to_numpy()).idf1


def links(result):
    rows = result.zone_links.select("from_camera", "to_camera", "seconds_50").rows()
    return {(a, b): seconds for a, b, seconds in rows}


def test_finds_the_zones_the_links_and_their_times(road, stitched):
    assert idf1(road.identity, stitched) > 0.97
    near, far = road.travel
    true = {("c1", "c2"): near, ("c2", "c1"): near, ("c2", "c3"): far, ("c3", "c2"): far}
    assert links(stitched) == pytest.approx(true, abs=1.5)
    zones = stitched.zones.filter(stitched.zones["tracks"] > 5)
    assert zones["zone"].sort().unique_counts().to_list() == [3, 3, 3, 3]
    assert zones["within_5_degrees"].min() > 0.95
    assert np.abs(np.sin(np.radians(zones["heading"]))).max() < 0.02


def test_the_same_seed_gives_the_same_result(road, stitched):
    assert stitch(road.site, embeddings=road.embeddings).identities.equals(stitched.identities)


def test_cameras_that_share_no_traffic_get_no_link(road):
    other = simulate_network(2, 150, 900, dimensions=32, noise=0.5, layout=1, seed=2)
    site = Site([*road.site, *(replace(camera, name=f"far{camera.name}") for camera in other.site)])
    found = links(stitch(site, embeddings=np.r_[road.embeddings, other.embeddings]))
    assert len(found) == 6
    assert all(a.startswith("far") == b.startswith("far") for a, b in found)


@pytest.mark.parametrize("seed", [0, 2, 4, 8, 9])
def test_look_alikes_make_no_link_where_no_object_crosses(seed):
    apart = simulate_network(3, 300, 600, onward_share=1e-9, seed=seed)
    result = stitch(apart.site, embeddings=apart.embeddings)
    assert links(result) == {}
    assert idf1(apart.identity, result) > 0.99


def test_probabilities_say_how_often_links_are_right():
    busy = simulate_network(3, 1000, 600, noise=2.5)
    steps = stitch(busy.site, embeddings=busy.embeddings).steps
    right = busy.identity[steps.earlier] == busy.identity[steps.later]
    for rows in (steps.probability < 0.85, steps.probability >= 0.85):
        assert rows.sum() > 30
        assert right[rows].mean() == pytest.approx(steps.probability[rows].mean(), abs=0.12)


@pytest.mark.parametrize("error", [-70, 45])
def test_a_clock_error_is_absorbed(road, error):
    site = Site([replace(c, start=error) if c.name == "c2" else c for c in road.site])
    result = stitch(site, embeddings=road.embeddings)
    assert result.network.offsets == pytest.approx({"c1": 0, "c2": -error, "c3": 0}, abs=3)
    assert idf1(road.identity, result) > 0.97


def test_time_and_motion_alone_find_the_links(road):
    assert set(links(stitch(road.site))) == {("c1", "c2"), ("c2", "c1"), ("c2", "c3"), ("c3", "c2")}


def seen_twice(gaps, labels=None):
    rng, count = np.random.default_rng(0), len(gaps)
    first = rng.uniform(0, 40 * count, count)
    start = np.r_[first, first + 6 + gaps]
    cameras, tracks = np.repeat(["a", "b"], count), np.tile(np.arange(count), 2)
    looks = rng.normal(size=(count, 32))[tracks] + 0.3 * rng.normal(size=(2 * count, 32))
    return (
        Sightings.without_positions(cameras, tracks, np.c_[start, start + 6], labels),
        looks,
        tracks,
    )


def test_overlapping_views_have_negative_times():
    sightings, looks, true = seen_twice(np.linspace(-4, -2, 40))
    result = stitch(sightings, embeddings=looks)
    assert links(result) == pytest.approx({("a", "b"): -3}, abs=0.2)
    assert result.network.learned.overlaps == {("a", "b")}
    assert idf1(true, result) == 1


def test_a_journey_ends_after_the_longest_gap():
    sightings, looks, _ = seen_twice(np.tile([10.0, 50], 30))
    assert len(stitch(sightings, embeddings=looks).journeys) == 60
    assert len(stitch(sightings, embeddings=looks, max_gap=30).journeys) == 90


def test_a_person_is_never_linked_to_a_car():
    sightings, looks, _ = seen_twice(np.full(30, 5.0), np.repeat(["person", "car"], 30))
    assert len(stitch(sightings, embeddings=looks).links) == 0


def test_known_pairs_are_honoured():
    sightings, looks, _ = seen_twice(np.full(30, 5.0))
    known = [(("a", 0), ("b", 0), False), (("a", 1), ("b", 2), True)]
    a, b = stitch(sightings, embeddings=looks, known=known).identity.reshape(2, -1)
    assert a[0] != b[0]
    assert a[1] == b[2]
    assert (a[3:] == b[3:]).all()
    with pytest.raises(OnwardError, match="known pair 1: camera 'b' has no track 99"):
        stitch(sightings, known=[(("a", 0), ("b", 99), True)])


def test_broken_tracks_are_resumed_round_a_bend():
    """Every other object is hidden while it turns the corner."""
    rows, step = [], np.arange(41)
    bend = np.c_[np.minimum(step, 20) * 10 + 10, np.maximum(step - 20, 0) * 10 + 10]
    true, starts = [], np.cumsum(np.random.default_rng(0).integers(5, 30, 16))
    for number in range(16):
        for piece in [step] if number % 2 else [step[:13], step[28:]]:
            rows += [(starts[number] + k, len(true), *bend[k]) for k in piece]
            true.append(number)
    frame, ids, x, y = np.array(rows).T
    tracks = Tracks(frame, ids, np.c_[x - 5, y - 5, x + 5, y + 5])
    result = stitch(Site([Camera("yard", np.zeros((220, 400, 3), np.uint8), tracks, 4)]))
    assert idf1(true, result) == 1
    assert result.links["resumed"].all()


@pytest.mark.parametrize("method", ["onward", "stauffer"])
def test_learns_a_template_for_the_link_from_pixels(painted, method, tmp_path):
    site, true = painted
    result = stitch(site, method=method)
    assert idf1(true, result) == 1
    assert result.zone_links.select("from_camera", "to_camera", "own_template").rows() == [
        ("a", "b", True)
    ]
    assert {t.matcher.method for t in result.network.learned.templates.values()} == {method}
    result.network.save(tmp_path / "model")
    renamed = Site([replace(camera, start=5000, recording="later") for camera in site])
    assert idf1(true, stitch(renamed, model=tmp_path / "model")) == 1


def test_one_track_or_an_empty_camera_is_no_error():
    still, none = np.zeros((50, 50, 3), np.uint8), Tracks([], [], np.zeros((0, 4)))
    one = Camera("a", still, Tracks([3], [1], [[1, 1, 9, 9]]), 5)
    assert stitch(Site([one, Camera("b", still, none, 5)])).identity.tolist() == [1]
    with pytest.raises(OnwardError, match="no tracks"):
        stitch(Site([Camera("b", still, none, 5)]))


def test_a_camera_that_shares_no_traffic_keeps_its_clock(monkeypatch):
    apart = simulate_network(2, 60, 300, onward_share=1e-9)
    monkeypatch.setattr("onward.stitching.stitcher.clock_offsets", lambda *_: {"c2": 17.0})
    result = stitch(apart.site, embeddings=apart.embeddings)
    assert result.network.offsets == {"c1": 0, "c2": 0}
    assert result.sightings.start.max() < 301
