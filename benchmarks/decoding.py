"""Ways of decoding plain BART, compared on unseen validation triples.

python -m benchmarks.decoding --artifacts artifacts/cpu --triples 400
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from generation.bart.network import Bart
from generation.decoding.batching import Decoder
from generation.examples import select_examples
from generation.metrics.distinct import distinct
from generation.metrics.overlap import Overlap
from generation.settings import DecodingSettings, ExampleSettings
from pipeline.profiles import PROFILES
from runtime.hardware import choose_hardware
from runtime.inference import prepare

# The profile's own settings, then changes to them.
TRIED = {
    "profile": {},
    "no-shortlist": {"shortlist": False},
    "penalty-1": {"length_penalty": 1.0},
    "greedy": {"strategy": "greedy"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(TRIED))
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    parser.add_argument("--triples", type=int, default=400)
    arguments = parser.parse_args()
    tables = (arguments.artifacts / f"triples/{name}.parquet" for name in ("triples", "dialogues"))
    subset = ExampleSettings(validation_triples=arguments.triples)
    examples = select_examples(*map(pq.read_table, tables), subset)["validation"]
    profile = DecodingSettings(**PROFILES["cpu"].settings["decoding"])
    bart = Bart.load(arguments.artifacts / "forward")
    hardware = prepare(bart, choose_hardware(), profile.int8)
    histories = bart.vocabulary.histories(examples["context"].to_pylist())
    overlap = Overlap(examples["response"].to_pylist())
    first = None
    for way in arguments.ways:
        decoded = Decoder(hardware, replace(profile, **TRIED[way])).reply(bart, histories)
        replies = list(map(bart.vocabulary.text, decoded))
        scores = overlap.scores(overlap.counts(replies).sum(axis=0))
        scores["dist2"] = distinct(replies, 2)
        first = first or replies
        scores["as_first"] = sum(map(str.__eq__, first, replies)) / len(replies)
        shown = ("bleu2", "bleu4", "chrf", "dist2", "brevity_penalty", "as_first")
        print(way, *(f"{name} {scores[name]:.2f}" for name in shown), flush=True)


if __name__ == "__main__":
    main()
