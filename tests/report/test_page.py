import base64
import io
from datetime import timedelta, timezone

import numpy as np
import PIL.Image
import polars as pl
import pytest
from playwright.sync_api import expect

from onward import Site, stitch
from onward.core.clock import Clock
from onward.report.html import script_data
from onward.stitching import Sightings


def listed(page):
    return [int(text[1:]) for text in page.locator(".journey h3").all_inner_texts()]


def found(page):
    return page.locator("#journey-pager span")


def test_the_page_shows_the_results_numbers(road, shown):
    page = shown(road)
    crossing = road.journeys["cameras"].str.contains(" > ").sum()
    totals = [len(road.identities), len(road.journeys), crossing, len(road.zone_links)]
    assert page.locator(".totals dd").all_inner_texts() == list(map(str, totals))
    counts = page.locator(".link strong").all_text_contents()
    assert list(map(int, counts)) == road.zone_links["count"].to_list()
    assert sum(map(int, page.locator(".flow b").all_inner_texts())) == len(road.journeys)
    for view in page.locator(".view").all():
        expect(view.locator("polygon")).to_have_count(4)
        expect(view.locator(".way")).to_have_count(2)
    page.get_by_text("Paths", exact=True).click()
    expect(page.locator(".view .paths").first).to_be_hidden()


@pytest.mark.parametrize("width", [340, 1600])
def test_nothing_is_wider_than_the_window(paraded, shown, width):
    assert shown(paraded, width).evaluate("document.documentElement.scrollWidth") == width


def test_search_finds_what_the_tables_hold(road, shown):
    page, tracks = shown(road), road.identities
    page.select_option("[name=order]", "earliest")
    by_start = road.journeys.sort(pl.col("start").round(2), "identity")["identity"].to_list()
    assert listed(page) == by_start[:8]
    page.locator("#journey-pager").get_by_text("Next").click()
    assert listed(page) == by_start[8:16]

    page.select_option("[name=camera]", "c2")
    page.fill("[name=from]", "100.2")
    page.fill("[name=to]", "112.2")
    seen = tracks.filter(pl.col("camera") == "c2", pl.col("end") > 100.2, pl.col("start") < 112.2)
    assert sorted(listed(page)) == sorted(set(seen["identity"])) != []
    page.fill("[name=track]", seen["track"][0])
    assert listed(page) == [seen["identity"][0]]
    expect(page.locator(".hit")).to_contain_text(f"c2track {seen['track'][0]} ")
    page.select_option("[name=camera]", "c1")
    expect(found(page)).to_have_text("No journeys")

    page.get_by_text("Clear").click()
    expect(found(page)).to_have_text(f"1–8 of {len(road.journeys)} journeys")
    page.fill("[name=journey]", "#7")
    assert listed(page) == [7]


def test_dates_are_shown_and_searched_on_the_sites_clock(parade, shown):
    noon = 1_779_012_000.0  # 2026-05-17 12:00 at UTC+2
    cameras = [parade.camera("a", 0, start=noon), parade.camera("b", 12, start=noon)]
    site = Site(cameras, clock=Clock(True, timezone(timedelta(hours=2))))
    result = stitch(site, embeddings=np.r_[parade.looks, parade.looks])
    page = shown(result)
    expect(page.locator(".timeline").first).to_contain_text("2026-05-17 12:00:0")
    page.fill("[name=from]", "2026-05-17T12:00:30")
    late = result.journeys.filter(pl.col("end") >= noon + 30)["identity"]
    assert sorted(listed(page)) == late.to_list() != []


def test_each_track_has_its_own_crops(parade, paraded, shown):
    page = shown(paraded)
    images = page.locator(".track img").evaluate_all("all => all.map(i => [i.alt, i.src])")
    assert len(images) > 30
    for alt, uri in images:
        crop = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1]))))
        assert np.abs(crop.mean((0, 1)) - parade.colours[int(alt.split()[1]) - 1]).max() < 8
    assert page.locator(".link .matrix").first.evaluate("image => image.naturalWidth") > 10


def test_without_pictures_the_file_does_not_depend_on_the_pixels(parade, shown, tmp_path):
    inverted = [parade.camera("a", 0), parade.camera("b", 12)]
    for camera in inverted:
        camera.video[:] = 255 - camera.video
    texts = {}
    for number, site in enumerate([parade.site, Site(inverted)]):
        result = stitch(site, embeddings=np.r_[parade.looks, parade.looks])
        for pictures in (True, False):
            page = shown(result, pictures=pictures)
            texts[number, pictures] = (tmp_path / "report.html").read_text()
            assert bool(page.locator(".track img").count()) == pictures
            assert bool(page.locator(".view image").count()) == pictures
    assert texts[0, False] == texts[1, False]
    assert texts[0, True] != texts[1, True]


def test_names_stay_text(parade, shown):
    name, label = '</script><u class="made">{{ 7*7 }} & co: x', "<u class=made>'van'</u>"
    zones = {name: [[0, 0], [30, 0], [30, 60], [0, 60]]}
    cameras = [parade.camera(name, 0, label, zones=zones), parade.camera("<!--", 12, label)]
    result = stitch(Site(cameras), embeddings=np.r_[parade.looks, parade.looks])
    page = shown(result, 360, title=name)
    assert page.locator("u").count() == 0
    for place in ("h1", ".view h3", ".link .camera", ".flows tr + tr .camera", ".journey .camera"):
        expect(page.locator(place).first).to_have_text(name)
    expect(page.locator(".facts").first).to_contain_text(label)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "<u " not in result._repr_html_()


def test_one_sighting_makes_a_report(shown):
    page = shown(stitch(Sightings.without_positions(["gate"], ["1"], [[5.0, 5.0]])))
    assert listed(page) == [1]
    expect(page.locator("#review")).to_contain_text("no pair of tracks")


def test_ten_thousand_journeys_leave_the_document_small(shown, tmp_path):
    start = 1000.0 * np.arange(10_000)
    sightings = Sightings.without_positions(
        np.arange(10_000) % 4, np.arange(10_000), np.c_[start, start + 5]
    )
    page = shown(stitch(sightings))
    expect(found(page)).to_have_text("1–8 of 10,000 journeys")
    assert page.locator("*").count() < 2000
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    page.fill("[name=track]", "9998")
    assert listed(page) == [9999]


def test_past_its_limits_the_page_says_what_it_left_out(paraded, shown, monkeypatch):
    asked = {*paraded.review.earlier[:6], *paraded.review.later[:6]}
    sizes = [len(file) for (row, _), file in paraded.source.album.pictures.items() if row in asked]
    monkeypatch.setattr(script_data, "MOST_TRACKS", 5)
    monkeypatch.setattr(script_data, "MOST_CROP_BYTES", sum(sizes))
    page = shown(paraded)
    assert sorted(listed(page)) == [1, 2]
    expect(page.locator("#journeys")).to_contain_text("The first 2 are listed")
    expect(page.locator("#journeys")).to_contain_text("fewer crops or none")
    expect(page.locator(".question .crops:has(img)")).to_have_count(12)
