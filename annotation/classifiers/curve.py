"""A learning curve: whether more labels would pay."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from annotation.classifiers.labeller import fit_labeller
from annotation.classifiers.parts import position
from annotation.classifiers.settings import ClassifierSettings, TreeSettings
from annotation.classifiers.text import train_text_classifier
from annotation.classifiers.tree import train_tree
from runtime.hardware import Hardware


def curve_point(
    parts: Mapping[str, pa.Table],
    percent: int,
    settings: ClassifierSettings,
    tree: TreeSettings,
    int8: bool,
    hardware: Hardware,
    work: Path,
) -> dict[str, Any]:
    """The scores of an ensemble trained on a share of the training dialogues."""
    groups = parts["train"]["group"].to_pylist()
    ranked = sorted(set(groups), key=lambda group: position(group, "curve"))
    chosen = set(ranked[: max(1, len(ranked) * percent // 100)])
    train = parts["train"].filter([group in chosen for group in groups])
    text = train_text_classifier(train, settings, hardware, work, f"{percent}% of the labels")
    _, scores = fit_labeller(
        text.for_inference(hardware, int8), train_tree(train, tree), parts["fit"], parts["score"]
    )
    return scores
