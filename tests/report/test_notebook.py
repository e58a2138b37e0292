import io
from pathlib import Path

import numpy as np
import PIL.Image

from onward import Camera, Forecaster, Matcher, PathPredictor, Site, Tracks

TESTS = Path(__file__).parents[1]
RED, BLUE = (255, 59, 48), (20, 40, 200)


def pixels_of(colour, result):
    image = np.asarray(PIL.Image.open(io.BytesIO(result._repr_png_())).convert("RGB"))
    return (np.abs(image.astype(int) - colour).max(2) < 8).sum()


def test_a_stitch_result_shows_its_network_and_no_footage(paraded):
    html = paraded._repr_html_()
    assert "32 tracks in 16 journeys" in html
    assert "<title>a to b: 16</title>" in html
    assert "<script" not in html
    assert "base64" not in html


def test_a_prediction_shows_its_paths_over_the_frame_as_it_was():
    frame = np.full((120, 160, 3), BLUE, np.uint8)
    predictor = PathPredictor.load(TESTS / "published/stored/patches.safetensors")
    prediction = predictor.predict(frame, (70, 50, 16, 12), heading=0)
    frame[:] = 0
    assert pixels_of(BLUE, prediction) > 100_000
    assert pixels_of(RED, prediction) > 100


def test_forecasts_show_alone_and_together_over_their_frame():
    frames = np.arange(20)
    tracks = Tracks.from_points(frames, np.zeros(20), np.c_[40 + 3 * frames, np.full(20, 100)])
    site = Site([Camera("yard", np.full((240, 320, 3), BLUE, np.uint8), tracks, 5)])
    forecasts = Forecaster.load(TESTS / "forecast/stored/fork.model").predict(site)
    assert pixels_of(BLUE, forecasts) > 100_000
    assert pixels_of(RED, forecasts) > 20
    assert pixels_of(RED, forecasts[0]) > 20


def test_a_ranking_shows_each_querys_best_matches(parade):
    crops = [np.full((16, 8, 3), colour, np.uint8) for colour in [*parade.colours, BLUE]]
    matcher = Matcher.fit(crops, crops, method="histogram", quick=True)
    ranking = matcher.rank(crops[-1], crops)
    np.testing.assert_array_equal(ranking.scores, matcher.score(crops[-1], crops))
    assert ranking.order[0, 0] == 16
    assert pixels_of(BLUE, ranking) > 1.5 * pixels_of(BLUE, matcher.rank(crops[-1], crops[:-1]))
