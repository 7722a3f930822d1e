"""Joins labels to their text, and splits them into train, fit and score by dialogue."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annotation.classifiers.answers import RELATED, answer_matrix
from annotation.schema import LABELLED, TURNS
from runtime.errors import InputError

_BOUNDS = {"train": 0.70, "fit": 0.85, "score": 1.0}
_FEWEST = {"train": 20, "fit": 3, "score": 3}
_FEWEST_TO_FIT_ALONE = 25  # unrelated pairs


@dataclass(frozen=True)
class Matched:
    parts: dict[str, pa.Table]  # LABELLED: train, fit, score, and all
    unmatched: list[str]

    def counts(self) -> dict[str, int]:
        sizes = {part: len(table) for part, table in self.parts.items()}
        return sizes | {"unmatched": len(self.unmatched)}

    def describe(self) -> str:
        n = self.counts()
        text = (
            f"{n['all']:,} of {n['all'] + n['unmatched']:,} labelled triples matched: "
            f"{n['train']:,} to train on, {n['fit']:,} to fit on, {n['score']:,} to score."
        )
        if self.unmatched:
            text += " The rest are in neither corpus; labelled/unmatched.json lists them."
        return text


def position(group: str, purpose: str) -> float:
    """Where in [0, 1) a group of dialogues falls. No other label can move it."""
    return int(hashlib.sha256(f"{purpose} {group}".encode()).hexdigest()[:12], 16) / 16**12


def part_of(group: str) -> str:
    at = position(group, "part")
    return next(part for part, bound in _BOUNDS.items() if at < bound)


def match_labels(labels: pa.Table, triples: pa.Table, extra: pa.Table | None = None) -> Matched:
    found: dict[str, dict] = {}
    for table in [triples] if extra is None else [triples, extra]:
        rows = table.filter(pc.is_in(table["triple_id"], labels["triple_id"])).to_pylist()
        for row in rows:
            row["main"] = table is triples
            row["held_out"] = row["main"] and row["split"] != "train"
            found[row["triple_id"]] = min(
                found.get(row["triple_id"], row), row, key=lambda r: (r["held_out"], r["group"])
            )
    matched, unmatched = [], []
    for label in labels.to_pylist():
        own = {**label, "corpus": "other", "group": label["triple_id"], "held_out": False}
        place = found.get(label["triple_id"], own)
        if place["history"] is None:
            unmatched.append(label["triple_id"])
        else:
            row = label | {name: place[name] for name in (*TURNS, "corpus", "group", "held_out")}
            matched.append(row | {"part": _part(row), "main": place.get("main", False)})
    if not matched:
        raise InputError(
            f"None of the {len(labels):,} labelled triples is in the corpus or the extra corpus. "
            "Give the --corpus that was labelled, or the --labels of this one."
        )
    table = pa.Table.from_pylist(matched, schema=LABELLED)
    parts = {part: table.filter(pc.field("part") == part) for part in _BOUNDS}
    result = Matched(parts | {"all": table}, unmatched)
    _check_enough(result)
    return result


def for_fitting(fit: pa.Table) -> pa.Table:
    """The main corpus's labels if there are enough, since its shares are the ones to match."""
    fit = fit.filter(pc.field("relation").is_valid())
    main = fit.filter(pc.field("main"))
    return main if (answer_matrix(main)[:, RELATED] == 0).sum() >= _FEWEST_TO_FIT_ALONE else fit


def _part(row: dict) -> str:
    part = "score" if row["held_out"] else part_of(row["group"])
    # A triple that was chosen on purpose would bias the calibration and the scores.
    return part if part == "train" or row["sampled_by"] == "random" else "unused"


def _check_enough(matched: Matched) -> None:
    for part, fewest in _FEWEST.items():
        table = matched.parts[part]
        if len(table) - table["relation"].null_count < fewest:
            raise InputError(
                f"There are too few labels. {matched.describe()} Each part needs at least "
                f"{', '.join(map(str, _FEWEST.values()))}. Label more triples, from many dialogues."
            )
    related = answer_matrix(matched.parts["train"])[:, RELATED]
    for value, name in ((0, "unrelated"), (1, "related")):
        if not np.any(related == value):
            raise InputError(
                f"None of the {len(related):,} training triples has a pair labelled {name}, "
                "so a classifier has nothing to tell apart. Label more triples."
            )
