"""Every system's scores on all, seen and unseen test triples."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from generation.metrics.bootstrap import bootstrap
from generation.metrics.distinct import distinct
from generation.metrics.overlap import OVERLAP_SCORES, MultiReference, Overlap
from generation.schema import rows_for
from generation.settings import EvaluationSettings

_SCORES = (*OVERLAP_SCORES, "brevity_penalty", "dist1", "dist2", "words", "perplexity")


def evaluate(
    test: pa.Table,
    replies: Mapping[str, pa.Table],
    labels: pa.Table,
    settings: EvaluationSettings,
    references: Mapping[str, list[str]] | None = None,
) -> dict[str, Any]:
    """The content of each file of results. A subset with no triple has null scores."""
    overlap = Overlap(test["response"].to_pylist())
    tables = {name: rows_for(test, table) for name, table in replies.items()}
    texts = {name: table["reply"].to_pylist() for name, table in tables.items()}
    given = [(references or {}).get(triple) for triple in test["triple_id"].to_pylist()]
    several = MultiReference(given) if any(given) else None
    matches = {system: several.counts(said) for system, said in texts.items()} if several else {}
    counts = {system: overlap.counts(said) for system, said in texts.items()}

    def score(system: str, rows: np.ndarray) -> dict[str, Any]:
        if not (said := [texts[system][i] for i in np.flatnonzero(rows)]):
            return {"n": 0, **dict.fromkeys(_SCORES)}
        return {
            "n": len(said),
            **overlap.scores(counts[system][rows].sum(axis=0)),
            **{f"dist{n}": distinct(said, n) for n in (1, 2)},
            "words": sum(len(reply.split()) for reply in said) / len(said),
            "perplexity": _perplexity(tables[system].filter(rows)),
            **(several.scores(matches[system], rows) if several else {}),
        }

    seen, dialogues = (np.array(test[name].to_pylist()) for name in ("seen", "dialogue_id"))
    relation = rows_for(test, labels)["relation"].to_numpy()
    subsets = {"all": np.ones_like(seen), "seen": seen, "unseen": ~seen}
    return {
        "metrics": {s: {name: score(s, rows) for name, rows in subsets.items()} for s in texts},
        "by_relation": {
            s: {
                name: {str(r): score(s, rows & (relation == r)) for r in (1, 2, 3)}
                for name, rows in subsets.items()
            }
            for s in texts
        },
        "significance": {
            name: bootstrap(
                overlap, {s: c[rows] for s, c in counts.items()}, dialogues[rows], settings
            )
            for name, rows in subsets.items()
            if rows.any()
        },
        "signatures": overlap.signatures(),
    }


def _perplexity(replies: pa.Table) -> float | None:
    """Of the true responses, per BART token. A system that is no language model has none."""
    if "nll" not in replies.column_names:
        return None
    return math.exp(sum(replies["nll"].to_pylist()) / sum(replies["tokens"].to_pylist()))
