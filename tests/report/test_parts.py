import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward import OnwardError, write_report
from onward.report.html import flows
from onward.report.html.cameras import camera_views
from onward.report.html.diagram import network_diagram
from onward.report.html.links import histogram, link_cards


@given(st.lists(st.floats(-300, 300), min_size=2, max_size=200))
def test_a_histogram_counts_every_time_and_holds_the_median(seconds):
    found = histogram(np.array(seconds))
    assert sum(found.counts) == len(seconds)
    assert found.low <= np.median(seconds) < found.high


def test_each_link_has_its_own_times_and_template(road, paraded):
    for card in link_cards(road):
        assert sum(card["histogram"].counts) == card["count"]
        assert card["template"] is None
    [card] = link_cards(paraded)
    assert card["own_template"]
    assert card["template"].pairs == card["count"] == 16


def test_the_diagram_adds_up_each_pair_of_cameras(road):
    counts = {(arrow.start, arrow.end): arrow.count for arrow in network_diagram(road).arrows}
    assert {("c1", "c2"), ("c2", "c1"), ("c2", "c3"), ("c3", "c2")} <= counts.keys()
    assert sum(counts.values()) == road.zone_links["count"].sum()


def test_example_paths_follow_the_lanes(road):
    for view in camera_views(road, pictures=False):
        assert [int(path.text[:-1]) > 80 for path in view.paths] == [True, True]
        for path in view.paths:
            points = np.array([point.split(",") for point in path.points.split()], float)
            across, down = points[-1] - points[0]
            assert abs(across) > 400 > 8 * abs(down)
            assert (across > 0) == (points[0, 1] > 180)


def test_quiet_places_are_folded_together_and_no_journey_is_lost(road, monkeypatch):
    monkeypatch.setattr(flows, "MOST_PLACES", 2)
    [table] = flows.flow_tables(road)
    assert (len(table.origins), table.origins[-1]) == (3, None)
    assert sum(table.total(0, origin) for origin in table.origins) == len(road.journeys)
    origin = pl.format("{}: {}", "origin_camera", "origin_zone")
    assert table.total(0, table.origins[0]) == len(road.journeys.filter(origin == table.origins[0]))


def test_a_folder_is_refused_as_the_report(road, tmp_path):
    with pytest.raises(OnwardError, match="this is a folder"):
        write_report(road, tmp_path)
