"""Out-of-fold answers: each from a classifier that never saw the triple's dialogue."""

import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa

from annotation.classifiers.answers import answer_table
from annotation.classifiers.parts import position
from annotation.classifiers.settings import ClassifierSettings, LabellingSettings
from annotation.classifiers.text import train_text_classifier
from annotation.schema import ANSWERS
from runtime.hardware import Hardware


def fold_numbers(labelled: pa.Table, count: int) -> np.ndarray:
    """Each row's fold, which is that of its whole group of dialogues."""
    groups = labelled["group"].to_pylist()
    return np.array([int(position(group, "fold") * count) for group in groups])


def out_of_fold(
    labelled: pa.Table,
    settings: ClassifierSettings,
    labelling: LabellingSettings,
    hardware: Hardware,
    work: Path,
) -> pa.Table:
    """`labelled` is `match_labels(...).parts["all"]`. Finished folds are kept in `work`."""
    folds = fold_numbers(labelled, labelling.folds)
    answers = np.zeros((len(labelled), len(ANSWERS)))
    for fold in np.unique(folds):
        held, done = folds == fold, work / f"fold-{fold}.npy"
        if done.exists():
            answers[held] = np.load(done)
            continue
        title = f"Fold {fold + 1} of {labelling.folds}"
        text = train_text_classifier(
            labelled.filter(~held), settings, hardware, work / str(fold), title
        )
        answers[held] = text.for_inference(hardware, labelling.int8).predict(labelled.filter(held))
        partial = done.with_name(f"{uuid.uuid4().hex}.npy")
        np.save(partial, answers[held])
        partial.replace(done)
    return answer_table(labelled, answers)
