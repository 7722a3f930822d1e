"""What is said in a list of turns, each plain text or a message that holds it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from annotation.sheets import cell_text, column_name
from runtime.errors import InputError

Record = dict[str, Any]

TEXT_KEYS = ("text", "utterance", "content", "message", "value")
ROLE_KEYS = ("role", "from")
MACHINERY = {"system", "developer", "tool", "function"}

_plain_key = lru_cache(maxsize=1024)(column_name)


def with_plain_keys(record: Record) -> Record:
    return {_plain_key(str(key)): value for key, value in record.items()}


def first(record: Record, keys: Sequence[str]) -> Any:
    """The value under the first of `keys` that the record has one for."""
    return next((record[key] for key in keys if record.get(key) is not None), None)


def spoken(where: str, turns: list[Any]) -> list[Any]:
    """The text of each turn; None for the instructions and tool output of a chat log."""
    messages = [with_plain_keys(t) if isinstance(t, dict) else {"text": t} for t in turns]
    roles = [cell_text(first(message, ROLE_KEYS)).casefold() for message in messages]
    silent = MACHINERY
    if len(set(roles) - MACHINERY) == 1:  # whoever answers the only other party is a speaker
        opening = next(index for index, role in enumerate(roles) if role not in MACHINERY)
        silent = MACHINERY - set(roles[opening:])
    return [
        None if role in silent else _text(where, message)
        for role, message in zip(roles, messages, strict=True)
    ]


def _text(where: str, message: Record) -> Any:
    if message.keys().isdisjoint((*TEXT_KEYS, "tool_calls", "function_call")):
        raise InputError(
            f"{where}: a turn has the keys {', '.join(message)}. Put its text under one of "
            f"{', '.join(TEXT_KEYS)}."
        )
    content = first(message, TEXT_KEYS)
    if isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content):
        return "\n".join(str(part["text"]) for part in content if part.get("text"))  # not images
    return content
