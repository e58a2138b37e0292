"""Each format's traps."""

import zipfile

import numpy as np
import pytest

from onward import inspect, read_tracks
from onward.io import text

HEAD = "frame,id,left,top,width,height"


@pytest.mark.parametrize(
    ("endings", "labels", "dropped"),
    [
        (["1,1,1", "0,1,1", "0,7,1", "1,8,1"], ["person"], {"ignored": 2, "distractor class": 1}),
        (["1,-4.1,7.3,0", "0,-4.2,7.1,0"], [""], {"ignored": 1}),
        (["0.9,-1,-1,-1", "0,-1,-1,-1", "1,-1,-1,-1"], ["", "", ""], {}),
        (["0,-1,-1,-1", "0,-1,-1,-1"], ["", ""], {}),
        (["1,0,0.9", "0,0,0.3"], ["0", "0"], {}),
        (["1,2,-1", "1,7,-1"], ["2", "7"], {}),
        (["0.8,2,1", "0.7,7,1"], ["2", "7"], {}),
        (["87,-1,-1,-1", "45,-1,-1,-1"], ["", ""], {}),
    ],
)
def test_mot_flags_scores_and_classes(write, endings, labels, dropped):
    lines = [f"1,{n},300,200,30,80,{ending}\n" for n, ending in enumerate(endings)]
    tracks = read_tracks(write("t.txt", "".join(lines)))
    assert (tracks.label.tolist(), tracks.dropped) == (labels, dropped)


def test_mot_overrides_and_untracked_rows(write):
    path = write("t.txt", "5,1,30,20,3,8,1\n5,-1,30,20,3,8,1\n5,-1,9,9,3,8,1\n6,1,30,20,3,8,0\n")
    assert read_tracks(path).dropped == {"untracked": 2, "ignored": 1}
    assert read_tracks(path, format="mot-results", first_frame=0).frame.tolist() == [5, 6]


def test_only_a_frame_0_proves_the_base(mot, caplog):
    assert read_tracks(mot([4, 5])).frame.tolist() == [3, 4]
    assert not caplog.text
    assert read_tracks(mot([0, 1])).frame.tolist() == [0, 1]
    assert "count from 0" in caplog.text


def test_seqinfo_gives_the_rate_size_and_length(write, mot, refusal):
    write("seqinfo.ini", "[Sequence]\nframeRate=29.97\nseqLength=9\nimWidth=64\nimHeight=48\n")
    assert inspect(mot([9], "gt/gt.txt")).as_json()["fps"] == 29.97
    assert "reach frame 10" in refusal(read_tracks, mot([10], "gt/gt.txt"))
    assert "made at 64×48" in refusal(read_tracks, mot([9], "gt/gt.txt"), (128, 96))


def test_cvat_names_the_classes_of_its_mot_export(write):
    write("gt/labels.txt", "Forklift\nPallet\n")
    assert read_tracks(write("gt/gt.txt", "1,1,30,20,3,8,1,2,1\n")).label.tolist() == ["pallet"]


def test_corners_in_a_mot_file_are_settled_by_the_frame_or_refused(write, refusal, caplog):
    path = write("t.txt", "".join(f"{n},1,{50 * n},300,{50 * n + 30},380\n" for n in range(1, 12)))
    assert 'box = "xyxy"' in refusal(read_tracks, path)
    assert read_tracks(path, (640, 480)).xyxy[0].tolist() == [50, 300, 80, 380]
    assert "right, bottom" in caplog.text
    assert read_tracks(path, box="ltwh").xyxy[0].tolist() == [50, 300, 130, 680]


