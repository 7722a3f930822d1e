"""How well predicted relations match the labels."""

from typing import Any

import numpy as np

_RESAMPLES = 1000
_BINS = 10


def confusion(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """[true relation, predicted relation], both from 0 to 3."""
    return np.bincount(4 * truth + predicted, minlength=16).reshape(4, 4)


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Over relations 1 to 3, the paper's classes."""
    return float(_f1(confusion(truth, predicted)).mean())


def resampled_macro_f1(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Draws whole dialogues, as their triples are not independent, and always the same ones."""
    names, group = np.unique(groups, return_inverse=True)
    by_group = np.zeros((len(names), 4, 4))
    np.add.at(by_group, (group, truth, predicted), 1)
    rng = np.random.default_rng(0)
    draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    return _f1(np.tensordot(draws, by_group, 1)).mean(axis=-1)


def score_relations(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    matrix, resampled = confusion(truth, predicted), resampled_macro_f1(truth, predicted, groups)
    return {
        "n": len(truth),
        "accuracy": float(matrix.trace() / len(truth)),
        "macro_f1": macro_f1(truth, predicted),
        "macro_f1_interval": np.percentile(resampled, (2.5, 97.5)).tolist(),
        "classes": {
            str(c): {
                "n": int(matrix[c].sum()),
                "precision": float(matrix[c, c] / max(1, matrix[:, c].sum())),
                "recall": float(matrix[c, c] / max(1, matrix[c].sum())),
                "f1": float(_f1(matrix)[c - 1]),
            }
            for c in (1, 2, 3)
        },
        "confusion": matrix.tolist(),
    }


def calibration_error(chances: np.ndarray, truth: np.ndarray) -> float:
    """Expected calibration error over ten bins of equal width."""
    bins = np.minimum((chances.ravel() * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, (chances - truth).ravel())).sum() / chances.size)


def describe_curve(points: dict[str, dict[str, Any]]) -> list[str]:
    """From `score_relations` at each percentage of the training labels, the last being 100."""
    lines = [
        f"{percent:>3}% of the training labels: macro-F1 {found['macro_f1']:.2f} "
        "({:.2f} to {:.2f})".format(*found["macro_f1_interval"])
        for percent, found in points.items()
    ]
    *_, half, whole = points.values()
    gain, (low, high) = whole["macro_f1"] - half["macro_f1"], whole["macro_f1_interval"]
    if gain > (high - low) / 2:
        advice = "More labels are likely to pay."
    elif high - low < 0.05:
        advice = "More labels of the same kind are unlikely to pay."
    else:
        advice = "That is within the noise: more randomly chosen labels would settle it."
    return [*lines, f"The last doubling changed the score by {gain:+.2f}. {advice}"]


def _f1(matrix: np.ndarray) -> np.ndarray:
    hits = np.diagonal(matrix, axis1=-2, axis2=-1)
    return (2 * hits / np.maximum(1, matrix.sum(axis=-1) + matrix.sum(axis=-2)))[..., 1:]
