import csv
import io
from pathlib import PurePath

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.sheets import read_rows, write_csv
from annotation.sources import Source
from runtime.errors import InputError


def rows_of(content, name="sheet.csv"):
    data = content.encode() if isinstance(content, str) else content
    source = Source(io.BytesIO(data), PurePath(name), name)
    return list(read_rows(source, lambda names: "my_id" in names, "a column my_id"))


@pytest.mark.parametrize(
    "content",
    [
        'my_id,text\n007,None\n8,"a, b"\n',
        '\ufeffmy_id,text\r\n007,None\r\n8,"a, b"',
        'my_id,text\r007,None\r8,"a, b"\r',
        "my_id;text\n007;None\n8;a, b\n",
        "sep=;\nmy_id;text\n007;None\n8;a, b\n",
        "my_id\ttext\n007\tNone\n8\ta, b\n",
        ' My ID , TEXT\n007, None\n8, "a, b"\n',
        'Week 3,\n\nmy_id,text\n,\n007,None\n\n8,"a, b"\n,\n',
        'My id\nmy_id,text\n007,None\n8,"a, b"\n',
        'my_id,text\n007,None\nmy_id,text\n8,"a, b"\n',
        ',my_id,text,,\n0,007,None,,\n1,8,"a, b"\n',
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_rows(content):
    assert [row.cells for row in rows_of(content)] == [
        {"my_id": "007", "text": "None"},
        {"my_id": "8", "text": "a, b"},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('my_id,text\n1,"two\nlines"\n2,a, b\n', "line 4: the row has 3 cells"),
        ("my_id,text\n1\n", "line 2: the row has 1 cells"),
        ('my_id,text\n1,"open\n2,b\n', "line 2: a double quote is not closed"),
        ("my_id,text,Text\n1,a,b\n", "line 1: two columns are called text"),
        ("id,text\n1,a\n", "line 1: no header found.*a column my_id"),
        ("my_id,text\n1,café\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("my_id,text\n".encode("utf-16"), "line 1: this is not UTF-8"),
        ("\n", "is empty"),
    ],
)
def test_an_ambiguous_sheet_is_refused_at_its_line(content, message):
    with pytest.raises(InputError, match=f"sheet.csv.*{message}"):
        rows_of(content)


def test_parquet_keeps_types_and_is_refused_when_cut_off():
    stream = io.BytesIO()
    pq.write_table(pa.table({"My ID": [None, 1], "turns": [None, ["a"]]}), stream)
    whole = stream.getvalue()
    assert rows_of(whole, "a.parquet") == [("a.parquet, row 2", {"my_id": 1, "turns": ["a"]})]
    with pytest.raises(InputError, match="not a whole Parquet file"):
        rows_of(whole[:-9], "a.parquet")


def test_written_text_stays_text_in_a_spreadsheet(tmp_path):
    risky = ["=1+1", "+cmd", "- yes", "@a", " =2", "0012345678901234", "12345e7890123456", "1/2"]
    plain = ["00ab45678901234c", "'Tis 5 o'clock"]
    write_csv(pa.table({"text": risky + plain, "count": [-1] * 10}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        _, *rows = csv.reader(stream)
    assert rows == [[f"'{text}", "-1"] for text in risky] + [[text, "-1"] for text in plain]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("'\"=+-@,;|\t\r\n 01e.aé\u2028") | st.text(), max_size=5))
def test_written_csv_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    table = pa.table({"my_id": [str(n) for n in range(len(texts))], "text": texts})
    write_csv(table, path)
    assert [row.cells for row in rows_of(path.read_bytes())] == table.to_pylist()