@pytest.mark.parametrize(
    ("xs", "left"), [((0, 300, 600), 0), ((20, 320, 620), 0), ((200, 300), None)]
)
def test_x_y_is_a_corner_or_a_centre_by_where_boxes_stop(write, refusal, xs, left):
    rows = "".join(f"{n},1,{x},200,40,80\n" for n, x in enumerate(xs))
    path = write("t.csv", f"frame,id,x,y,w,h\n{rows}")
    if left is None:
        assert 'box = "cxcywh"' in refusal(read_tracks, path, (640, 480))
    else:
        assert read_tracks(path, (640, 480)).xyxy[0, [0, 2]].tolist() == [left, left + 40]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (f"{HEAD}\n", "no rows"),
        ("1,1,9,9,5,5\n\n2,1,9,9,nan,5\n", "line 3 (mot track 1, frame 2): the box is missing"),
        ("1,1,9,9,5,5\n2,1,9,9,-5,5\n", "line 2 (mot track 1, frame 2): the box is inverted"),
        (
            "1,1,9,9,5,5\n2,1,9,9,5,5\n1,1,8,8,5,5\n",
            "line 3 (mot track 1, frame 1): the id is used",
        ),
        ("1,1,9,9,5,5,1,-1,-1,-1\n2,1,9,9,5,5", "line 2: the row is cut short"),
        (f"{HEAD},label\n0,1,9,9,5,55,a\n1,1,9,9,5,5", "line 3: the row is cut short"),
        ("1,1,9,9,5,5\n2,1,9,9,5,5,3,1,9,9\n", "line 2: the row has too many"),
        ("1,1,9,9,5,5\n2,1,9,x,5,5\n", "line 2: 'x' is not a number"),
        ("1,1,9,9,5,5\n2.5,1,9,9,5,5\n", "not a frame number"),
        ('1,1,9,9,5,5\n2,1,9,9,5,"', "line 2: can't split the row"),
        ("1,-1,9,9,5,5\n", "no row is a tracked object (1 untracked)"),
        ("1 1 2.5 3.5\n", "add a header"),
        ("some notes\nof mine\n", "not a track format"),
        ("frme,id,x,y\n0,1,2,3\n", "(is it 'frme'?)"),
        ("frame,id,x,y,w,heigth\n0,1,2,3,4,5\n", "(is it 'heigth'?)"),
        ("x_min,y_min,x_max,y_max,tracker_id\n1,2,3,4,5\n", "no 'frame' column"),
        ('[{"frame": 0, "id": 1, "x": 2,', "cut off"),
        ('<dataset><frame number="0">', "cut off"),
        ("<html><body/></html>", "is not the root"),
        ('<annotations><image id="0"/></annotations>', "CVAT for images"),
        (
            "- { geom: { id1: 4, ts0: 9, g0: 1 2 3 4 } }\n- { geom: { id1: 4, ts0: 10, g0: 1 2 3 4",
            "line 2",
        ),
        ("frame,id,x,y\n0,é,2,3\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("1,1,9,9,5,5\n" + "7" * 2**21, "line 2: over the limit"),
        ("<dataset>" + "<a>" * 100, "over the limit of 64 nested"),
        ('<!DOCTYPE d [<!ENTITY a "aa">]><dataset>&a;</dataset>', "entities"),
        ('<!DOCTYPE d [<!ENTITY a SYSTEM "other.txt">]><dataset>&a;</dataset>', "entities"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_name_the_file_place_and_cause(write, refusal, content, message):
    path = write("t.txt", content)
    assert message in refusal(read_tracks, path)
    assert refusal(read_tracks, path).startswith(str(path))


def test_too_many_rows_or_too_tight_a_zip_is_refused(mot, refusal, monkeypatch, tmp_path):
    with zipfile.ZipFile(tmp_path / "z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", "<annotations>" + " " * 2**23)
    assert "500 times" in refusal(read_tracks, tmp_path / "z.zip")
    monkeypatch.setattr(text, "MAX_ROWS", 10)
    assert "limit of 10 rows" in refusal(read_tracks, mot(range(1, 12)))


def test_line_numbers_hold_across_blocks(write, refusal):
    rows = "".join(f"{n},1,300.25,200.25,30.5,80.5,0.9,-1,-1,-1\r\n" for n in range(1, 100_001))
    assert len(rows) > text.BLOCK_BYTES
    path = write("t.txt", f"# a comment\r\n{rows}7,1,9,9,5,5,1,-1,-1,-1\r\n\r\n")
    assert "line 100002 " in refusal(read_tracks, path)


def test_stanford_drops_lost_rows_and_keeps_generated_ones(write):
    tracks = read_tracks(write("a", '7 4 6 9 9 0 0 0 1 "Biker"\n7 4 6 9 9 1 1 0 1 "Biker"\n'))
    assert (len(tracks), tracks.dropped) == (1, {"lost": 1})


def test_kpf_dialects_scenery_and_rate(write):
    write(
        "a.types.yml", "- {types: {id1: 4, cset3: {Person: 1.0}}}\n{id1: 5, obj_type: Dumpster}\n"
    )
    path = write(
        "a.geom.yml",
        '- { meta: "g0: 1 2 3 4 {" }\n'
        "- {'geom': {'g0': '310 205 342 290', 'id1': 4, 'ts0': 90, 'ts1': 3.0}}\n"
        '{ id1: 4, ts0: 120, ts1: 4.0, g0: "1 2 3 4", keyframe: true, new: [1, 2] }\n'
        "- { geom: { id1: 5, ts0: 90, g0: 1 2 3 4 } }\n",
    )
    facts = inspect(path).as_json()
    assert (facts["boxes"], facts["dropped"], facts["fps"]) == (2, {"scenery": 1}, 30)
    assert facts["labels"] == {"person": 1}


def test_detrac_regions_are_not_vehicles(write):
    targets = "".join(
        f'<target id="{x}"><box left="{x}" top="5" width="8" height="8"/></target>' for x in (5, 70)
    )
    region = '<ignored_region><box left="0" top="0" width="50" height="50"/></ignored_region>'
    tracks = read_tracks(
        write("a", f'<sequence>{region}<frame num="1">{targets}</frame></sequence>')
    )
    assert (tracks.id.tolist(), tracks.dropped) == ([70], {"in an ignored region": 1})


def test_cvat_outside_rows_rotation_and_polygons(write):
    box = 'xtl="10" ytl="20" xbr="50" ybr="40"'
    path = write(
        "a.xml",
        f'<annotations><track id="0" label="car"><box frame="0" outside="0" rotation="90" {box}/>'
        f'<box frame="1" outside="1" {box}/><box frame="1" outside="1" {box}/></track>'
        '<track id="1"><polygon frame="0" points="1,2;7,3;4,9"/></track></annotations>',
    )
    tracks = read_tracks(path)
    np.testing.assert_allclose(tracks.xyxy, [[20, 10, 40, 50], [1, 2, 7, 9]])
    assert tracks.dropped == {"outside": 2}


def test_trajnet_rate_is_of_frames_and_predictions_are_dropped(write):
    point = '{{"track": {{"f": {}, "p": 7, "x": 3.4, "y": 8{}}}}}\n'.format
    rows = point(100, "") + point(110, "") * 2 + point(120, ', "prediction_number": 0')
    facts = inspect(write("a", '{"scene": {"id": 0, "fps": 2.5}}\n' + rows)).as_json()
    assert (facts["fps"], facts["dropped"]) == (25, {"prediction": 1, "repeated": 1})


def test_ai_city_holds_several_cameras(write, refusal):
    path = write(
        "a.txt", "41,12,0,64,38,12,75,-1,-1\n42,12,0,21,40,9,64,-1,-1\n41,12,1,6,3,12,75,-1,-1\n"
    )
    facts = inspect(path).as_json()
    assert (facts["format"], facts["boxes"], facts["tracks"]) == ("ai-city", 3, 1)
    assert "camera_id" in refusal(read_tracks, path)
    assert read_tracks(path, camera_id="c042").xyxy.tolist() == [[21, 40, 30, 104]]


def test_ultralytics_scores_flicker_and_stride(write, tmp_path, refusal):
    for number, kind in ((1, 2), (2, 7), (10, 2)):
        write(f"labels/gate_{number}.txt", f"{kind} 0.5 0.5 0.2 0.4 0.9 3\n0 0.1 0.1 0.1 0.1 0.8\n")
    tracks = read_tracks(tmp_path / "labels", (100, 50), vid_stride=3, classes={"2": "Car"})
    assert tracks.frame.tolist() == [2, 5, 29]
    assert (set(tracks.label), tracks.dropped) == ({"car"}, {"untracked": 3})
    assert tracks.xyxy[0].tolist() == [40, 15, 60, 35]
    assert "fractions" in refusal(read_tracks, tmp_path / "labels")


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["7.0", "", "-1", "12"], [7, 12]),
        (["007", "7"], ["007", "7"]),
        (["9007199254740993", "9007199254740992"], [9007199254740992, 9007199254740993]),
        (["b", "a", "NA"], ["a", "b"]),
    ],
)
def test_a_tables_ids_stay_distinct(write, ids, expected):
    path = write("t.csv", "frame,id,x,y\n" + "".join(f"0,{id},2,3\n" for id in ids))
    assert read_tracks(path).ids.tolist() == expected


