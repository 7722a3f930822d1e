"""The cpu profile's labeller, cross-validated by dialogue.

python -m benchmarks.labeller --corpus DAILYDIALOG --work FOLDER

The part that fits the ensemble is the one on which the design was chosen, so it is never scored.
Triples that were chosen by doubt only train.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import Ensemble, calibrate, fit_ensemble
from annotation.classifiers.folds import fold_numbers
from annotation.classifiers.parts import for_fitting
from annotation.classifiers.scores import calibration_error, score_relations
from annotation.classifiers.settings import TreeSettings
from annotation.classifiers.tree import train_tree
from benchmarks.labelled import AT_RANDOM, parser_for, prepare_study


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--folds", type=int, default=3)
    arguments = parser.parse_args()
    study = prepare_study(arguments)
    fit = for_fitting(study.parts["fit"])
    labelled = pa.concat_tables([study.parts["train"], study.parts["score"]])
    labelled = labelled.append_column("fold", [fold_numbers(labelled, arguments.folds)])
    rest = labelled.filter(AT_RANDOM)
    groups, folds = np.array(rest["group"].to_pylist()), rest["fold"].to_numpy()

    chances = np.zeros((len(rest), 2))
    said = {who: np.zeros_like(chances) for who in ("tree", "text", "ensemble")}
    for fold in range(arguments.folds):
        held, name = folds == fold, f"fold-{fold + 1}-of-{arguments.folds}"
        train = labelled.filter(pc.field("fold") != fold)
        tree = train_tree(train, TreeSettings())
        fitted, answers = study.answers(name, train, [fit, rest.filter(held)])
        fitting = fitted, answer_matrix(fit)[:, RELATED]
        ensemble = fit_ensemble(tree, *fitting)
        members = (calibrate(Ensemble(tree, weight), *fitting) for weight in (1.0, 0.0))
        for who, rule in zip(said, (*members, ensemble), strict=True):
            said[who][held] = rule.decide(answers)
        chances[held] = ensemble.chances(answers)

    related = answer_matrix(rest)[:, RELATED]
    for corpus in pc.unique(rest["corpus"]).to_pylist():
        rows = pc.equal(rest["corpus"], corpus).to_numpy() & ~np.isnan(related).any(axis=1)
        error, truth = calibration_error(chances[rows], related[rows]), relations(related[rows])
        print(f"{corpus}, {rows.sum():,} triples: expected calibration error {error:.3f}")
        print("  labelled shares", np.bincount(truth, minlength=4) / rows.sum())
        for who, decisions in said.items():
            found = score_relations(truth, relations(decisions[rows]), groups[rows])
            low, high = found["macro_f1_interval"]
            shares = np.sum(found["confusion"], axis=0) / rows.sum()
            print(f"  {who:<9}macro-F1 {found['macro_f1']:.3f} ({low:.3f} to {high:.3f})", shares)


if __name__ == "__main__":
    np.set_printoptions(precision=3)
    main()
