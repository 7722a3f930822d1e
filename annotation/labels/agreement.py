"""How far labellers agree. Ground truth is left out: it is given knowing the other answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import median
from typing import Any

import pyarrow as pa

from annotation.labels.resolving import Row, by_triple, relation_of
from annotation.schema import ANSWERS

MODEL_PREFIX = "model-"
ATTRIBUTES = tuple(answer for answer in ANSWERS if not answer.endswith("_related"))

Pair = tuple[Row, Row]  # two labellers' votes on one triple, in the order of their names


def agreement(annotations: pa.Table) -> dict[str, Any]:
    """Rates in percent, kappa and alpha, ready for JSON. A figure that is undefined is None."""
    triples = _independent_votes(annotations)
    pairs = _pairs(triples)
    return {
        "double_labelled": len(triples),
        **_paper_rates(pairs),
        "questions": {
            question: {
                "agreement": _rate(pairs, [question]),
                "kappa": _kappa(pairs, question),
                "alpha": _alpha(triples, question),
            }
            for question in ("relation", *ANSWERS)
        },
        "labellers": _labellers(annotations, pairs),
    }


def label_summary(annotations: pa.Table) -> dict[str, Any]:
    """The figures that depend on neither row order, timing nor how labellers' names sort."""
    triples = _independent_votes(annotations)
    labellers = annotations["labeller"].to_pylist()
    return {
        "annotations": len(labellers),
        "triples": len(annotations["triple_id"].unique()),
        "labellers": len(set(labellers)),
        "model_labelled": sum(name.startswith(MODEL_PREFIX) for name in labellers),
        "double_labelled": len(triples),
        **_paper_rates(_pairs(triples)),
        "relation_alpha": _alpha(triples, "relation"),
    }


def format_agreement(figures: dict[str, Any]) -> str:
    """The result of `agreement` for a terminal."""
    lines = ["No triple has two labellers, so agreement is unknown."]
    if figures["double_labelled"]:
        lines = [
            f"Triples with two or more labellers: {figures['double_labelled']:,}. Agreement: "
            f"{figures['relation_agreement']:.1f}% on the relation, "
            f"{figures['attribute_agreement']:.1f}% on the attributes.",
            "",
            *_table("question", figures["questions"], _QUESTION_COLUMNS),
        ]
    if figures["labellers"]:
        lines += ["", *_table("labeller", figures["labellers"], _LABELLER_COLUMNS)]
    if any(name.startswith(MODEL_PREFIX) for name in figures["labellers"]):
        lines += ["", f"Labellers called {MODEL_PREFIX}* are passes of a model, not people."]
    return "\n".join(lines)


# key -> (heading, number format)
_QUESTION_COLUMNS = {
    "agreement": ("agreement %", ".1f"),
    "kappa": ("kappa", ".2f"),
    "alpha": ("alpha", ".2f"),
}
_LABELLER_COLUMNS = {
    "count": ("labels", ","),
    "median_seconds": ("median s", ".1f"),
    "compared": ("compared", ","),
    "relation_agreement": ("relation %", ".1f"),
    "attribute_agreement": ("attributes %", ".1f"),
}


def _table(title: str, rows: dict[str, Row], columns: dict[str, tuple[str, str]]) -> list[str]:
    cells = [(title, [heading for heading, _ in columns.values()])]
    for name, row in rows.items():
        shown = ["-" if row[k] is None else format(row[k], f) for k, (_, f) in columns.items()]
        cells.append((name, shown))
    width = max(len(name) for name, _ in cells)
    return [name.ljust(width) + "".join(cell.rjust(14) for cell in rest) for name, rest in cells]


def _independent_votes(annotations: pa.Table) -> list[list[Row]]:
    """For each triple that has two or more labellers, one vote of each."""
    triples = []
    for _, rows in sorted(by_triple(annotations).items()):
        votes = [row for row in rows if not row["ground_truth"]]
        votes.sort(key=lambda row: [row[column] for column in ("labeller", *ANSWERS)])
        # One person who met a triple in two projects is not two labellers.
        one_each = {row["labeller"]: row | {"relation": relation_of(row)} for row in votes}
        if len(one_each) > 1:
            triples.append(list(one_each.values()))
    return triples


def _pairs(triples: Sequence[list[Row]]) -> list[Pair]:
    return [pair for votes in triples for pair in combinations(votes, 2)]


def _paper_rates(pairs: Sequence[Pair]) -> dict[str, float | None]:
    return {
        "relation_agreement": _rate(pairs, ["relation"]),
        "attribute_agreement": _rate(pairs, ATTRIBUTES),
    }


def _rate(pairs: Sequence[Pair], questions: Sequence[str]) -> float | None:
    same = [one[question] == other[question] for one, other in pairs for question in questions]
    return 100 * sum(same) / len(same) if same else None


def _kappa(pairs: Sequence[Pair], question: str) -> float | None:
    """Cohen's kappa over all pairs, with the labeller whose name sorts first as the first rater."""
    first, second = (Counter(pair[rater][question] for pair in pairs) for rater in (0, 1))
    differing = sum(one[question] != other[question] for one, other in pairs)
    by_chance = len(pairs) ** 2 - sum(first[value] * second[value] for value in first)
    return 1 - differing * len(pairs) / by_chance if by_chance else None


def _alpha(triples: Sequence[list[Row]], question: str) -> float | None:
    """Krippendorff's alpha for nominal values."""

    def differing(votes: list[Row]) -> float:
        counts = Counter(vote[question] for vote in votes).values()
        return (len(votes) ** 2 - sum(count**2 for count in counts)) / (len(votes) - 1)

    by_chance = differing([vote for votes in triples for vote in votes]) if triples else 0
    return 1 - sum(map(differing, triples)) / by_chance if by_chance else None


def _labellers(annotations: pa.Table, pairs: Sequence[Pair]) -> dict[str, Row]:
    times, compared = defaultdict(list), defaultdict(list)
    for row in annotations.select(["labeller", "seconds"]).to_pylist():
        times[row["labeller"]].append(row["seconds"])
    for pair in pairs:
        for vote in pair:
            compared[vote["labeller"]].append(pair)
    figures = {}
    for name, seconds in sorted(times.items()):
        known = [each for each in seconds if each is not None]
        figures[name] = {
            "count": len(seconds),
            "median_seconds": median(known) if known else None,
            "compared": len(compared[name]),
            **_paper_rates(compared[name]),
        }
    return figures
