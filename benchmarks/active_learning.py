"""Half of the training labels, chosen by doubt or at random, against all of them.

python -m benchmarks.active_learning --corpus DAILYDIALOG --work FOLDER

The pool is the random triples of the main corpus's training part, which are all starter labels.
The other two parts take turns to fit and to score.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.metrics import average_precision_score

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import fit_ensemble
from annotation.classifiers.scores import macro_f1
from annotation.classifiers.settings import TreeSettings
from annotation.classifiers.tree import train_tree
from annotation.classifiers.uncertainty import by_uncertainty
from benchmarks.labelled import AT_RANDOM, Study, parser_for, prepare_study

UNCERTAIN_SHARE = 0.8


def choose(
    study: Study, pool: pa.Table, fit: pa.Table, shuffled: list[str], first: float
) -> list[str]:
    """As three runs of `PublishTasks` would, the first of which is random."""
    chosen = shuffled[: int(first * len(pool))]
    for share in ((first + 0.5) / 2, 0.5):
        taken = pc.field("triple_id").isin(chosen)
        train, left = pool.filter(taken), pool.filter(~taken)
        fitted, answers = study.answers(f"doubt-from-{first}-{len(train)}", train, [fit, left])
        tree = train_tree(train, TreeSettings())
        p_hr, p_rf = fit_ensemble(tree, fitted, answer_matrix(fit)[:, RELATED]).chances(answers).T
        auto = pa.table({"p_hr": p_hr, "p_rf": p_rf, "source": ["predicted"] * len(left)})
        size = int(share * len(pool))
        at_random = int((1 - UNCERTAIN_SHARE) * (size - len(chosen)))
        chosen += [triple for triple in shuffled if triple not in chosen][:at_random]
        chosen = list(dict.fromkeys(chosen + by_uncertainty(left, auto)))[:size]
    return chosen


def score(study: Study, name: str, train: pa.Table, held: list[pa.Table]) -> tuple[float, float]:
    """Macro-F1, and the average precision of finding unrelated pairs."""
    answers, tree = study.answers(name, train, held), train_tree(train, TreeSettings())
    related = [answer_matrix(table)[:, RELATED] for table in held]
    rules = [fit_ensemble(tree, *fitting) for fitting in zip(answers, related, strict=True)][::-1]
    pairs = list(zip(rules, answers, strict=True))
    said = np.concatenate([rule.decide(given) for rule, given in pairs])
    chances = np.concatenate([rule.chances(given) for rule, given in pairs])
    truth = np.concatenate(related)
    precision = average_precision_score(1 - truth.ravel(), -chances.ravel())
    return macro_f1(relations(truth), relations(said)), precision


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--first", type=float, default=0.2, help="the random batch's share")
    arguments = parser.parse_args()
    study = prepare_study(arguments)
    pool = study.parts["train"].filter(pc.field("main") & AT_RANDOM)
    usable = pc.field("main") & pc.field("relation").is_valid()
    held = [study.parts[part].filter(usable) for part in ("fit", "score")]
    print(f"{len(pool):,} triples in the pool, {sum(map(len, held)):,} scored")
    for seed in arguments.seeds:
        seeded = replace(study, settings=replace(study.settings, seed=seed))
        shuffled = np.random.default_rng(seed).permutation(pool["triple_id"].to_pylist()).tolist()
        doubtful = choose(seeded, pool, held[0], shuffled, arguments.first)
        arms = {
            f"doubt-from-{arguments.first}": doubtful,
            "random": shuffled[: len(doubtful)],
            "all": shuffled,
        }
        for arm, chosen in arms.items():
            train = pool.filter(pc.field("triple_id").isin(chosen))
            f1, precision = score(seeded, f"{arm}-{len(train)}", train, held)
            print(f"seed {seed}, {arm}: macro-F1 {f1:.3f}, precision {precision:.3f}", flush=True)


if __name__ == "__main__":
    main()
