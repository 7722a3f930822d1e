"""The three profiles: their data, and where their settings differ from the defaults."""

from dataclasses import dataclass, field
from typing import Any

MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


@dataclass(frozen=True)
class Profile:
    corpus: str
    extra_corpus: str
    labels: tuple[str, ...]
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)


_LABELLING = {"paper_head": False}
_GENERATOR = {"epochs": 1.0, "learning_rate": 1e-4}
_DECODING = {"no_repeat_ngram": 3, "max_tokens": 32, "shortlist": True}

PROFILES = {
    "demo": Profile(
        "demo",
        "demo-knowledge",
        ("demo",),
        {
            "labelling": _LABELLING,
            "decoding": _DECODING,
            "pretraining": {"pairs": 2000, "learning_rate": 1e-4},
            "classifier": {"model": MINILM, "epochs": 3.0, "batch_size": 16, "learning_rate": 1e-4},
            "examples": {"train_triples": 480, "validation_triples": 32},
            "generator": _GENERATOR | {"batch_size": 16, "evaluations": 1},
            "fusion": {"epochs": 0.3, "joint_epochs": 0.0},
        },
    ),
    "cpu": Profile(
        "dailydialog",
        "none",
        ("starter", "supplement"),
        {
            "labelling": _LABELLING | {"int8": True},
            "decoding": _DECODING | {"length_penalty": 2.0, "int8": True},
            "pretraining": {"pairs": 96_000, "learning_rate": 1e-4},
            "classifier": {"model": MINILM, "epochs": 2.0, "learning_rate": 1e-4},
            "examples": {"train_triples": 3200, "validation_triples": 192},
            "generator": _GENERATOR | {"evaluations": 2},
            "fusion": {"epochs": 0.5, "joint_epochs": 0.0},
        },
    ),
    "paper": Profile("dailydialog", "wow", ("starter",)),
}
