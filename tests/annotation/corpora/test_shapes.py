import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.schema import DIALOGUES
from runtime.errors import InputError

TURNS = ['It\'s the "café" , I ’ m sure .', "None", "NA", "Fine"]


def sheet(*rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def parquet(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return stream.getvalue()


def under(key, turns, **more):
    return [{key: turn, **more} for turn in turns]


def chat(turns):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(turns)]


def numbered(turns):
    return [("d", number, turn) for number, turn in enumerate(turns, 8)]


# shape -> (corpus, file name, content for one dialogue)
SHAPES = {
    "original": ("dailydialog", "a.txt", lambda t: " __eou__ ".join([*t, "\r\n\r\n"])),
    "parlai": (
        "dailydialog",
        "a.json",
        lambda t: json.dumps({"fold": "test", "topic": "work", "dialogue": under("text", t)}),
    ),
    "convlab": (
        "dailydialog",
        "a.json",
        lambda t: [{"dataset": "dailydialog", "turns": under("utterance", t, speaker="system")}],
    ),
    "numpy csv": (
        "dailydialog",
        "a.csv",
        lambda t: sheet(["dialog", "act", "emotion"], [np.array(t, dtype=object), "[1]", "[0]"]),
    ),
    "parquet": ("dailydialog", "a.parquet", lambda t: parquet(dialog=[t], act=[1], emotion=[0])),
    "wow": ("wow", "a.json", lambda t: [{"chosen_topic": "x", "dialog": under("text", t)}]),
    "wow pairs": ("wow", "a.json", lambda t: [{"meta": [], "dialogue": [t[:2], t[2:]]}]),
    "chat": ("custom", "a.jsonl", lambda t: [{"messages": chat(t), "fold": 3}]),
    "chat parquet": ("custom", "a.parquet", lambda t: parquet(messages=[chat(t)])),
    "chat csv": ("custom", "a.csv", lambda t: sheet(["messages"], [chat(t)])),
    "one object": ("custom", "a.json", lambda t: {"Messages": chat(t)}),
    "list a line": ("custom", "a.jsonl", lambda t: [t]),
    "list of lists": ("custom", "a.json", lambda t: "\ufeff" + json.dumps([t])),
    "json cell": ("custom", "a.csv", lambda t: sheet(["turns"], [json.dumps(t)])),
    "python cell": ("custom", "a.csv", lambda t: sheet(["turns"], [t])),
    "turn rows": (
        "custom",
        "a.csv",
        lambda t: sheet(["Conversations"], ["Dialogue ID", "Turn", "Text"], *numbered(t)[::-1]),
    ),
    "turn parquet": ("custom", "a.parquet", lambda t: parquet(conv_id=[7] * len(t), text=t)),
    "turn jsonl": ("custom", "a.jsonl", lambda t: under("text", t, dialogue_id=1)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_turns_and_names_its_corpus(read, shape):
    corpus, name, content = SHAPES[shape]
    table = read({name: content(TURNS)})
    assert table.schema == DIALOGUES
    assert table.select(["corpus", "turns"]).to_pylist() == [{"corpus": corpus, "turns": TURNS}]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.text("ab é’,;|\"\\[]{}1'\t\u2028", min_size=1).map("x{}.".format), min_size=3))
def test_any_turns_survive_every_shape(read, turns):
    for shape, (_, name, content) in SHAPES.items():
        assert read({name: content(turns)})["turns"].to_pylist() == [turns], shape


def test_instructions_tools_and_images_in_a_chat_are_not_turns(read):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url"}]},
        {"role": "assistant", "tool_calls": []},
        {"role": "tool", "content": "{}"},
        *chat(["", "No.", "Good."]),
    ]
    table = read({"a.jsonl": [{"messages": messages}]})
    assert table["turns"].to_pylist() == [["Rain?", "No.", "Good."]]


def test_a_system_that_answers_the_user_is_a_speaker(read):
    table = read({"a.csv": "id,role,text\n1,user,a\n1,system,b\n1,user,c\n"})
    assert table["turns"].to_pylist() == [["a", "b", "c"]]


def test_interleaved_rows_keep_their_own_ids_and_splits(read):
    rows = "".join(f"x,Dev,x{n}\ny,train,y{n}\nz,test,z{n}\n" for n in range(3))
    table = read({"a.csv": f"dialogue_id,split,text\n{rows}"})
    assert table["dialogue_id"].to_pylist() == ["y", "x", "z"]
    assert table["split"].to_pylist() == ["train", "validation", "test"]
    assert table["turns"][0].as_py() == ["y0", "y1", "y2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "holds no dialogues"),
        ("a.json", [], "holds no dialogues"),
        ("a.jsonl", [["a", "b"]], "none of its 1 dialogues has three turns"),
        ("a.jsonl", [TURNS, ["a", "b" * 20_001]], "line 2, turn 2: the turn has 20,001"),
        ("a.csv", "id,text\n1,a\n1," + "b" * 200_000, "line 3: the turn has 200,000"),
        ("a.txt", "a __eou__ b __eou__\n\nhello\n", "line 3: there is no __eou__"),
        ("a.jsonl", '["a"]\n["b",\n', "line 2: this is not valid JSON"),
        ("a.json", '[["a"], ["b", ', "after item 1: this is not valid"),
        ("a.json", '[["café"]]'.encode("cp1252"), "not valid UTF-8"),
        ("a.jsonl", [{"prompt": "a"}], "line 1: no list of turns"),
        ("a.jsonl", [{"turns": [{"says": "a"}]}], "a turn has the keys says"),
        ("a.jsonl", [{"turns": [["a", "b"]]}], "turn 1: a turn must be text"),
        ("a.jsonl", [["a", "b", "\ud83d"]], "turn 3: .* half of a character"),
        ("a.jsonl", [{"turns": TURNS, "split": "spare"}], "the split is 'spare'"),
        ("a.csv", "dialog\n['a' 'b' ... 'y' 'z']\n", "line 2: no list of turns"),
        ("a.csv", "id,turn,text\n1,1,a\n1,1,b\n", "line 3: dialogue 1 already has turn 1"),
        ("a.csv", "id,turn,text\n1,first,a\n", "line 2: turn is 'first'"),
        ("a.csv", "id,text\n1,a\n,b\n", "line 3: id is blank"),
        ("a.csv", "id,text\n1.23457E+17,a\n", "line 2: .* a spreadsheet rounded the id"),
        ("a.zip", "<html>For sale</html>", "a.zip is cut off, damaged"),
        ("a.tgz", "<html>For sale</html>", "a.tgz is cut off, damaged"),
        ("a.zip", {"in/b.txt": "hello"}, "a.zip/in/b.txt, line 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_place_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read({name: content})
