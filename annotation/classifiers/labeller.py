"""The trained ensemble as one object: fit it, score it, save it, and label new dialogues."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.auto_labels import auto_label
from annotation.classifiers.ensemble import Ensemble, calibrate, fit_ensemble
from annotation.classifiers.parts import for_fitting
from annotation.classifiers.scores import calibration_error, score_relations
from annotation.classifiers.text import TextClassifier
from annotation.classifiers.tree import Tree
from annotation.corpora.reading import read_dialogues
from annotation.corpora.triples import extract_triples
from annotation.schema import TURNS
from annotation.sheets import write_csv
from runtime.errors import InputError
from runtime.hardware import Hardware, choose_hardware
from runtime.stored import link_folder, read_versioned, write_versioned


@dataclass(frozen=True)
class Labeller:
    text: TextClassifier
    ensemble: Ensemble

    @classmethod
    def load(cls, folder: str | Path, hardware: Hardware | None = None) -> Labeller:
        """`folder` is `ensemble` under the artifacts, or a copy of it."""
        int8 = read_versioned(Path(folder) / "labeller.json")["int8"]
        text = TextClassifier.load(Path(folder) / "classifier")
        return cls(
            text.for_inference(hardware or choose_hardware(), int8), Ensemble.load(Path(folder))
        )

    def save(self, folder: Path, classifier: Path) -> None:
        link_folder(classifier, folder / "classifier")
        write_versioned(folder / "labeller.json", {"int8": self.text.int8})
        self.ensemble.save(folder)

    def label(self, dialogues: str | Path) -> pa.Table:
        """Every triple of a file or folder of dialogues: the auto-label columns, then its text."""
        triples = extract_triples(read_dialogues(Path(dialogues)))
        labels = auto_label(triples, self.text.predict(triples, "Labelling"), self.ensemble)
        for turn in TURNS:
            labels = labels.append_column(turn, triples[turn])
        return labels


def check_output(path: Path) -> None:
    if path.suffix not in (".parquet", ".csv"):
        raise InputError(f"{path}: the output's name must end in .parquet or .csv.")
    if path.exists() or not path.parent.is_dir():
        cause = "exists already" if path.exists() else "is in no existing folder"
        raise InputError(f"{path} {cause}. Give another --output.")


def write_labels(labels: pa.Table, path: Path) -> None:
    (write_csv if path.suffix == ".csv" else pq.write_table)(labels, path)


def fit_labeller(
    text: TextClassifier,
    tree: Tree,
    fit: pa.Table,
    score: pa.Table,
    paper_head: TextClassifier | None = None,
) -> tuple[Labeller, dict[str, Any]]:
    """Fit on `fit`, and compare all classifiers on `score`. Tied relations take no part."""
    fit, score = for_fitting(fit), score.filter(pc.field("relation").is_valid())
    fitting = text.predict(fit, "Fitting the ensemble"), answer_matrix(fit)[:, RELATED]
    ensemble = fit_ensemble(tree, *fitting)

    answers, related = text.predict(score, "Scoring the ensemble"), answer_matrix(score)[:, RELATED]
    decisions = {"always_3": np.ones_like(related)}
    if paper_head:
        rival = calibrate(Ensemble(tree, 0.0), paper_head.predict(fit), fitting[1])
        decisions["paper_head"] = rival.decide(paper_head.predict(score))
    for name, weight in (("tree", 1.0), ("text", 0.0)):
        decisions[name] = calibrate(Ensemble(tree, weight), *fitting).decide(answers)
    decisions["ensemble"] = ensemble.decide(answers)
    told = [np.nan_to_num(answer_matrix(table), nan=0.5) for table in (fit, score)]
    ceiling = calibrate(Ensemble(tree, 1.0), told[0], fitting[1])
    decisions["tree_true_attributes"] = ceiling.decide(told[1])

    corpus, groups = (np.array(score[name].to_pylist()) for name in ("corpus", "group"))
    subsets = {name: corpus == name for name in sorted(set(corpus.tolist()))}
    scores = {
        name: {
            "calibration_error": calibration_error(ensemble.chances(answers[rows]), related[rows]),
            "classifiers": {
                who: score_relations(relations(related[rows]), relations(said[rows]), groups[rows])
                for who, said in decisions.items()
            },
        }
        for name, rows in (subsets | {"all": np.full(len(score), True)}).items()
    }
    summary = {"tree_weight": ensemble.tree_weight, "rules": tree.rules, "corpora": scores}
    return Labeller(text, ensemble), summary
