"""Half of the training labels, chosen by doubt or at random, against all of them.

python -m benchmarks.active_learning --artifacts artifacts/cpu

The pool is the random triples of the main corpus's training part, which are all starter labels.
Each classifier starts from the run's pretrained one, and is fitted and scored as in the run.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import fit_ensemble
from annotation.classifiers.parts import for_fitting
from annotation.classifiers.scores import macro_f1, resampled_macro_f1
from annotation.classifiers.settings import ClassifierSettings, TreeSettings
from annotation.classifiers.text import train_text_classifier
from annotation.classifiers.tree import train_tree
from annotation.classifiers.uncertainty import by_uncertainty
from annotation.labels.votes import RANDOM
from pipeline.profiles import PROFILES
from runtime.hardware import choose_hardware

BATCHES = (0.2, 0.35, 0.5)  # the share of the pool that is labelled after each
UNCERTAIN_SHARE = 0.8
CPU = PROFILES["cpu"].settings


@dataclass(frozen=True)
class Campaign:
    pool: pa.Table
    fit: pa.Table
    settings: ClassifierSettings

    def learn(self, chosen: list[str], asked: pa.Table):
        """An ensemble trained on the chosen triples, and its text member's answers."""
        train, hardware = self.pool.filter(pc.field("triple_id").isin(chosen)), choose_hardware()
        with TemporaryDirectory() as work:
            text = train_text_classifier(train, self.settings, hardware, Path(work))
        text.for_inference(hardware, CPU["labelling"]["int8"])
        fitting = text.predict(self.fit), answer_matrix(self.fit)[:, RELATED]
        return fit_ensemble(train_tree(train, TreeSettings()), *fitting), text.predict(asked)

    def choose(self, shuffled: list[str]) -> list[str]:
        """As three runs of `PublishTasks` would, the first of which is random."""
        first, *sizes = (int(share * len(self.pool)) for share in BATCHES)
        chosen = shuffled[:first]
        for size in sizes:
            left = self.pool.filter(~pc.field("triple_id").isin(chosen))
            ensemble, answers = self.learn(chosen, left)
            p_hr, p_rf = ensemble.chances(answers).T
            auto = pa.table({"p_hr": p_hr, "p_rf": p_rf, "source": ["predicted"] * len(left)})
            at_random = int((1 - UNCERTAIN_SHARE) * (size - len(chosen)))
            chosen += [triple for triple in shuffled if triple not in chosen][:at_random]
            chosen = list(dict.fromkeys(chosen + by_uncertainty(left, auto)))[:size]
        return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    train, fit, score = (
        pq.read_table(arguments.artifacts / f"labelled/{part}.parquet").filter(pc.field("main"))
        for part in ("train", "fit", "score")
    )
    pool = train.filter(pc.field("sampled_by") == RANDOM)
    score = score.filter(pc.field("relation").is_valid())
    truth, groups = score["relation"].to_numpy(), np.array(score["group"].to_pylist())
    print(f"{len(pool):,} triples in the pool, {len(score):,} scored")

    start = {"model": str(arguments.artifacts / "pretrained_classifier")}
    said = {"doubt": [], "random": [], "all": []}
    for seed in arguments.seeds:
        settings = ClassifierSettings(**CPU["classifier"] | start, seed=seed)
        campaign = Campaign(pool, for_fitting(fit), settings)
        shuffled = np.random.default_rng(seed).permutation(pool["triple_id"].to_pylist()).tolist()
        doubtful = campaign.choose(shuffled)
        for arm, chosen in zip(said, (doubtful, shuffled[: len(doubtful)], shuffled), strict=True):
            ensemble, answers = campaign.learn(chosen, score)
            said[arm].append(relations(ensemble.decide(answers)))
            print(f"seed {seed}, {arm}: macro-F1 {macro_f1(truth, said[arm][-1]):.3f}", flush=True)

    draws = {
        arm: np.mean([resampled_macro_f1(truth, own, groups) for own in seeds], axis=0)
        for arm, seeds in said.items()
    }
    for arm, seeds in said.items():
        low, high = np.percentile(draws["doubt"] - draws[arm], (2.5, 97.5))
        mean = np.mean([macro_f1(truth, own) for own in seeds])
        print(f"{arm}: mean {mean:.3f}; doubt leads it by {low:+.3f} to {high:+.3f}")


if __name__ == "__main__":
    main()
