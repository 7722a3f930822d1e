"""One label a triple: each question goes to ground truth, or else to the majority."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from annotation.labels.votes import RANDOM
from annotation.schema import ANSWERS, LABELS, RELATIONS, TURNS

Row = dict[str, Any]


def resolve_labels(annotations: pa.Table) -> pa.Table:
    """ANNOTATIONS to LABELS, sorted by id. Row order and labellers' names make no difference."""
    triples = sorted(by_triple(annotations).items())
    return pa.Table.from_pylist([_resolve(*triple) for triple in triples], schema=LABELS)


def by_triple(annotations: pa.Table) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in annotations.to_pylist():
        rows[row["triple_id"]].append(row)
    return rows


def relation_of(answers: Mapping[str, Any]) -> int | None:
    """None when either `related` answer is missing."""
    return RELATIONS.get((answers["hr_related"], answers["rf_related"]))


def _resolve(triple_id: str, rows: list[Row]) -> Row:
    label: Row = {"triple_id": triple_id, "disputed": False}
    for answer in ANSWERS:
        given = [row for row in rows if row[answer] is not None]
        deciding = [row[answer] for row in [r for r in given if r["ground_truth"]] or given]
        share = sum(deciding) / len(deciding) if deciding else None
        label[f"{answer}_share"] = share
        label[answer] = None if share is None or share == 0.5 else int(share > 0.5)
        label["disputed"] |= share == 0.5
    label["relation"] = relation_of(label)
    # A later fix does not change how the triple was first chosen.
    sampling = {row["sampled_by"] for row in [r for r in rows if not r["ground_truth"]] or rows}
    label["sampled_by"] = RANDOM if RANDOM in sampling else min(sampling)
    texts = [tuple(row[turn] for turn in TURNS) for row in rows if row["history"] is not None]
    return label | dict(zip(TURNS, min(texts, default=()), strict=False))
