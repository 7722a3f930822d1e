"""Intervals and paired significance, by resampling whole dialogues."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from generation.metrics.overlap import OVERLAP_SCORES, Overlap
from generation.settings import EvaluationSettings

BASELINE = "bart"


def bootstrap(
    overlap: Overlap,
    counts: Mapping[str, np.ndarray],
    dialogues: np.ndarray,
    settings: EvaluationSettings,
) -> dict[str, Any]:
    """{system: {score: its 95% interval, and that of its lead over `bart` with a p-value}}."""
    names, owner = np.unique(dialogues, return_inverse=True)
    rng = np.random.default_rng(settings.seed)
    draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), settings.resamples)
    resampled = {}
    for system, rows in counts.items():
        by_dialogue = np.zeros((len(names), rows.shape[1]))
        np.add.at(by_dialogue, owner, rows)
        scores = [overlap.scores(total) for total in draws @ by_dialogue]
        resampled[system] = {name: np.array([s[name] for s in scores]) for name in OVERLAP_SCORES}
    return {
        system: {name: _summarise(own[name], resampled[BASELINE][name]) for name in own}
        for system, own in resampled.items()
    }


def _summarise(own: np.ndarray, baseline: np.ndarray) -> dict[str, Any]:
    lead = own - baseline
    rarer = min((lead <= 0).sum(), (lead >= 0).sum())
    return {
        "interval": np.percentile(own, (2.5, 97.5)).tolist(),
        "lead_interval": np.percentile(lead, (2.5, 97.5)).tolist(),
        "p": min(1.0, float(2 * (rarer + 1) / (len(lead) + 1))),  # two-sided
    }
