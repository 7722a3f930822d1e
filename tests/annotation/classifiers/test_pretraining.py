from unittest.mock import patch

import pyarrow as pa
import pytest

from annotation.classifiers.answers import RELATED
from annotation.classifiers.parts import part_of
from annotation.classifiers.pretraining import draw_pairs, pretrain
from annotation.classifiers.settings import PretrainingSettings
from annotation.classifiers.text import TextClassifier
from annotation.schema import DIALOGUES


def dialogues(turns, count, split=lambda n: "train"):
    rows = [{"split": split(n), "group": f"g{n}", "turns": turns(n)} for n in range(count)]
    return pa.Table.from_pylist(rows, DIALOGUES)


def test_adjacent_turns_are_the_positives_and_many_negatives_share_their_dialogue():
    pairs = draw_pairs([[(d, t) for t in range(8)] for d in range(200)], 1000, 0)
    assert all(follows == (b == (a[0], a[1] + 1)) for (a, b), follows in pairs.items())
    assert sum(pairs.values()) == 500
    near = [a[0] == b[0] for (a, b), follows in pairs.items() if not follows]
    assert (len(near), sum(near)) == pytest.approx((500, 250), abs=40)
    assert draw_pairs([], 10, 0) == draw_pairs([["alone"]], 10, 0) == {}


def test_dialogues_that_are_scored_take_no_part(tiny_roberta, cpu, tmp_path):
    splits = ("train", "train", "validation", "test")
    table = dialogues(lambda n: [f"{n} a", f"{n} b"], 80, lambda n: splits[n % 4])
    with patch.object(TextClassifier, "learn") as learn:
        pretrain(table, tiny_roberta, PretrainingSettings(), cpu, tmp_path)
    read = {int(turn.split()[0]) for pair in learn.call_args.args[0] for turn in pair}
    assert read == {n for n in range(80) if n % 4 < 2 and part_of(f"g{n}") != "score"}


def test_it_learns_without_labels_that_a_turn_takes_up_the_last(tiny_roberta, cpu, tmp_path):
    table = dialogues(lambda n: [f"Tea {n}?", f"Yes {n}."], 1000)
    settings = PretrainingSettings(learning_rate=0.003, batch_size=16)
    classifier = pretrain(table, tiny_roberta, settings, cpu, tmp_path).for_inference(cpu, False)
    pairs = {"history": ["Tea 512?"] * 2, "response": ["Yes 512.", "Tea 640?"], "future": [""] * 2}
    follows, does_not = classifier.predict(pa.table(pairs))[:, RELATED[0]]
    assert follows > 0.5 > does_not
