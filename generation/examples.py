"""Chooses the triples that the generators train on, validate on and answer."""

import hashlib

import pyarrow as pa
import pyarrow.compute as pc

from generation.schema import EXAMPLES
from generation.settings import ExampleSettings
from runtime.errors import InputError


def select_examples(
    triples: pa.Table, dialogues: pa.Table, settings: ExampleSettings
) -> dict[str, pa.Table]:
    """Each split in corpus order. A smaller subset always lies inside a larger one."""
    limits = {
        "train": settings.train_triples,
        "validation": settings.validation_triples,
        "test": settings.test_triples,
    }
    selected, turns = {}, dialogues["turns"].to_pylist()
    for split, limit in limits.items():
        rows = triples.filter(pc.field("split") == split)
        if split == "validation":
            rows = rows.filter(~pc.field("seen"))
        if not len(rows):
            kind = "unseen validation" if split == "validation" else split
            raise InputError(
                f"The corpus has no {kind} triple, and the generators need all three splits. "
                "Add dialogues of three turns or more, or name files train, validation and test."
            )
        lots = list(
            map(_lot, rows["dialogue_id"].to_pylist(), rows["turn"].to_pylist(), strict=True)
        )
        drawn = sorted(range(len(rows)), key=lots.__getitem__)
        rows = rows.take(sorted(drawn[: limit or None]))
        own = pc.index_in(rows["dialogue_id"], dialogues["dialogue_id"]).to_pylist()
        context = [
            turns[dialogue][max(0, turn - settings.history_turns) : turn]
            for dialogue, turn in zip(own, rows["turn"].to_pylist(), strict=True)
        ]
        selected[split] = rows.append_column("context", [context]).select(EXAMPLES.names)
    return {split: rows.cast(EXAMPLES) for split, rows in selected.items()}


def _lot(dialogue: str, turn: int) -> bytes:
    return hashlib.sha256(f"{dialogue} {turn}".encode()).digest()
