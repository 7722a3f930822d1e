"""The labeller, cross-validated by dialogue.

luigi --module pipeline CrossValidate --profile cpu
python -m benchmarks.labeller --artifacts artifacts/cpu

Only the scoring part is scored, since pretraining and the choice of triples never saw it.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import Ensemble, calibrate, fit_ensemble
from annotation.classifiers.parts import for_fitting
from annotation.classifiers.scores import calibration_error, score_relations
from annotation.classifiers.settings import TreeSettings
from annotation.classifiers.tree import train_tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    artifacts = parser.parse_args().artifacts
    train, fit, score = (
        pq.read_table(artifacts / f"labelled/{part}.parquet") for part in ("train", "fit", "score")
    )
    fit, score = for_fitting(fit), score.filter(pc.field("relation").is_valid() & pc.field("main"))
    predicted = pq.read_table(artifacts / "cross_validation/out_of_fold.parquet")
    fitted, answers = (
        answer_matrix(predicted.take(pc.index_in(part["triple_id"], predicted["triple_id"])))
        for part in (fit, score)
    )

    tree, fitting = train_tree(train, TreeSettings()), (fitted, answer_matrix(fit)[:, RELATED])
    rules = {who: calibrate(Ensemble(tree, w), *fitting) for who, w in (("tree", 1), ("text", 0))}
    rules["ensemble"] = fit_ensemble(tree, *fitting)
    related, groups = answer_matrix(score)[:, RELATED], np.array(score["group"].to_pylist())
    truth = relations(related)
    print(f"{len(score):,} triples, shares", np.bincount(truth, minlength=4) / len(score))
    for who, rule in rules.items():
        found = score_relations(truth, relations(rule.decide(answers)), groups)
        low, high = found["macro_f1_interval"]
        print(
            f"{who:<9}macro-F1 {found['macro_f1']:.3f} ({low:.3f} to {high:.3f}),",
            f"calibration error {calibration_error(rule.chances(answers), related):.3f}, shares",
            np.sum(found["confusion"], axis=0) / len(score),
        )


if __name__ == "__main__":
    np.set_printoptions(precision=3)
    main()
