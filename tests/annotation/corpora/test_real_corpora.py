import os
from collections import Counter
from functools import cache
from pathlib import Path

import pyarrow as pa
import pytest

from annotation.classifiers.parts import match_labels
from annotation.corpora.reading import read_dialogues
from annotation.corpora.triples import extract_triples
from annotation.labels.files import label_files
from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from pipeline.choices import labels_path

pytestmark = pytest.mark.skipif("TERCET_SHARED" not in os.environ, reason="needs the real corpora")


@cache
def triples(name):
    return extract_triples(read_dialogues(Path(os.environ["TERCET_SHARED"], "data", name)))


def column(name, column, split):
    rows = triples(name).select(["split", column]).to_pylist()
    return [row[column] for row in rows if row["split"] == split]


def test_dailydialog_counts():
    splits = Counter(triples("dailydialog")["split"].to_pylist())
    assert splits == {"train": 64_934, "validation": 6_069, "test": 5_740}
    assert sum(column("dailydialog", "seen", "test")) == 1_809


def test_every_starter_label_has_its_triple():
    starter = read_labels(label_files(labels_path("starter")))
    known = {i for name in ("dailydialog", "wow") for i in triples(name)["triple_id"].to_pylist()}
    assert len(known & set(starter.annotations["triple_id"].to_pylist())) == 6_300


def test_the_supplement_is_new_training_triples_and_only_its_random_ones_score():
    starter, supplement = (
        resolve_labels(read_labels(label_files(labels_path(name))).annotations)
        for name in ("starter", "supplement")
    )
    assert set(starter["triple_id"].to_pylist()).isdisjoint(supplement["triple_id"].to_pylist())
    both = pa.concat_tables([starter, supplement])
    before, after = (match_labels(t, triples("dailydialog")).counts() for t in (starter, both))
    added = {part: after[part] - before[part] for part in after}
    assert added == {"train": 9_000, "fit": 2_000, "score": 3_000, "all": 14_000, "unmatched": 0}


@pytest.mark.parametrize(
    "copy", ["dailydialog_parlai", "dailydialog_kaggle", "dailydialog_convlab"]
)
def test_other_copies_give_the_originals_ids(copy):
    assert column(copy, "triple_id", "test") == column("dailydialog", "triple_id", "test")
    assert set(triples(copy)["corpus"].to_pylist()) == {"dailydialog"}


def test_original_wizard_of_wikipedia():
    assert column("wow_original", "corpus", "train") == ["wow"] * 38
