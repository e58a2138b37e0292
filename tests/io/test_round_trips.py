"""Every reader gets back the tracks that were written in its format, and survives damage."""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward import OnwardError, Tracks, inspect, read_tracks
from onward.io.writers import write_mot

SIZE = (2048, 1024)
SUPERVISION = "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index"


def each(template, rows):
    return "".join(template.format_map(row) + "\n" for row in rows)


def text(template, head="", tail=""):
    return lambda path, rows: path.write_text(head + each(template, rows) + tail)


def kpf(path, rows):
    text("- {{ geom: {{ id1: {i}, id0: 0, ts0: {f}, g0: {x} {y} {r} {b} , src: truth, }} }}")(
        path, rows
    )
    types = each("- {{ types: {{ id1: {i}, cset3: {{ Bike: 0.2, Car: 0.8 }} }} }}", rows)
    path.with_name("clip.types").write_text(types)


cvat = text(
    '<track id="{i}" label="car"><box frame="{f}" outside="0" xtl="{x}" ytl="{y}" xbr="{r}" '
    'ybr="{b}"/></track>',
    "<annotations><version>1.1</version>",
    "</annotations>",
)


def cvat_zip(path, rows):
    cvat(path, rows)
    content = path.read_bytes()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("annotations.xml"), content, zipfile.ZIP_DEFLATED)


def json_sink(path, rows):
    values = ([r["x"], r["y"], r["r"], r["b"], "", "", r["i"], "car", str(r["f"])] for r in rows)
    keys = SUPERVISION.split(",")
    path.write_text(json.dumps([dict(zip(keys, v, strict=True)) for v in values], indent=4))


def parquet(path, rows):
    table = pl.DataFrame(rows).select("cx", "cy", "w", "h", frame="f", track_id="i")
    table.write_parquet(path)


def ultralytics(path, rows):
    path.mkdir()
    for row in rows:
        box = np.array([row["cx"], row["cy"], row["w"], row["h"]]) / (SIZE * 2)
        with (path / f"gate_{row['n']}.txt").open("a") as file:
            print(2, *box, 0.9, row["i"], file=file)


def own_mot(path, rows):
    frames, ids, *box = ([row[key] for row in rows] for key in "fixyrb")
    write_mot(path, Tracks(frames, ids, np.transpose(box), "car"))


BOX = '<box xc="{cx}" yc="{cy}" w="{w}" h="{h}"/>'
OBJECT = f'<objectlist><object id="{{i}}">{BOX}</object></objectlist></frame>'
# The format that must be recognised, the label that it must give, and how to write it.
FORMATS = {
    "mot results": ("mot", "", text("{n},{i},{x},{y},{w},{h},0.4,-1,-1,-1")),
    "mot truth": ("mot", "car", text("{n},{i},{x},{y},{w},{h},1,3,0.5")),
    "mot in spaces": ("mot", "", text(" {n}  {i} {x} {y}\t{w} {h} ")),
    "mot as written": ("mot", "car", own_mot),
    "virat": ("virat", "car", text("{i} 240 {f} {x} {y} {w} {h} 2")),
    "kpf": ("kpf", "car", kpf),
    "stanford": ("stanford-drone", "car", text('{i} {x} {y} {r} {b} {f} 0 0 1 "Car"')),
    "cvml": ("cvml", "", text('<frame number="{f}">' + OBJECT, "<dataset>", "</dataset>")),
    "kit": (
        "kit-ais",
        "",
        text('<frame number="{f}" file="C:/a/{f}.png">' + OBJECT, "<dataset>", "</dataset>"),
    ),
    "detrac": (
        "ua-detrac",
        "car",
        text(
            '<frame num="{n}"><target_list><target id="{i}"><box left="{x}" top="{y}" width="{w}" '
            'height="{h}"/><attribute vehicle_type="car"/></target></target_list></frame>',
            "<sequence>",
            "</sequence>",
        ),
    ),
    "cvat": ("cvat", "car", cvat),
    "cvat zip": ("cvat", "car", cvat_zip),
    "csv sink": (
        "supervision-csv",
        "car",
        text("{x},{y},{r},{b},2,,{i},car,{f}", f"{SUPERVISION}\n"),
    ),
    "json sink": ("supervision-json", "car", json_sink),
    "ultralytics": ("ultralytics", "2", ultralytics),
    "ai city": ("ai-city", "", text("41 {i} {n} {x} {y} {w} {h} -1 -1")),
    "trajnet": ("trajnet++", "", text('{{"track": {{"f": {f}, "p": {i}, "x": {cx}, "y": {cy}}}}}')),
    "csv": (
        "csv",
        "car",
        text("{i};{f};{x};{y};{w};{h};Car", "Title\nID;Frame;Left;Top;W;H;Class\n"),
    ),
    "points": ("csv", "", text("{f},{i},{cx},{cy}", "frame,id,x,y\n")),
    "parquet": ("parquet", "", parquet),
}


def row(f, i, x, y, w, h):
    derived = {"n": f + 1, "r": x + w, "b": y + h, "cx": x + w / 2, "cy": y + h / 2}
    return {"f": f, "i": i, "x": x, "y": y, "w": w, "h": h} | derived


# The first row keeps MOT's sizes from also passing as corners.
tracked_rows = st.lists(
    st.builds(
        row,
        *(st.integers(*limits) for limits in [(0, 50), (0, 8), (-20, 2000), (-20, 1000)]),
        *[st.integers(2, 200)] * 2,
    ),
    max_size=12,
    unique_by=lambda r: (r["f"], r["i"]),
).map(lambda rows: [row(3, 9, 500, 400, 30, 60), *rows])


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(rows=tracked_rows)
def test_tracks_come_back_as_written(name, rows):
    format, label, write = FORMATS[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.geom")
        write(path, rows)
        tracks, facts = read_tracks(path, SIZE), inspect(path).as_json()
    rows = sorted(rows, key=lambda r: (r["i"], r["f"]))
    corners = ["cx", "cy", "cx", "cy"] if name in ("points", "trajnet") else "xyrb"
    assert tracks.id.tolist() == [r["i"] for r in rows]
    assert tracks.frame.tolist() == [r["f"] for r in rows]
    np.testing.assert_allclose(tracks.xyxy, [[r[k] for k in corners] for r in rows], atol=1e-9)
    assert set(tracks.label) == {label}
    assert (facts["format"], facts["boxes"]) == (format, len(rows))
    assert facts["tracks"] == len({r["i"] for r in rows})


SPLICES = [
    b"",
    b"\n",
    b",",
    b" ",
    b'"',
    b"-",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"<",
    b"}",
]


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=25)
@given(
    at=st.floats(0, 1), length=st.sampled_from([0, 1, 4, 10**6]), splice=st.sampled_from(SPLICES)
)
def test_damage_gives_sound_tracks_or_one_line(name, at, length, splice):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.geom")
        FORMATS[name][2](path, [row(f, 1, 500 + f, 400, 30, 60) for f in range(3)])
        file = min(path.iterdir()) if path.is_dir() else path
        content = file.read_bytes()
        start = int(at * len(content))
        file.write_bytes(content[:start] + splice + content[start + length :])
        try:
            tracks = read_tracks(path, SIZE)
        except OnwardError as error:
            assert str(error).startswith(folder)
            assert "\n" not in str(error)
        else:
            assert np.isfinite(tracks.xyxy).all()
            assert (tracks.xyxy[:, 2:] >= tracks.xyxy[:, :2]).all()
            assert 0 < len(tracks) <= 3
