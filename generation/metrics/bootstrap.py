"""Intervals and paired significance, by resampling whole dialogues."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from generation.metrics.overlap import OVERLAP_SCORES, Overlap
from generation.settings import EvaluationSettings

BASELINE = "bart"
CONTROLS = {"adaptive": "shuffled", "reranked": "bart_plus"}  # the same, without true labels


def bootstrap(
    overlap: Overlap,
    counts: Mapping[str, np.ndarray],
    dialogues: np.ndarray,
    settings: EvaluationSettings,
) -> dict[str, Any]:
    """{system: {score: its 95% interval, and its leads over `bart` and over its control}}."""
    names, owner = np.unique(dialogues, return_inverse=True)
    rng = np.random.default_rng(settings.seed)
    draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), settings.resamples)
    resampled = {}
    for system, rows in counts.items():
        by_dialogue = np.zeros((len(names), rows.shape[1]))
        np.add.at(by_dialogue, owner, rows)
        scores = [overlap.scores(total) for total in draws @ by_dialogue]
        resampled[system] = {name: np.array([s[name] for s in scores]) for name in OVERLAP_SCORES}

    def summarise(system: str, name: str) -> dict[str, Any]:
        own, control = resampled[system][name], resampled.get(CONTROLS.get(system, ""))
        return {
            "interval": np.percentile(own, (2.5, 97.5)).tolist(),
            **_test(own - resampled[BASELINE][name]),
            **({"over_control": _test(own - control[name])} if control else {}),
        }

    return {system: {name: summarise(system, name) for name in OVERLAP_SCORES} for system in counts}


def _test(lead: np.ndarray) -> dict[str, Any]:
    rarer = min((lead <= 0).sum(), (lead >= 0).sum())
    return {
        "lead_interval": np.percentile(lead, (2.5, 97.5)).tolist(),
        "p": min(1.0, float(2 * (rarer + 1) / (len(lead) + 1))),  # two-sided
    }
