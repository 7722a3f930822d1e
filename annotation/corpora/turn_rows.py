"""The shape with one turn a row, in which an id ties the rows of a dialogue together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from annotation.corpora.dialogue import CUSTOM, Dialogue, dialogue, split_of, turn_text
from annotation.corpora.messages import TEXT_KEYS, first, spoken
from annotation.corpora.records import ID_KEYS, SPLIT_KEYS
from annotation.sheets import Row, cell_number, cell_text
from runtime.errors import InputError

_ID_COLUMNS = (*ID_KEYS[:-1], "dialogue", "dialog", "conversation", "id")
_TURN_COLUMNS = (
    *("turn", "turn_id", "turn_index", "turn_idx", "turn_number", "turn_no"),
    *("utterance_id", "utterance_idx", "utt_idx", "message_index", "position", "order"),
)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")


def has_turn_columns(names: Set[str]) -> bool:
    return not names.isdisjoint(_ID_COLUMNS) and not names.isdisjoint(TEXT_KEYS)


def read_turn_rows(rows: Iterable[Row]) -> Iterator[Dialogue]:
    """Dialogues in order of first appearance; turns by number if there is one, else by row."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[_dialogue_id(row), split_of(row.where, first(row.cells, SPLIT_KEYS))].append(row)
    for (own_id, split), turns in grouped.items():
        turns = _in_order(own_id, turns)
        where = turns[0].where
        texts = zip(turns, spoken(where, [row.cells for row in turns]), strict=True)
        yield dialogue(where, CUSTOM, [turn_text(row.where, t) for row, t in texts], split, own_id)


def _dialogue_id(row: Row) -> str:
    column = next((name for name in _ID_COLUMNS if name in row.cells), _ID_COLUMNS[0])
    own_id = cell_text(row.cells.get(column))
    if not own_id:
        raise InputError(f"{row.where}: {column} is blank. Give every turn its dialogue's id.")
    if _ROUNDED.fullmatch(own_id):
        raise InputError(
            f"{row.where}: {column} is {own_id}: a spreadsheet rounded the id, which merges "
            "dialogues. Copy the ids in again from the original, with the column formatted as text."
        )
    return own_id


def _in_order(own_id: str, rows: list[Row]) -> list[Row]:
    column = next((name for name in _TURN_COLUMNS if name in rows[0].cells), None)
    if column is None:
        return rows
    numbered: dict[float, Row] = {}
    for row in rows:
        value = cell_text(row.cells.get(column))
        number = cell_number(value)
        if number is None:
            raise InputError(
                f"{row.where}: {column} is {value!r}. Give every turn a number, or "
                "remove the column to use the order of the rows."
            )
        other = numbered.setdefault(number, row)
        if other is not row:
            raise InputError(
                f"{row.where}: dialogue {own_id} already has {column} {value}, in {other.where}. "
                "Remove the repeat, or remove the column to use the order of the rows."
            )
    return [numbered[number] for number in sorted(numbered)]
