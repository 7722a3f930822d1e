import os
from pathlib import Path

import pyarrow.compute as pc
import pytest

from annotation.corpora.reading import read_dialogues
from annotation.corpora.triples import extract_triples
from generation.baselines import lookup
from generation.examples import select_examples
from generation.metrics.overlap import Overlap
from generation.settings import ExampleSettings


@pytest.mark.skipif("TERCET_SHARED" not in os.environ, reason="needs the real corpora")
def test_memory_alone_reaches_the_papers_bleu_but_not_on_unseen_triples():
    dialogues = read_dialogues(Path(os.environ["TERCET_SHARED"], "data/dailydialog"))
    test = select_examples(extract_triples(dialogues), dialogues, ExampleSettings())["test"]
    test = test.append_column("reply", lookup(dialogues, test)["reply"])
    for rows, expected in ((test, 33.3), (test.filter(~pc.field("seen")), 2.6)):
        overlap = Overlap(rows["response"].to_pylist())
        scores = overlap.scores(overlap.counts(rows["reply"].to_pylist()).sum(axis=0))
        assert scores["bleu4"] == pytest.approx(expected, abs=0.3)
