import csv
import re

import numpy as np
import PIL.Image
import polars as pl
from playwright.sync_api import expect

from onward import Site, stitch


def answer(page, number, word):
    page.locator(".question").nth(number).get_by_role("button", name=word).click()


def downloaded(page, path):
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "known.csv"
    download.value.save_as(path)
    return path


def pairs(earlier, later):
    return list(zip(earlier.tolist(), later.tolist(), strict=True))


def test_the_least_certain_links_and_near_misses_come_first(road):
    review = road.review
    doubt = np.abs(review.probability - 0.5)
    assert (np.diff(doubt) >= 0).all()
    joined = road.identity[review.earlier] == road.identity[review.later]
    assert 0 < joined.sum() < len(joined)
    weak = road.steps.probability < 0.5 + doubt.max()
    asked = set(pairs(review.earlier, review.later))
    assert asked >= set(pairs(road.steps.earlier[weak], road.steps.later[weak])) != set()


def test_answers_go_back_into_stitch_and_add_up(parade, shown, tmp_path):
    """Two recordings share their track ids, and the names need quotes and a formula guard."""
    first, second = '=gate, "north"', "Hof; süd"
    site = Site(
        [
            parade.camera(name, delay, start=start, recording=recording)
            for name, delay in ((first, 0), (second, 12))
            for start, recording in ((0, "day 1"), (1000, "-2"))
        ]
    )
    options = {"embeddings": np.tile(parade.looks, (4, 1))}
    before = stitch(site, **options)
    asked = pairs(before.review.earlier, before.review.later)
    page = shown(before)
    expect(page.locator("#download")).to_be_disabled()
    for number, word in [(0, "Yes"), (0, "No"), (1, "Yes"), (2, "No"), (2, "No")]:
        answer(page, number, word)
    page.reload()
    expect(page.locator("[aria-pressed=true]")).to_have_text(["No", "Yes"])

    after = stitch(site, known=downloaded(page, tmp_path / "first.csv"), **options)
    assert pairs(*after.review.known.different.T) == [asked[0]]
    assert pairs(*after.review.known.same.T) == [asked[1]]
    assert [result.identity[list(asked[0])].std() > 0 for result in (before, after)] == [
        False,
        True,
    ]
    assert "\"'=gate" in (tmp_path / "first.csv").read_text(encoding="utf-8")
    again = pairs(after.review.earlier, after.review.later)
    assert not set(again) & set(asked[:2])

    page = shown(after)
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    answer(page, 0, "Yes")
    last = stitch(site, known=downloaded(page, tmp_path / "second.csv"), **options)
    assert pairs(*last.review.known.different.T) == [asked[0]]
    assert pairs(*last.review.known.same.T) == [asked[1], again[0]]


def test_the_round_trip_on_the_command_line(parade, cli, visit, tmp_path):
    rows = [("camera", "track", "time", "image")]
    for number, colour in enumerate(parade.colours):
        PIL.Image.new("RGB", (8, 16), tuple(colour.tolist())).save(tmp_path / f"{number}.png")
        for camera, delay in (("a", 0), ("b", 4 + number % 3 / 4)):
            rows.append((camera, f"00{number}", 20 * number + delay, f"{number}.png"))
    with (tmp_path / "seen.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    out = tmp_path / "out"
    words = "stitch", tmp_path / "seen.csv", "-o", out, "--method", "stauffer"

    def identities(tracks):
        table = pl.read_csv(out / "identities.csv", infer_schema=False)
        return {who for camera, track, who, *_ in table.rows() if (camera, track) in tracks}

    ran = cli(*words)
    assert ran.code == 0, ran.err
    page = visit(out / "report.html")
    card = page.locator(".question", has_text="joined").first
    expect(card.locator("img")).to_have_count(2)
    tracks = re.findall(r"([ab])\s+track (00\d+)", card.inner_text())
    assert (len(tracks), len(identities(tracks))) == (2, 1)
    card.get_by_role("button", name="No").click()

    ran = cli(*words, "--known", downloaded(page, tmp_path / "known.csv"), "--no-pictures")
    assert ran.code == 0, ran.err
    assert len(identities(tracks)) == 2
    assert "UklGR" not in (out / "report.html").read_text(encoding="utf-8")  # WebP, in base64
