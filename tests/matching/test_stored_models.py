"""Models written by the first release, from `draw_pairs(6, seed=9)`, must keep their answers."""

import json
from pathlib import Path

import numpy as np
import pytest

from onward.matching import Matcher

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("method", ["onward", "stauffer", "histogram"])
def test_a_stored_model_gives_the_same_answers(method):
    expected = json.loads((STORED / "answers.json").read_text())[method]
    matcher = Matcher.load(STORED / f"{method}.match")
    scores = matcher.score(STORED / "a", STORED / "b")
    # The answers are from backbones in floats, which 8 bits move by a few hundredths.
    stated = np.array(expected["scores"])
    np.testing.assert_allclose(scores, stated, atol=0.06 if method == "onward" else 2e-3)
    np.testing.assert_allclose(matcher.probability(stated), expected["probabilities"], atol=0.02)


def test_a_stored_model_can_be_updated():
    expected = json.loads((STORED / "answers.json").read_text())["stauffer"]["updated"]
    updated = Matcher.load(STORED / "stauffer.match").update(STORED / "a", STORED / "b")
    np.testing.assert_allclose(updated.score(STORED / "a", STORED / "b"), expected, atol=2e-3)
