"""Shapes with one record a dialogue. To add one, write its function and list it in `SHAPES`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from annotation.corpora.dialogue import CUSTOM, DAILYDIALOG, WOW, Dialogue, dialogue
from annotation.sheets import column_name
from runtime.errors import InputError

Record = dict[str, Any]

ID_KEYS = ("dialogue_id", "dialog_id", "conversation_id", "conv_id", "chat_id", "thread_id")
SPLIT_KEYS = ("split", "data_split", "fold")
TURNS_KEYS = ("messages", "turns", "dialogue", "dialog", "utterances", "conversation")
TURNS_KEYS += ("conversations",)
TEXT_KEYS = ("text", "utterance", "content", "message", "value")
NOT_SPEAKERS = ("system", "developer", "tool", "function")


def first(record: Record, keys: tuple[str, ...]) -> Any:
    """The value under the first of `keys` that the record has."""
    return next((record[key] for key in keys if key in record), None)


def is_message(turn: Record) -> bool:
    """False for instructions and tool output in a chat log. ConvLab's `speaker` may be "system"."""
    return str(first(turn, ("role", "from"))).strip().casefold() not in NOT_SPEAKERS


def _spoken(where: str, turns: list[Any]) -> list[Any]:
    """A list of turns, each plain text or an object that holds it."""
    return [_text(where, turn) if isinstance(turn, dict) else turn for turn in turns]


def _text(where: str, turn: Record) -> Any:
    turn = {column_name(key): value for key, value in turn.items()}
    if not is_message(turn):
        return None
    if turn.keys().isdisjoint((*TEXT_KEYS, "tool_calls", "function_call")):
        raise InputError(
            f"{where}: a turn has the keys {', '.join(turn)}. Put its text under one of "
            f"{', '.join(TEXT_KEYS)}."
        )
    content = first(turn, TEXT_KEYS)
    if isinstance(content, list):  # parts, of which images and tool calls have no text
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(str(part) for part in parts if part)
    return content


def _pairs(where: str, pairs: list[Any]) -> list[Any]:
    """Wizard of Wikipedia as `[apprentice, wizard]` pairs."""
    return _spoken(where, [t for pair in pairs for t in (pair if type(pair) is list else [pair])])


class Shape(NamedTuple):
    corpus: str
    keys: set[str]  # a record with all of these has this shape
    turns: Callable[[str, list[Any]], list[Any]]


SHAPES = (
    Shape(WOW, {"chosen_topic", "dialog"}, _spoken),  # the original
    Shape(WOW, {"meta", "dialogue"}, _pairs),
    Shape(DAILYDIALOG, {"fold", "topic", "dialogue"}, _spoken),  # ParlAI
    Shape(DAILYDIALOG, {"dialog", "act", "emotion"}, _spoken),  # the common CSV, and Parquet
    Shape(DAILYDIALOG, {"utterances", "acts", "emotions"}, _spoken),  # Parquet
    Shape(CUSTOM, set(), _spoken),  # chat messages, lists of turns, ConvLab
)


def read_record(where: str, found: Any) -> Dialogue:
    """The dialogue in a JSON value or a row of a sheet."""
    if not isinstance(found, dict):
        found = {"turns": found}
    record = {column_name(key): value for key, value in found.items()}
    turns = next((record[key] for key in TURNS_KEYS if isinstance(record.get(key), list)), None)
    if turns is None:
        raise InputError(
            f"{where}: no list of turns in {str(found)[:80]}. A dialogue is a list of turns, or "
            f"an object with one under {', '.join(TURNS_KEYS)}."
        )
    shape = next(shape for shape in SHAPES if shape.keys <= record.keys())
    corpus = DAILYDIALOG if record.get("dataset") == DAILYDIALOG else shape.corpus  # ConvLab
    split, own_id = first(record, SPLIT_KEYS), first(record, (*ID_KEYS, "id"))
    return dialogue(where, corpus, shape.turns(where, turns), split, own_id)
