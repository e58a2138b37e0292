from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from onward import Network, OnwardError, Site, stitch, where_next
from onward.evaluation.simulated_network import simulate_network
from onward.evaluation.stitching import TrackTruth, evaluate_handoff
from onward.metrics.identities import track_identity_scores
from onward.stitching.sources import open_source

STORED = Path(__file__).parent / "stored" / "road.safetensors"


@pytest.fixture(scope="module")
def later():
    road = simulate_network(3, 150, 340, dimensions=32, noise=0.5, seed=1)
    return replace(road, site=Site([replace(c, start=5000, recording="later") for c in road.site]))


def idf1(true, result):
    return track_identity_scores(true, result.identities["identity"].to_numpy()).idf1


def test_a_saved_model_stitches_later_footage_without_refitting(stitched, later, tmp_path):
    stitched.network.save(tmp_path / "model")
    result = stitch(later.site, embeddings=later.embeddings, model=tmp_path / "model")
    assert idf1(later.identity, result) > 0.97
    assert result.identities["identity"].min() == stitched.identity.max() + 1
    assert (result.network.learned.traffic.times == stitched.network.learned.traffic.times).all()


def test_adapting_follows_a_change_of_light(stitched, later):
    casts = 1.5 * np.random.default_rng(0).normal(size=(3, 32))
    looks = later.embeddings + casts[open_source(later.site).sightings.view]
    fixed, adapted = (
        idf1(
            later.identity,
            stitch(later.site, embeddings=looks, model=stitched.network, adapt=adapt),
        )
        for adapt in (False, True)
    )
    assert adapted > max(0.95, fixed + 0.05)


@pytest.mark.parametrize("adapt", [False, True])
def test_identities_stay_and_journeys_go_on(road, adapt):
    tracks = open_source(road.site).sightings
    early = tracks.start < 500
    first = stitch(tracks[early], embeddings=road.embeddings[early])
    options = {"model": first.network, "adapt": adapt}
    second = stitch(tracks[~early], embeddings=road.embeddings[~early], **options)
    both = np.zeros(len(tracks), int)
    both[early], both[~early] = first.identity, second.identities["identity"]
    going_on = np.isin(road.identity, road.identity[early]) & ~early
    assert going_on.sum() > 2
    assert np.isin(both[going_on], first.identity).all()
    assert track_identity_scores(road.identity, both).idf1 > 0.97
    again = stitch(tracks, embeddings=road.embeddings, **options)
    assert (again.identity[early] == first.identity).all()


def test_a_model_refuses_another_site(stitched, later):
    renamed = Site([replace(camera, name=f"x{camera.name}") for camera in later.site])
    with pytest.raises(OnwardError, match="unknown camera 'xc1'"):
        stitch(renamed, embeddings=later.embeddings, model=stitched.network)
    with pytest.raises(OnwardError, match="32 appearance values a track"):
        stitch(later.site, model=stitched.network)


def test_next_names_the_exit_the_camera_and_the_time(road, stitched):
    answer = where_next(stitched.network, "c1", [152, 117, 16, 16])
    leaving, arrival = answer.exits[0], answer.arrivals[0]
    assert leaving.probability > 0.95
    assert leaving.seconds[1] == pytest.approx(160 / 70, abs=0.6)
    assert (arrival.camera, arrival.probability) == ("c2", pytest.approx(0.7, abs=0.12))
    assert arrival.seconds[1] == pytest.approx(160 / 70 + road.travel[0], abs=1.5)
    assert answer.leaves + sum(place.probability for place in answer.arrivals) == pytest.approx(1)
    assert where_next(stitched.network, "c1", [152, 47, 16, 16]).leaves > 0.95
    half = np.zeros((90, 160, 3), np.uint8)
    assert where_next(stitched.network, "c1", [76, 58.5, 8, 8], half) == answer


def test_next_is_right_on_held_out_journeys(stitched, later):
    tracks = open_source(later.site).sightings
    truth = TrackTruth("", tracks.camera, tracks.track, tracks.recording, later.identity)
    scores = evaluate_handoff(stitched.network, later.site, truth)
    assert scores.exit > 0.97
    assert scores.camera > scores.usual_camera + 0.15
    assert scores.zone == pytest.approx(scores.stated, abs=0.08)
    assert 0.7 < scores.in_time < 0.97


def test_a_model_of_the_first_release_still_works(later):
    """It was learned on `simulate_network(3, 150, 400, dimensions=32, noise=0.5)`."""
    network = Network.load(STORED)
    assert (
        idf1(later.identity, stitch(later.site, embeddings=later.embeddings, model=network)) > 0.95
    )
    arrival = where_next(network, "c1", [152, 117, 16, 16]).arrivals[0]
    assert (arrival.camera, arrival.probability) == ("c2", pytest.approx(0.707, abs=0.01))
