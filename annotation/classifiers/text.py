"""The text classifier: any transformers encoder, with one of two heads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from annotation.classifiers.answers import answer_matrix
from annotation.classifiers.first_token import skip_unread_positions
from annotation.classifiers.heads import HEADS
from annotation.classifiers.inputs import Encoder, Tokens
from annotation.classifiers.settings import ClassifierSettings
from runtime.batches import map_batches
from runtime.hardware import Hardware
from runtime.inference import prepare
from runtime.objective import Objective
from runtime.pretrained import load_pretrained
from runtime.stored import read_versioned, write_versioned

_FILE = "classifier.json"


class TextClassifier(Objective):
    def __init__(self, model: Any, tokenizer: Any, head: str, max_turn_tokens: int) -> None:
        super().__init__()
        self.model, self.head = model, HEADS[head]
        self.encoder = Encoder(tokenizer, model.config, max_turn_tokens)
        self.description = {"head": head, "max_turn_tokens": max_turn_tokens}
        skip_unread_positions(model)

    @classmethod
    def pretrained(cls, settings: ClassifierSettings) -> "TextClassifier":
        torch.manual_seed(settings.seed)
        model = load_pretrained(
            AutoModelForSequenceClassification,
            settings.model,
            num_labels=HEADS[settings.head].outputs,
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
        tokenizer = load_pretrained(AutoTokenizer, settings.model)
        return cls(model, tokenizer, settings.head, settings.max_turn_tokens)

    @classmethod
    def load(cls, folder: Path) -> "TextClassifier":
        description = read_versioned(folder / _FILE)
        model = load_pretrained(AutoModelForSequenceClassification, str(folder))
        return cls(model, load_pretrained(AutoTokenizer, str(folder)), **description)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.encoder.save(folder)
        write_versioned(folder / _FILE, self.description)

    def logits(self, batch: Sequence[Tokens]) -> Tensor:
        return self.model(**self.encoder.pad(batch, self.model.device)).logits.float()

    def forward(self, share: list[Any], batch: list[Any]) -> Tensor:
        tokens, targets = zip(*share, strict=True)
        logits = self.logits(tokens)
        return self.head.loss(logits, logits.new_tensor(targets)) / len(batch)

    def for_inference(self, hardware: Hardware, int8: bool) -> "TextClassifier":
        self.hardware, self.int8 = prepare(self, hardware, int8), int8
        return self

    def predict(
        self, triples: pa.Table, title: str | None = None, journal: Path | None = None
    ) -> np.ndarray:
        """The chance of yes for each answer of each triple. Each distinct input is run once."""
        texts, places = self.head.inputs(triples)
        tokens = self.encoder.encode(texts)
        with torch.inference_mode(), self.hardware.autocast():
            chances = map_batches(
                lambda batch: self.head.chances(self.logits(batch)).tolist(),
                tokens,
                [len(ids) for ids, _ in tokens],
                most_items=1024,
                most_tokens=self.hardware.batch_tokens,
                title=title,
                journal=journal,
            )
        return np.array(chances)[places].reshape(len(triples), -1)


def train_text_classifier(
    labelled: pa.Table,
    settings: ClassifierSettings,
    hardware: Hardware,
    work: Path,
    title: str = "Training the text classifier",
) -> TextClassifier:
    """Targets are the shares of yes votes, so a disputed answer teaches doubt."""
    from runtime.training import Schedule, train

    classifier = TextClassifier.pretrained(settings)
    # A few thousand labels touch few words, and the table is half of the optimiser's work.
    classifier.model.get_input_embeddings().requires_grad_(False)
    texts, places = classifier.head.inputs(labelled)
    shares = answer_matrix(labelled, "_share").reshape(len(places), -1)
    sums, counts = np.zeros((2, len(texts), shares.shape[1]))
    np.add.at(sums, places, np.nan_to_num(shares))
    np.add.at(counts, places, ~np.isnan(shares))
    targets = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    tokens = classifier.encoder.encode(texts)
    examples = list(zip(tokens, targets.tolist(), strict=True))
    schedule = Schedule(settings.epochs, settings.batch_size, settings.learning_rate, settings.seed)
    lengths = [len(ids) for ids, _ in tokens]
    train(classifier, examples, schedule, hardware, work, title, lengths=lengths)
    return classifier
