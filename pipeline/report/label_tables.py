"""The tables about labels: how good the classifiers are, what they found, and what it changed."""

from collections import Counter
from statistics import fmean, pstdev
from typing import Any

import pyarrow as pa

from generation.schema import rows_for
from pipeline.report.tables import Cell, Fine, Table, span

_RELATIONS = {1: "1: history only", 2: "2: future only", 3: "3: both", 0: "0: neither"}


def classifier_tables(scores: dict[str, Any]) -> list[Table]:
    rows: list[list[Cell]] = [
        [
            *(who, corpus, found["n"], found["accuracy"], found["macro_f1"]),
            span(found["macro_f1_interval"]),
            *(each["f1"] for each in found["classes"].values()),
        ]
        for corpus, results in scores["corpora"].items()
        for who, found in results["classifiers"].items()
    ]
    columns = ["Classifier", "Corpus", "Triples", "Accuracy", "Macro-F1", "95% interval"]
    overall = scores["corpora"]["all"]
    note = (
        "On labelled triples from dialogues that took no part in training or fitting. "
        "tree_true_attributes is a ceiling: it is told the labellers' attributes. The ensemble "
        f"gives the tree a weight of {scores['tree_weight']:g}, and its expected calibration error "
        f"is {overall['calibration_error']:.3f}."
    )
    matrix = overall["classifiers"]["ensemble"]["confusion"]
    return [
        Table(
            "classifiers", "Classifiers", [*columns, "F1 of 1", "F1 of 2", "F1 of 3"], rows, note
        ),
        Table(
            "confusion",
            "The ensemble's confusion",
            ["Labelled", *(f"Predicted {r}" for r in _RELATIONS)],
            [[name, *(matrix[r][p] for p in _RELATIONS)] for r, name in _RELATIONS.items()],
        ),
    ]


def shares_table(labels: pa.Table) -> Table:
    pairs = Counter(zip(labels["source"].to_pylist(), labels["relation"].to_pylist(), strict=True))
    totals = Counter(labels["source"].to_pylist())
    rows: list[list[Cell]] = [
        [source, total, *(100 * pairs[source, r] / total for r in _RELATIONS)]
        for source, total in sorted(totals.items())
    ]
    columns = ["Source", "Triples", *_RELATIONS.values()]
    return Table("relation-shares", "Relations in the main corpus, in percent", columns, rows)


def weights_table(replies: pa.Table, labels: pa.Table) -> Table:
    relations = rows_for(replies, labels)["relation"].to_numpy()
    rows: list[list[Cell]] = []
    for relation, name in _RELATIONS.items():
        if len(own := replies.filter(relations == relation)):
            weights = (own[w].to_pylist() for w in ("w1", "w2"))
            rows.append([name, len(own), *(Fine(f(w)) for w in weights for f in (fmean, pstdev))])
    columns = ["Relation", "Triples", "Mean w1", "SD of w1", "Mean w2", "SD of w2"]
    return Table("weights", "The model's weights by the test triple's relation", columns, rows)


def closeness_table(closeness: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = [
        [turn, split, found["exact"], found["token_f1"]]
        for split, turns in closeness.items()
        for turn, found in turns.items()
    ]
    columns = ["Simulated", "Split", "Exact, %", "Token F1"]
    note = "Much closer on train than on unseen validation means that a generator has memorised."
    return Table("simulations", "How close simulations are to the truth", columns, rows, note)
