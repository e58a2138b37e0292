import cv2
import numpy as np
import pytest
import torch

from onward.features.edges import line_harmonics, strength_along
from onward.paths.compass import COARSE
from onward.paths.cues import direction_cues


@pytest.mark.parametrize("degrees", range(0, 180, 17))
def test_stripes_are_found_at_their_angle(degrees):
    y, x = np.mgrid[:96, :96]
    across = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))
    image = np.repeat((128 + 90 * np.sin(across / 2)).astype(np.uint8)[..., None], 3, axis=2)
    strengths = strength_along(line_harmonics(image, 0.9, 8)[6, 6], np.radians(np.arange(180)))
    assert strengths.argmax() == degrees


def test_cues_turn_with_the_picture():
    rng = np.random.default_rng(0)
    image = cv2.GaussianBlur(rng.integers(0, 256, (160, 240, 3), np.uint8), (0, 0), 2)
    ground = torch.tensor(cv2.GaussianBlur(rng.normal(0, 4, (20, 30)), (0, 0), 1.5)).float()
    turned = direction_cues(np.rot90(image, -1).copy(), ground.rot90(-1))
    expected = direction_cues(image, ground).rot90(-1, (2, 3)).roll(COARSE // 4, 1)
    torch.testing.assert_close(turned, expected, atol=0.02, rtol=0)
