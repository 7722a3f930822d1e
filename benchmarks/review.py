"""How soon the review order reaches labels that were flipped on purpose.

luigi --module pipeline PretrainClassifier --profile cpu
luigi --module pipeline MatchLabels --profile cpu --labels starter --extra-corpus WOW
python -m benchmarks.review --artifacts artifacts/cpu
"""

import argparse
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from annotation.classifiers.folds import out_of_fold
from annotation.classifiers.settings import ClassifierSettings, LabellingSettings
from annotation.labels.resolving import relation_of
from annotation.review import review_order
from annotation.schema import PAIRS
from pipeline.profiles import PROFILES
from runtime.hardware import choose_hardware

FLIPPED, REVIEWED = 0.05, 0.15


def flip(labels: pa.Table, seed: int) -> tuple[pa.Table, set[str]]:
    """Reverse a share of the `related` answers. Returns the labels and the triples touched."""
    rows = labels.to_pylist()
    answers = [(row, f"{pair}_related") for row in rows for pair in PAIRS]
    decided = [(row, answer) for row, answer in answers if row[answer] is not None]
    chosen = random.Random(seed).sample(decided, round(FLIPPED * len(decided)))
    for row, answer in chosen:
        row[answer], row[f"{answer}_share"] = 1 - row[answer], 1 - row[f"{answer}_share"]
        row["relation"] = relation_of(row)
    return pa.Table.from_pylist(rows, labels.schema), {row["triple_id"] for row, _ in chosen}


def main() -> None:
    course = PROFILES["cpu"].settings["classifier"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    parser.add_argument("--epochs", type=float, default=course["epochs"])
    parser.add_argument("--folds", type=int, default=LabellingSettings().folds)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    own = {"model": str(arguments.artifacts / "pretrained_classifier"), "epochs": arguments.epochs}
    labelled = pq.read_table(arguments.artifacts / "labelled/all.parquet")
    noisy, flipped = flip(labelled, arguments.seed)

    started = time.monotonic()
    with TemporaryDirectory() as work:
        predictions = out_of_fold(
            noisy,
            ClassifierSettings(**course | own),
            LabellingSettings(folds=arguments.folds),
            choose_hardware(),
            Path(work),
        )
    first = round(REVIEWED * len(noisy))
    print(f"{arguments.epochs:g} epochs, {arguments.folds} folds, ", end="")
    print(f"seed {arguments.seed}: {time.monotonic() - started:.0f} s")
    print(f"{len(flipped):,} of {len(noisy):,} triples flipped. Found in the first {first:,}:")
    # A flip leaves the labeller's attributes as they were, which gives it away; a real
    # misjudgement may not. So the second figure is the one to expect for those.
    for name, text_only in (("review order", False), ("from the text alone", True)):
        order = review_order(noisy, predictions, text_only=text_only)
        found = flipped.intersection(doubt.triple_id for doubt in order[:first])
        print(f"  {name:<22}{len(found) / len(flipped):.1%}")


if __name__ == "__main__":
    main()