def test_a_table_with_its_own_names_and_decimal_commas(write):
    path = write(
        "t.csv", "\ufeffStep;id;Track ID;X (px);Y (px);lost\r\n4;1;8;2,5;3;0\r\n5;2;8;2;3;1\r\n"
    )
    tracks = read_tracks(path, columns={"frame": "step"})
    assert (tracks.id.tolist(), tracks.centre.tolist()) == ([8], [[2.5, 3]])


@pytest.mark.parametrize(
    ("file", "format", "boxes", "tracks"),
    [
        ("formats/mot17/gt.txt", "mot", 18581, 62),
        ("formats/cvml/PETS2009-S2L1.xml", "cvml", 4650, 19),
        ("formats/kit-ais/MunichCrossroad01.xml", "kit-ais", 509, 30),
        ("formats/ua-detrac/MVI_20011.xml", "ua-detrac", 5, 3),
        ("sdd/test/quad_0/annotations.txt", "stanford-drone", 3425, 10),
        ("nlpr/Cam1.csv", "csv", 21393, 77),
    ],
)
def test_published_files(public_data, file, format, boxes, tracks):
    facts = inspect(public_data / file).as_json()
    assert (facts["format"], facts["boxes"], facts["tracks"]) == (format, boxes, tracks)


def test_two_formats_of_one_scene_agree(public_data):
    cvml = read_tracks(public_data / "formats/cvml/PETS2009-S2L1.xml")
    mot = read_tracks(public_data / "pets/tracks.txt", format="mot-results")
    assert cvml.frame.tolist() == mot.frame.tolist()
    np.testing.assert_allclose(cvml.xyxy, mot.xyxy, atol=1)
