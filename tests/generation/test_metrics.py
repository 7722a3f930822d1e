"""Scores against values worked out on paper."""

import math

import numpy as np
import pyarrow as pa
import pytest
import sacrebleu

from generation.baselines import constant, lookup
from generation.metrics.bootstrap import bootstrap
from generation.metrics.distinct import distinct
from generation.metrics.evaluation import evaluate
from generation.metrics.overlap import Overlap
from generation.schema import REPLIES, beside
from generation.settings import EvaluationSettings


def scores(replies, references):
    overlap = Overlap(references)
    return overlap.scores(overlap.counts(replies).sum(axis=0))


@pytest.mark.parametrize(
    ("replies", "references", "precisions", "penalty"),
    [
        (["a b c d e"], ["A B C D E"], [1, 1, 1, 1], 1),
        (["a b c d x"], ["a b c d e"], [4 / 5, 3 / 4, 2 / 3, 1 / 2], 1),
        (["a a a a"], ["a b c d"], [1 / 4, 0, 0, 0], 1),
        (["a b c d", "x y"], ["a b c d e", "x z z"], [5 / 6, 3 / 4, 1, 1], math.exp(1 - 8 / 6)),
        (["fine, thanks a b"], ["fine , thanks a"], [2 / 4, 1 / 3, 0, 0], 1),
    ],
)
def test_bleu_is_cumulative_unsmoothed_and_over_the_corpus(
    replies, references, precisions, penalty
):
    got = scores(replies, references)
    for n in (1, 2, 3, 4):
        expected = 100 * penalty * math.prod(precisions[:n]) ** (1 / n)
        assert got[f"bleu{n}"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("replies", "n", "expected"),
    [(["a b a", "A b"], 1, 40), (["a b a", "A b"], 2, 200 / 3), (["a", "b"], 2, 0)],
)
def test_dist_counts_over_the_corpus_and_not_across_replies(replies, n, expected):
    assert distinct(replies, n) == pytest.approx(expected)


def test_the_standard_scores_are_sacrebleus():
    replies, references = ["Yes, by ten minutes.", "No."], ["Yes, by five minutes.", "No way."]
    got = scores(replies, references)
    assert got["sacrebleu"] == pytest.approx(sacrebleu.corpus_bleu(replies, [references]).score)
    assert got["chrf"] == pytest.approx(sacrebleu.corpus_chrf(replies, [references]).score)


def test_significance_counts_dialogues_and_not_triples():
    overlap = Overlap(["a b"] * 40)
    counts = {
        "bart": overlap.counts(["x y"] * 40),
        "better": overlap.counts(["a b"] * 20 + ["x y"] * 20),
    }

    def result(dialogues):
        return bootstrap(overlap, counts, dialogues, EvaluationSettings())

    assert result(np.arange(40))["better"]["bleu1"]["p"] < 0.01
    assert result(np.arange(40) // 20)["better"]["bleu1"]["p"] > 0.3
    assert result(np.arange(40))["bart"]["bleu1"]["p"] == 1


def test_a_system_is_also_tested_against_its_control():
    overlap = Overlap(["a b"] * 40)
    poor, good = overlap.counts(["x y"] * 40), overlap.counts(["a b"] * 40)
    counts = {"bart": poor, "adaptive": good, "reranked": good, "bart_plus": good}
    found = bootstrap(overlap, counts, np.arange(40), EvaluationSettings())
    assert found["reranked"]["bleu1"]["p"] < 0.01
    assert found["reranked"]["bleu1"]["over_control"] == {"lead_interval": [0, 0], "p": 1}
    assert "over_control" not in found["adaptive"]["bleu1"]


def test_rows_join_on_dialogue_and_turn_and_an_empty_subset_has_no_scores(examples):
    perfect = beside(examples, REPLIES, examples["response"]).take([5, 4, 3, 2, 1, 0])
    labels = examples.append_column("relation", [[3, 3, 1, 1, 2, 0]])
    results = evaluate(examples, {"bart": perfect}, labels, EvaluationSettings())
    metrics = results["metrics"]["bart"]
    assert metrics["unseen"]["bleu4"] == pytest.approx(100)
    assert (metrics["seen"]["n"], metrics["seen"]["bleu4"]) == (0, None)
    assert [r["n"] for r in results["by_relation"]["bart"]["all"].values()] == [2, 1, 2]


def test_multi_reference_bleu_is_sacrebleus_over_the_triples_that_have_references(examples):
    said = ["It is late, by ten minutes.", "", "Oh dear.", "", "My sister plays it.", ""]
    references = {"t0": ["Yes, by ten minutes.", "It is late."], "t4": ["My sister plays drums."]}
    labels = examples.append_column("relation", [[1, 3, 3, 3, 3, 3]])
    replies = {"bart": beside(examples, REPLIES, said)}
    results = evaluate(examples, replies, labels, EvaluationSettings(), references)
    streams = [["Yes, by ten minutes.", "My sister plays drums."], ["It is late.", None]]
    expected = sacrebleu.BLEU(lowercase=True).corpus_score(said[::4], streams).score
    assert results["metrics"]["bart"]["all"]["multi_reference_bleu"] == pytest.approx(expected)
    assert results["by_relation"]["bart"]["all"]["3"]["multi_reference_n"] == 1


def test_the_two_baselines_answer_from_the_training_split_only(examples):
    dialogues = pa.table(
        {
            "split": ["train", "train", "train", "test"],
            "turns": [
                ["Is the bus late ?", "It is , I think ."],
                ["What time is it now ?", "It is six ."],
                ["Hello .", "Hi"],
                ["What time is it ?", "Leaked ."],
            ],
        }
    )
    said = lookup(dialogues, examples)["reply"].to_pylist()
    assert (said[0], said[3]) == ("It is , I think .", "It is six .")
    assert set(constant(dialogues, examples)["reply"].to_pylist()) == {"It is six ."}
