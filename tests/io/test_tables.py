"""Tables as people and spreadsheets save them."""

import csv
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward.io.output import write_table
from onward.io.tables import read_table


@pytest.mark.parametrize(
    "content",
    [
        "image,left\nà b.jpg,1.5\nc.jpg,-2\n",
        "\ufeffImage;LEFT\r\nà b.jpg;1,5\r\nc.jpg;-2",
        "Left and image list\nSite:;North\n\nleft (px) ; image;\n1,5;à b.jpg;\n;;\n\n−2; c.jpg;\n",
        "sep=\t\nimage\tnote\tleft\rà b.jpg\t\t1.5\rc.jpg\tx\t-2\r",
        '"image", "left",note\n# by hand\n"à b.jpg", "1,5","a\nb"\nimage,left,note\nc.jpg,-2.0\n',
    ],
)
def test_spellings_of_one_table(write, tmp_path, content):
    table = read_table(write("t.csv", content), ["image", "left"], ["mask"])
    assert table.files("image") == [tmp_path / "à b.jpg", tmp_path / "c.jpg"]
    assert table.numbers("left").tolist() == [1.5, -2]
    assert table.files("mask") == [None, None]


def test_a_single_column_may_hold_commas(write):
    assert read_table(write("t.csv", "image\na, b.jpg\n"), ["image"]).text("image") == ["a, b.jpg"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "5"], [1.234, 5]),
        (["1.234,5", "7,25"], [1234.5, 7.25]),
        (["1\u00a0234,5", "1,5E+02"], [1234.5, 150]),
        (["1.250", "3.5"], [1.25, 3.5]),
        (["1.234", "980"], "thousands"),
        (["1.234", "9,5"], "thousands"),
        (["1,234", "9.5"], "thousands"),
        (["5", "12 px"], "line 3, column 'x': '12 px' is not a number"),
        (["nan"], "not a number"),
    ],
)
def test_numbers_between_semicolons(write, refusal, cells, expected):
    table = read_table(write("t.csv", "a;x\n" + "".join(f"a;{c}\n" for c in cells)), ["a", "x"])
    if isinstance(expected, str):
        assert expected in refusal(table.numbers, "x")
    else:
        assert table.numbers("x").tolist() == expected


MAY_17 = datetime(2026, 5, 17, 8, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2026-05-17T08:30:00", "2026-05-17 08:30:01,5"], [MAY_17, MAY_17 + 1.5]),
        (["2026-05-17T10:30:00+02:00", "2026-05-17 08:30Z"], [MAY_17, MAY_17]),
        (["2026-05-17 10:30 UTC+2", "2026-05-17 08:30 UTC"], [MAY_17, MAY_17]),
        (["17/05/2026 08:30", "01/06/2026 08:30"], [MAY_17, MAY_17 + 15 * 86400]),
        (["5/17/2026 8:30 PM", "6/1/2026 8:30 AM"], [MAY_17 + 43200, MAY_17 + 15 * 86400]),
        (["01.06.2026 08:30", "2026/06/01 08:30"], [MAY_17 + 15 * 86400] * 2),
        (["17 May 2026 08:30"], [MAY_17]),
        (["08:30:00", "8:30:01.5"], [30600, 30601.5]),
        (["01/06/2026 08:30"], "day or month first"),
        (["2026-05-17 08:30", "2026-05-17 08:30Z"], "one clock"),
        (["2026-05-17 08:30", "12.5"], "not a time"),
        (["2026-05-17 08:30 IST"], "not a time"),
        (["08:30"], "not a time"),
        (["1779006600000"], "in seconds"),
        (["46159.3541782407", "46159.3958449074"], "day numbers"),
        (["46159.35", "46159.333333333"], [46159.35, 46159.333333333]),
    ],
)
def test_times(write, refusal, cells, expected):
    table = read_table(write("t.csv", "a;t\n" + "".join(f"a;{c}\n" for c in cells)), ["a", "t"])
    if isinstance(expected, str):
        assert expected in refusal(table.seconds, "t")
    else:
        assert table.seconds("t").tolist() == expected
        assert table.clock("t").dated == (expected[0] > 1e9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,imgae\n1,a\n", "unknown column 'imgae'; did you mean 'image'?"),
        ("id,image,haeding\n1,a,3\n", "did you mean 'heading'?"),
        ("id,x\n1,a\n", "no column named 'image'"),
        ("id,image,Image\n1,a,b\n", "two columns"),
        ('title\n\nid,image\n"1\n1",a\n2,\n', "line 6: 'image' is empty"),
        ("id,image,heading\n1,a,3,5\n", "line 2: the row has too many"),
        ('id,image\n1,"a\n2,b\n', "line 2: can't split"),
        ("id,image\n", "no rows"),
    ],
)
def test_mistakes(write, refusal, content, message):
    assert message in refusal(read_table, write("t.csv", content), ["id", "image"], ["heading"])


def test_one_camera_has_one_spelling(write, refusal):
    table = read_table(write("t.csv", "camera\ncaf\u00e9\ncafe\u0301\n"), ["camera"])
    assert table.text("camera") == ["café", "café"]
    assert "letter case" in refusal(read_table, write("t.csv", "camera\nGate\ngate\n"), ["camera"])


def test_flags_and_urls(write, refusal):
    table = read_table(write("t.csv", "a,b\nhttp://x.invalid/a,No\nb,\nc,1.0\n"), ["a"], ["b"])
    assert table.flags("b", default=True).tolist() == [False, True, True]
    assert "write 1 or 0" in refusal(table.flags, "a", True)
    assert "line 2: 'http://x.invalid/a' is not a local path" in refusal(table.files, "a")


names = st.text('aé1 ,;=+-@"(.\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(names, st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_what_is_written_reads_back(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        write_table(path, pl.DataFrame(rows, ["name", "value"], orient="row"))
        table = read_table(path, ["name", "value"])
    assert table.text("name") == [name for name, _ in rows]
    np.testing.assert_array_equal(table.numbers("value"), [value for _, value in rows])


def test_formulas_become_text_but_numbers_and_file_names_stay(tmp_path):
    risky = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\tx", " =1", "=a.jpg", "-x|y!z.jpg", "-f(1).jpg"]
    plain = ["-1_c5s1_000900_02.jpg", "@eaDir/a b.png", "-3", "-2.5e-3", "a=b", "../x.jpg"]
    table = pl.DataFrame({"=name": risky + plain}).with_columns(
        score=-0.5, kind=pl.lit("=k", pl.Categorical)
    )
    write_table(tmp_path / "t.csv", table)
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "score", "kind"]
    assert rows == [[name, "-0.5", "'=k"] for name in [*(f"'{r}" for r in risky), *plain]]
