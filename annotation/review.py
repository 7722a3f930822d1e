"""Which labels deserve a second look, worst first, and why."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from annotation.schema import ANSWERS, PAIRS, QUESTIONS, TURNS

_PAIR_NAMES = {"hr": "History-Response", "rf": "Response-Future"}
_QUESTION_NAMES = {
    "related": "relevant",
    "keywords": "keywords",
    "topic_shift": "topic shift",
    "specific": "specific information",
}


@dataclass(frozen=True)
class Doubt:
    triple_id: str
    reason: str
    text: dict[str, str] | None  # where the label carries it


@dataclass(frozen=True, order=True)
class _Issue:
    """One doubtful answer. Sorts worst first."""

    minor: bool  # about an attribute, which does not decide the relation
    quality: float  # the chance that the answer is right; for ties, minus their number
    reason: str


def review_order(
    labels: pa.Table,
    out_of_fold: pa.Table | None = None,
    annotations: pa.Table | None = None,
    *,
    text_only: bool = False,
) -> list[Doubt]:
    """The doubtful rows of LABELS. No answer with ground truth in `annotations` is a suspect.

    First come tied `related` answers, then those that look wrong, then the same for attributes.
    Without `out_of_fold` (`triple_id` and each answer's probability of yes) there are only ties.
    `text_only` judges `related` by that probability alone, without the labeller's attributes.
    """
    rows = labels.to_pylist()
    issues: dict[str, list[_Issue]] = {row["triple_id"]: _ties(row) for row in rows}
    votes = annotations.to_pylist() if annotations is not None else []
    truths = [vote for vote in votes if vote["ground_truth"]]
    if out_of_fold is not None:
        predicted = {row["triple_id"]: row for row in out_of_fold.to_pylist()}
        for answer in ANSWERS:
            given = [r for r in rows if r[answer] is not None and r["triple_id"] in predicted]
            yes = np.array([predicted[row["triple_id"]][answer] for row in given])
            if given and not _is_minor(answer) and not text_only:
                yes = (yes + _related_by_attributes(answer, given)) / 2
            settled = {truth["triple_id"] for truth in truths if truth[answer] is not None}
            for triple, issue in _suspects(answer, given, yes):
                if triple not in settled:
                    issues[triple].append(issue)
    doubtful = [row for row in rows if issues[row["triple_id"]]]

    def badness(row: dict[str, Any]) -> tuple[object, ...]:
        found = issues[row["triple_id"]]
        return min(found).minor, min(found).quality, -len(found), row["triple_id"]

    return [
        Doubt(
            row["triple_id"],
            " ".join([*(issue.reason for issue in sorted(issues[row["triple_id"]])), _so_far(row)]),
            None if row["history"] is None else {turn: row[turn] for turn in TURNS},
        )
        for row in sorted(doubtful, key=badness)
    ]


def _ties(row: dict[str, Any]) -> list[_Issue]:
    tied = [answer for answer in ANSWERS if row[f"{answer}_share"] == 0.5]
    reason = f"Annotators are split on {', '.join(map(_name, tied))}."
    return [_Issue(all(map(_is_minor, tied)), -len(tied), reason)] if tied else []


def _suspects(answer: str, rows: list[dict[str, Any]], yes: np.ndarray) -> list[tuple[str, _Issue]]:
    """The rows whose `answer` is more likely wrong than right, scored by cleanlab.

    An attribute must also pass confident learning's stricter test; for `related` that test
    would leave out errors that are worth a reviewer's time.
    """
    from cleanlab.filter import find_label_issues  # imports scikit-learn and pandas
    from cleanlab.rank import get_label_quality_scores

    given = np.array([row[answer] for row in rows], dtype=int)
    if np.bincount(given, minlength=2).min() < 2:  # it learns from examples of both answers
        return []
    probabilities = np.stack([1 - yes, yes], axis=1)
    quality = get_label_quality_scores(given, probabilities, method="self_confidence")
    flagged = quality < 0.5
    if _is_minor(answer):
        flagged &= find_label_issues(given, probabilities, n_jobs=1)
    return [
        (
            rows[index]["triple_id"],
            _Issue(
                _is_minor(answer),
                float(quality[index]),
                f"{_name(answer)} is answered {'yes' if given[index] else 'no'}, "
                f"which the models give a chance of {quality[index]:.0%}.",
            ),
        )
        for index in np.flatnonzero(flagged)
    ]


def _related_by_attributes(answer: str, rows: list[dict[str, Any]]) -> np.ndarray:
    """How often the other pairs with the same three attribute answers are related.

    A slip of the finger leaves `related` at odds with the labeller's own attributes, which a
    classifier that reads only the text cannot see.
    """
    pair = answer.split("_")[0]
    given = np.array([row[answer] for row in rows])
    patterns = [str([row[f"{pair}_{question}"] for question in QUESTIONS[1:]]) for row in rows]
    _, pattern = np.unique(patterns, return_inverse=True)
    related = np.bincount(pattern, given)[pattern] - given
    others = np.bincount(pattern)[pattern] - 1
    return (related + given.mean()) / (others + 1)


def _so_far(row: dict[str, Any]) -> str:
    def described(pair: str) -> str:
        related = {1: "relevant", 0: "irrelevant", None: "undecided"}[row[f"{pair}_related"]]
        ticked = [_QUESTION_NAMES[each] for each in QUESTIONS[1:] if row[f"{pair}_{each}"]]
        return f"{_PAIR_NAMES[pair]} {', '.join([related, *ticked])}"

    return f"So far: {'; '.join(map(described, PAIRS))}."


def _is_minor(answer: str) -> bool:
    return not answer.endswith("_related")


def _name(answer: str) -> str:
    pair, question = answer.split("_", 1)
    return f"{_PAIR_NAMES[pair]} “{_QUESTION_NAMES[question]}”"
