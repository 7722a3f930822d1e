"""The topic-shift head against the people who labelled TIAGE (Xie et al., 2021).

python -m benchmarks.topic_shift anno_dev.json --artifacts artifacts/cpu
"""

import argparse
import json
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
from sklearn.metrics import average_precision_score

from annotation.classifiers.labeller import Labeller
from annotation.schema import ANSWERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    arguments = parser.parse_args()
    dialogues = json.loads(arguments.file.read_bytes()).values()
    pairs = [pair for turns in dialogues for pair in pairwise(turns) if pair[1][1] != "-1"]
    first, second = ([pair[n][0] for pair in pairs] for n in (0, 1))
    triples = pa.table({"history": first, "response": second, "future": [""] * len(pairs)})
    answers = Labeller.load(arguments.artifacts / "ensemble").text.predict(triples)
    shifts = [pair[1][1] == "1" for pair in pairs]
    score = average_precision_score(shifts, answers[:, ANSWERS.index("hr_topic_shift")])
    chance = sum(shifts) / len(pairs)
    print(f"{len(pairs):,} turns: average precision {score:.3f}, chance {chance:.3f}")


if __name__ == "__main__":
    main()
