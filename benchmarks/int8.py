"""What 8-bit products cost in quality, on validation data.

python -m benchmarks.int8 --artifacts artifacts/cpu [perplexity] [classifier]
"""

import argparse
import math
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc
import pyarrow.parquet as pq

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import fit_ensemble
from annotation.classifiers.parts import for_fitting
from annotation.classifiers.scores import macro_f1
from annotation.classifiers.text import TextClassifier
from annotation.classifiers.tree import Tree
from generation.replies import Exam
from generation.settings import DecodingSettings
from runtime.hardware import choose_hardware


def perplexity(artifacts: Path, int8: bool) -> dict[str, float]:
    examples = pq.read_table(artifacts / "examples/validation.parquet")
    simulations = pq.read_table(artifacts / "simulations/simulations.parquet")
    decoding = DecodingSettings(strategy="greedy", max_tokens=2, int8=int8)
    found = {}
    for system in ("bart", "adaptive"):
        with TemporaryDirectory() as work:
            exam = Exam(examples, decoding, choose_hardware(), Path(work), system)
            if system == "bart":
                table = exam.bart(artifacts / "forward")
            else:
                table = exam.adaptive(artifacts / "generator", simulations)
        found[system] = math.exp(pc.sum(table["nll"]).as_py() / pc.sum(table["tokens"]).as_py())
    return found


def classifier(artifacts: Path, int8: bool) -> dict[str, float]:
    """On the part that fits the ensemble, which the classifier did not train on."""
    fit = for_fitting(pq.read_table(artifacts / "labelled/fit.parquet"))
    text = TextClassifier.load(artifacts / "classifier").for_inference(choose_hardware(), int8)
    answers, related = text.predict(fit), answer_matrix(fit)[:, RELATED]
    ensemble = fit_ensemble(Tree.load(artifacts / "tree"), answers, related)
    return {"macro-F1": macro_f1(relations(related), relations(ensemble.decide(answers)))}


def main() -> None:
    measures = {"perplexity": perplexity, "classifier": classifier}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    arguments = parser.parse_args()
    for name in arguments.measures:
        exact, rounded = (measures[name](arguments.artifacts, int8) for int8 in (False, True))
        for key in exact:
            print(f"{name}, {key}: {exact[key]:.3f} without int8, {rounded[key]:.3f} with it")


if __name__ == "__main__":
    main()
