"""Shapes with one record a dialogue. To add one, list it in `SHAPES` with how to get its turns."""

from collections.abc import Callable
from typing import Any, NamedTuple

from annotation.corpora.dialogue import CUSTOM, DAILYDIALOG, WOW, Dialogue, dialogue
from annotation.corpora.messages import Record, first, spoken, with_plain_keys
from runtime.errors import InputError

ID_KEYS = ("dialogue_id", "dialog_id", "conversation_id", "conv_id", "chat_id", "thread_id", "id")
SPLIT_KEYS = ("split", "data_split")
TURNS_KEYS = (
    "messages",
    "turns",
    "dialogue",
    "dialog",
    "utterances",
    "conversation",
    "conversations",
)


def _paired(where: str, pairs: list[Any]) -> list[Any]:
    """Wizard of Wikipedia as `[apprentice, wizard]` pairs."""
    return spoken(where, [t for pair in pairs for t in (pair if type(pair) is list else [pair])])


class Shape(NamedTuple):
    corpus: str
    keys: set[str]  # a record with all of these has this shape
    turns: Callable[[str, list[Any]], list[Any]] = spoken
    split_keys: tuple[str, ...] = SPLIT_KEYS


SHAPES = (
    Shape(WOW, {"chosen_topic", "dialog"}),  # the original
    Shape(WOW, {"meta", "dialogue"}, _paired),
    Shape(DAILYDIALOG, {"fold", "topic", "dialogue"}, split_keys=("fold",)),  # ParlAI
    Shape(DAILYDIALOG, {"dialog", "act", "emotion"}),  # the common CSV, and Parquet
    Shape(DAILYDIALOG, {"utterances", "acts", "emotions"}),  # Parquet
    Shape(CUSTOM, set()),  # chat messages, lists of turns, ConvLab
)


def as_record(found: Any) -> Record:
    """A JSON value as a record. A bare list is a dialogue's turns."""
    return with_plain_keys(found) if isinstance(found, dict) else {"turns": found}


def turns_of(record: Record) -> list[Any] | None:
    return next((record[key] for key in TURNS_KEYS if isinstance(record.get(key), list)), None)


def read_record(where: str, record: Record) -> Dialogue:
    turns = turns_of(record)
    if turns is None:
        raise InputError(
            f"{where}: no list of turns in {str(record)[:80]}. A dialogue is a list of turns, or "
            f"has one under {', '.join(TURNS_KEYS)}."
        )
    shape = next(shape for shape in SHAPES if shape.keys <= record.keys())
    corpus = DAILYDIALOG if record.get("dataset") == DAILYDIALOG else shape.corpus  # ConvLab
    split, own_id = first(record, shape.split_keys), first(record, ID_KEYS)
    return dialogue(where, corpus, shape.turns(where, turns), split, own_id)
