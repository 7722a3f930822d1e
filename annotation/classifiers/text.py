"""The text classifier: any transformers encoder, with one of two heads."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from annotation.classifiers.answers import RELATED, answer_matrix
from annotation.classifiers.echoes import MARKS
from annotation.classifiers.heads import HEADS, Turns
from annotation.classifiers.inputs import Encoded, Encoder, Tokens
from annotation.classifiers.settings import ClassifierSettings
from runtime.batches import map_batches
from runtime.dropout import replace_dropout
from runtime.errors import InputError
from runtime.hardware import Hardware
from runtime.inference import prepare
from runtime.objective import Objective
from runtime.pretrained import load_pretrained
from runtime.stored import read_versioned, write_versioned

_FILE = "classifier.json"


class TextClassifier(Objective):
    def __init__(self, source: str, head: str, max_turn_tokens: int) -> None:
        """`source` is an encoder's name or folder, or the folder of a saved classifier."""
        super().__init__()
        self.head = HEADS[head]
        config = load_pretrained(AutoConfig, source)
        config.attention_probs_dropout_prob = 0.0  # slow on a processor
        # Left to itself, transformers downloads and runs code for a GPU, and fails when offline.
        self.model = load_pretrained(
            AutoModel, source, config=config, dtype=torch.float32, use_kernels=False
        )
        replace_dropout(self.model)
        self.encoder = Encoder(load_pretrained(AutoTokenizer, source), config, max_turn_tokens)
        self.description = {"head": head, "max_turn_tokens": max_turn_tokens}

        words = self.model.get_input_embeddings().weight
        self.marks = nn.Parameter(words.new_zeros(MARKS, words.shape[1]), self.head.reads_marks)
        if self.head.reads_marks:
            self.marks.data[2:] = torch.randn(words.shape[1]) * words.std().item() / 2
        self.output = nn.Linear(self.head.pooled * config.hidden_size, self.head.outputs)
        self.own_file = f"{head}-head.safetensors"
        if (saved := Path(source) / self.own_file).exists():
            self.load_state_dict(load_file(saved), strict=False)

    @classmethod
    def pretrained(cls, settings: ClassifierSettings) -> TextClassifier:
        torch.manual_seed(settings.seed)
        return cls(settings.model, settings.head, settings.max_turn_tokens)

    @classmethod
    def load(cls, folder: Path) -> TextClassifier:
        classifier = cls(str(folder), **read_versioned(folder / _FILE))
        if not (head := folder / classifier.own_file).exists():
            raise InputError(f"{head} is missing. Copy the model's whole folder.")
        return classifier

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.encoder.save(folder)
        own = {name: p.data for name, p in self.named_parameters() if _is_own(name)}
        save_file(own, folder / self.own_file)
        write_versioned(folder / _FILE, self.description)

    def logits(self, batch: Sequence[Tokens]) -> Tensor:
        inputs = self.encoder.pad(batch, self.model.device)
        words = self.model.get_input_embeddings()(inputs.pop("input_ids"))
        marked = words + nn.functional.embedding(marks := inputs.pop("marks"), self.marks)
        hidden = self.model(inputs_embeds=marked, **inputs).last_hidden_state.float()
        summary = hidden[:, -1 if self.encoder.pads_left else 0]
        return self.output(
            self.head.pool(hidden, summary, marks % 2, inputs["attention_mask"])
        ).float()

    def rate_factor(self, name: str) -> float:
        """The marks and the head start from nothing."""
        return 5.0 if _is_own(name) else 1.0

    def forward(self, share: list[Any], batch: list[Any]) -> Tensor:
        tokens, targets = zip(*share, strict=True)
        logits = self.logits(tokens)
        return self.head.loss(logits, logits.new_tensor(targets)) / len(batch)

    def for_training(self, hardware: Hardware) -> None:
        # A few thousand labels touch few words, and the table is half of the optimiser's work.
        self.model.get_input_embeddings().requires_grad_(False)
        if hardware.device.type == "cpu":  # the fused kernel's backward pass is slow there
            self.model.set_attn_implementation("eager")

    def learn(
        self,
        texts: Sequence[Turns],
        targets: list[list[float]],
        settings: ClassifierSettings,
        hardware: Hardware,
        work: Path,
        title: str,
        held_out: int = 0,
    ) -> None:
        """The first `held_out` texts only choose among the weights of four evaluations."""
        from runtime.training import Schedule, train

        self.for_training(hardware)
        tokens = self.encoder.encode(texts)
        examples = list(zip(tokens, targets, strict=True))
        held, size = examples[:held_out], settings.batch_size
        validate = partial(self.mean_loss, held, size)
        plan = Schedule(
            settings.epochs, size, settings.learning_rate, settings.seed, 4 * bool(held)
        )
        lengths = list(map(len, tokens[held_out:]))
        train(self, examples[held_out:], plan, hardware, work, title, validate, lengths)

    def for_inference(self, hardware: Hardware, int8: bool) -> TextClassifier:
        prepare(self, hardware, int8)
        self.hardware, self.int8 = hardware, int8
        return self

    def encode(self, triples: pa.Table) -> Encoded:
        texts, places = self.head.inputs(triples)
        return Encoded(self.encoder.encode(texts), places.reshape(len(triples), -1))

    def predict(
        self, triples: pa.Table | Encoded, title: str | None = None, journal: Path | None = None
    ) -> np.ndarray:
        """The chance of yes for each answer of each triple. Each distinct input is run once."""
        encoded = triples if isinstance(triples, Encoded) else self.encode(triples)
        chances = self._chances(encoded.tokens, title, journal)
        return chances[encoded.places].reshape(len(encoded.places), -1)

    def related(
        self, pairs: Sequence[Turns], title: str | None = None, journal: Path | None = None
    ) -> np.ndarray:
        """The chance that each response is related to its history."""
        return self._chances(self.encoder.encode(pairs), title, journal)[:, RELATED[0]]

    def _chances(self, tokens: list[Tokens], title: str | None, journal: Path | None) -> np.ndarray:
        def compute(batch: list[Tokens]) -> list[Any]:
            with torch.inference_mode(), self.hardware.autocast():
                return self.head.chances(self.logits(batch)).tolist()

        with self.hardware.mapper() as mapper:
            chances = map_batches(
                compute,
                tokens,
                list(map(len, tokens)),
                most_items=1024,
                most_tokens=self.hardware.batch_tokens,
                title=title,
                journal=journal,
                mapper=mapper,
            )
        return np.array(chances)


def _is_own(parameter: str) -> bool:
    return not parameter.startswith("model.")


def train_text_classifier(
    labelled: pa.Table,
    settings: ClassifierSettings,
    hardware: Hardware,
    work: Path,
    title: str = "Training the text classifier",
) -> TextClassifier:
    """Targets are the shares of yes votes, so a disputed answer teaches doubt."""
    classifier = TextClassifier.pretrained(settings)
    texts, places = classifier.head.inputs(labelled)
    shares = answer_matrix(labelled, "_share").reshape(len(places), -1)
    sums, counts = np.zeros((2, len(texts), shares.shape[1]))
    np.add.at(sums, places, np.nan_to_num(shares))
    np.add.at(counts, places, ~np.isnan(shares))
    targets = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    classifier.learn(texts, targets.tolist(), settings, hardware, work, title)
    return classifier
