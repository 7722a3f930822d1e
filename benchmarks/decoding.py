"""The decoding settings of `bart`, `bart_plus` and `reranked`, compared on unseen validation.

python -m benchmarks.decoding --artifacts artifacts/cpu [bart] [plus] [shortlist]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from annotation.classifiers.text import TextClassifier
from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.decoding.batching import Decoder
from generation.decoding.search import beam_endings, best_ending
from generation.examples import select_examples
from generation.metrics.distinct import distinct
from generation.metrics.overlap import Overlap
from generation.plus import long_search, rank, rerank, usual_length
from generation.settings import DecodingSettings, ExampleSettings, PlusSettings, RerankingSettings
from pipeline.profiles import PROFILES
from runtime.hardware import choose_hardware
from runtime.inference import prepare

PROFILE = DecodingSettings(**PROFILES["cpu"].settings["decoding"])
Trials = Iterator[tuple[str, list[str]]]  # a setting, and the replies that it gives


@dataclass(frozen=True)
class Study:
    artifacts: Path
    triples: int
    beams: list[int]

    def examples(self, history_turns: int = 1) -> pa.Table:
        paths = (self.artifacts / f"triples/{name}.parquet" for name in ("triples", "dialogues"))
        triples, dialogues = map(pq.read_table, paths)
        subset = ExampleSettings(validation_triples=self.triples, history_turns=history_turns)
        return select_examples(triples, dialogues, subset)["validation"]

    def bart(self) -> Trials:
        """One search serves every length penalty, which only chooses among its endings."""
        bart, decoder, histories = self._load("baseline", self.examples())
        for beams in self.beams:
            wide = replace(decoder, settings=replace(PROFILE, beams=beams))
            found = wide.reply(bart, histories, beam_endings)
            for penalty in (1, 1.5, 2, 3, 5):
                replies = [bart.vocabulary.text(best_ending(own, penalty)) for own in found]
                yield f"bart, {beams} beams, length penalty {penalty}", replies

    def plus(self) -> Trials:
        examples = self.examples(PlusSettings().history_turns)
        bart, decoder, histories = self._load("plus", examples)
        usual = usual_length(bart, pq.read_table(self.artifacts / "examples/train.parquet"))
        found = decoder.reply(bart, histories, partial(long_search, usual=usual))
        for factor, weight in product((1.0, 1.15, 1.3), (0.25, 0.5, 1.0)):
            settings = PlusSettings(length_factor=factor, length_weight=weight)
            replies = [rank(bart, own, usual, settings)[0][0] for own in found]
            yield f"bart_plus, length factor {factor} and weight {weight}", replies

        ranked = [rank(bart, own, usual, PlusSettings()) for own in found]
        for place, name in enumerate(("candidates", "scores")):
            examples = examples.append_column(name, [[[c[place] for c in own] for own in ranked]])
        classifier = TextClassifier.load(self.artifacts / "classifier")
        judge = classifier.for_inference(choose_hardware(), int8=True).related
        for weight in (1, 3, 10):
            chosen = rerank(examples, examples, judge, RerankingSettings(weight))
            yield f"reranked, weight {weight}", chosen["reply"].to_pylist()

    def shortlist(self) -> Trials:
        bart, decoder, histories = self._load("baseline", self.examples())
        for short in (False, True):
            own = replace(decoder, settings=replace(PROFILE, shortlist=short))
            replies = list(map(bart.vocabulary.text, own.reply(bart, histories)))
            yield f"bart, shortlist {short}", replies

    def _load(self, folder: str, examples: pa.Table) -> tuple[Bart, Decoder, list[Ids]]:
        bart = Bart.load(self.artifacts / folder)
        decoder = Decoder(choose_hardware(), PROFILE)
        prepare(bart, decoder.hardware, PROFILE.int8)
        return bart, decoder, bart.vocabulary.histories(examples["context"].to_pylist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["bart", "plus", "shortlist"])
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    parser.add_argument("--triples", type=int, default=1000)
    parser.add_argument("--beams", type=int, nargs="+", default=[3, 5, 10])
    arguments = parser.parse_args()
    study = Study(arguments.artifacts, arguments.triples, arguments.beams)
    overlap = Overlap(study.examples()["response"].to_pylist())
    for name in arguments.studies:
        first: list[str] = []
        for setting, replies in getattr(study, name)():
            scores = overlap.scores(overlap.counts(replies).sum(axis=0))
            scores["dist2"] = distinct(replies, 2)
            first = first or replies
            scores["as_first"] = sum(map(str.__eq__, first, replies, strict=True)) / len(replies)
            shown = ("bleu2", "bleu4", "chrf", "dist2", "brevity_penalty", "as_first")
            print(f"{setting}:", *(f"{name} {scores[name]:.2f}" for name in shown), flush=True)


if __name__ == "__main__":
    main()
