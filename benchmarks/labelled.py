"""The labels that the classifier benchmarks work on, and the flags that they share."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annotation.classifiers.parts import match_labels
from annotation.classifiers.pretraining import pretrain
from annotation.classifiers.settings import ClassifierSettings, PretrainingSettings
from annotation.classifiers.text import train_text_classifier
from annotation.corpora.reading import read_dialogues
from annotation.corpora.triples import extract_triples
from annotation.labels.files import label_files
from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from annotation.labels.votes import RANDOM
from pipeline.cache.digests import digest_of
from pipeline.choices import corpus_path, labels_path
from pipeline.profiles import PROFILES
from runtime.hardware import Hardware, choose_hardware

_CPU = PROFILES["cpu"].settings
AT_RANDOM = pc.field("sampled_by") == RANDOM


@dataclass(frozen=True)
class Study:
    parts: dict[str, pa.Table]
    settings: ClassifierSettings  # the cpu profile's, starting from the pretrained encoder
    hardware: Hardware
    work: Path

    def answers(self, name: str, train: pa.Table, asked: list[pa.Table]) -> list[np.ndarray]:
        """Of a classifier trained on `train`, for each table. They are kept in `work`."""
        questions = [table["triple_id"].to_pylist() for table in asked]
        key = digest_of([vars(self.settings), train.to_pylist(), questions])
        kept = self.work / f"{name}-{key[:12]}.npz"
        if not kept.exists():
            with TemporaryDirectory() as work:
                text = train_text_classifier(train, self.settings, self.hardware, Path(work), name)
            np.savez(kept, *map(text.for_inference(self.hardware, False).predict, asked))
        return list(np.load(kept).values())


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--corpus", default="dailydialog")
    parser.add_argument("--extra-corpus")
    parser.add_argument("--labels", nargs="+", default=PROFILES["cpu"].labels)
    parser.add_argument("--epochs", type=float, default=_CPU["classifier"]["epochs"])
    parser.add_argument("--pairs", type=int, default=_CPU["pretraining"]["pairs"])
    parser.add_argument("--work", type=Path, required=True, help="keeps finished steps")
    return parser


def prepare_study(arguments: argparse.Namespace) -> Study:
    """Any randomly chosen triple may be scored here, so pretraining sees no dialogue with one."""
    corpora = filter(None, (arguments.corpus, arguments.extra_corpus))
    dialogues = [read_dialogues(corpus_path(corpus)) for corpus in corpora]
    files = [file for source in arguments.labels for file in label_files(labels_path(source))]
    labels = resolve_labels(read_labels(files).annotations)
    parts = match_labels(labels, *map(extract_triples, dialogues)).parts
    settings = ClassifierSettings(**_CPU["classifier"] | {"epochs": arguments.epochs})
    course = PretrainingSettings(**_CPU["pretraining"] | {"pairs": arguments.pairs})
    scored = parts["all"].filter(AT_RANDOM)["group"]
    unlabelled = dialogues[0].filter(~pc.field("group").isin(scored))
    key = digest_of([settings.model, vars(course), unlabelled.to_pylist()])
    hardware, encoder = choose_hardware(), arguments.work / f"encoder-{key[:12]}"
    if not (encoder / "classifier.json").exists():
        pretrain(unlabelled, settings.model, course, hardware, encoder / "steps").save(encoder)
    return Study(parts, replace(settings, model=str(encoder)), hardware, arguments.work)
