"""Every system's scores on all, seen and unseen test triples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from generation.metrics.bootstrap import bootstrap
from generation.metrics.distinct import distinct
from generation.metrics.overlap import OVERLAP_SCORES, Overlap
from generation.schema import rows_for
from generation.settings import EvaluationSettings

_SCORES = (*OVERLAP_SCORES, "brevity_penalty", "dist1", "dist2", "words")


def evaluate(
    test: pa.Table, replies: Mapping[str, pa.Table], labels: pa.Table, settings: EvaluationSettings
) -> dict[str, Any]:
    """The content of each file of results. A subset with no triple has null scores."""
    overlap = Overlap(test["response"].to_pylist())
    texts = {name: rows_for(test, table)["reply"].to_pylist() for name, table in replies.items()}
    counts = {system: overlap.counts(said) for system, said in texts.items()}

    def score(system: str, rows: np.ndarray) -> dict[str, Any]:
        if not (said := [texts[system][i] for i in np.flatnonzero(rows)]):
            return {"n": 0, **dict.fromkeys(_SCORES)}
        return {
            "n": len(said),
            **overlap.scores(counts[system][rows].sum(axis=0)),
            **{f"dist{n}": distinct(said, n) for n in (1, 2)},
            "words": sum(len(reply.split()) for reply in said) / len(said),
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
