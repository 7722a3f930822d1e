import hashlib
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpora import overlap
from annotation.corpora.ids import fold, triple_id
from annotation.corpora.triples import extract_triples
from annotation.schema import TRIPLES


def words(stem, count=10):
    return " ".join(f"{stem}w{number}" for number in range(count))


def talk(stem):
    return [words(f"{stem}t{turn}") for turn in range(3)]


@settings(derandomize=True)
@given(st.text())
def test_fold_is_the_stated_rule(text):
    normal = unicodedata.normalize("NFKC", text).casefold()
    assert fold(text) == "".join(filter(str.isalnum, normal))


def test_an_id_follows_the_words():
    expected = hashlib.sha256(b"imhere\nstrasse\n65").hexdigest()[:16]
    assert triple_id("I ’ m here .", "Straße", "6 . 5") == expected
    assert triple_id("I'm here.", "STRASSE", "６.５") == expected


def test_a_triple_for_each_inner_turn(read):
    triples = extract_triples(read({"a.jsonl": [["a", "b", "c", "d"], ["e", "f"]]}))
    assert triples.schema == TRIPLES
    assert triples.select(["triple_id", "turn", "history", "response", "future"]).to_pydict() == {
        "triple_id": [triple_id(*"abc"), triple_id(*"bcd")],
        "turn": [1, 2],
        "history": ["a", "b"],
        "response": ["b", "c"],
        "future": ["c", "d"],
    }


def test_seen_marks_near_copies_and_repeated_pairs(read):
    train = [talk("a"), talk("a"), ["Hi!", "Hello."]]
    thirty_percent = [words("at0", 6), words("b", 6), "end"]  # 3 of 10 4-grams
    just_under = [words("at0", 6), words("b", 7), "end"]
    pair = ["hi", "HELLO", "new", "newer"]
    files = {"train.jsonl": train, "dev.jsonl": [pair], "test.jsonl": [thirty_percent, just_under]}
    seen = extract_triples(read(files))["seen"].to_pylist()
    assert seen == [False, False, True, False, True, False]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(st.text("aB ", max_size=30)), st.booleans()), min_size=1))
def test_near_copies_equal_a_direct_count(corpus):
    def grams(turns):
        found = re.findall(r"\w+", " ".join(turns).lower())
        return {tuple(found[start : start + 4]) for start in range(len(found) - 3)}

    def copies(mine, theirs):
        return bool(mine) and 10 * len(mine & theirs) >= 3 * len(mine)

    originals = [grams(turns) for turns, original in corpus if original]
    expected = [not o and any(copies(grams(t), each) for each in originals) for t, o in corpus]
    dialogues, is_original = zip(*corpus, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlap, "_BLOCK", 3)
        assert overlap.copied_from(dialogues, np.array(is_original)).tolist() == expected


def test_near_copies_and_excerpts_share_a_group_in_any_order():
    dialogues = [talk("a"), [*talk("a")[:2], "other end"], [words("at1", 5)], talk("b")]
    whole, copy, excerpt, other = found = overlap.groups(dialogues)
    assert whole == copy == excerpt != other
    assert overlap.groups(dialogues[::-1]) == found[::-1]


def test_a_stock_exchange_does_not_join_all_that_contain_it():
    stock = ["How are you today?", "Fine, thank you."]
    assert len(set(overlap.groups([stock, *(stock + talk(n) for n in range(8))]))) == 8


def test_a_long_shared_greeting_is_not_a_near_copy():
    assert len(set(overlap.groups([[words("hello", 40), *talk(n)] for n in range(50)]))) == 50


def splits_of(table):
    return dict(
        zip(map(tuple, table["turns"].to_pylist()), table["split"].to_pylist(), strict=True)
    )


def test_a_corpus_without_splits_is_split_stably_with_copies_together(read):
    originals = [talk(n) for n in range(400)]
    corpus = originals + [[*turns, "Bye."] for turns in originals[:100]]
    splits = splits_of(read({"a.jsonl": corpus}))
    assert Counter(splits.values()) == pytest.approx(
        {"train": 400, "validation": 50, "test": 50}, abs=25
    )
    assert all(splits[(*turns, "Bye.")] == splits[tuple(turns)] for turns in originals[:100])
    grown = splits_of(read({"b.jsonl": [talk(f"new{n}") for n in range(50)] + corpus[::-1]}))
    assert splits.items() <= grown.items()


def test_only_a_missing_split_is_taken_from_training(read):
    splits = splits_of(read({"train.jsonl": list(map(talk, range(99))), "test.jsonl": [talk("x")]}))
    assert [turns for turns, split in splits.items() if split == "test"] == [tuple(talk("x"))]
    assert set(splits.values()) == {"train", "validation", "test"}
