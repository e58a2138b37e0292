import motmetrics
import numpy as np
import pytest

from onward import Tracks
from onward.metrics.identities import box_identity_scores, track_identity_scores


def test_each_identity_is_credited_once():
    assert track_identity_scores(list("aaabb"), [1, 1, 2, 1, 3]).idf1 == pytest.approx(3 / 5)
    assert track_identity_scores(list("aab"), [1, 2, 2], [1, 8, 1]).idf1 == pytest.approx(0.8)


def recording(rng):
    frame, ids = np.divmod(np.arange(120), 6)
    corner = rng.uniform(0, 40, (120, 2))
    boxes = np.c_[corner, corner + 20]
    seen = Tracks(
        frame, (ids + frame // rng.integers(4, 15)) % 8, boxes + rng.normal(0, 2.5, (120, 4))
    )
    return Tracks(frame, ids, boxes)[rng.random(120) < 0.9], seen[rng.random(120) < 0.8]


def distances(a, b):
    common = (
        (np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2]))
        .clip(0)
        .prod(2)
    )
    areas = [(x[:, 2:] - x[:, :2]).prod(1) for x in (a, b)]
    iou = common / (areas[0][:, None] + areas[1] - common)
    return np.where(iou >= 0.5, 1 - iou, np.nan)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_motmetrics_over_several_cameras(seed):
    rng = np.random.default_rng(seed)
    recordings, events = [recording(rng) for _ in range(3)], motmetrics.MOTAccumulator(auto_id=True)
    for true, seen in recordings:
        for frame in range(20):
            a, b = true.frame == frame, seen.frame == frame
            events.update(true.id[a], seen.id[b], distances(true.xyxy[a], seen.xyxy[b]))
    theirs = motmetrics.metrics.create().compute(events, metrics=["idf1", "idp", "idr"])
    assert vars(box_identity_scores(recordings)) == pytest.approx(theirs.iloc[0].to_dict())
