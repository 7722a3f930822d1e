"""CSV, TSV and Parquet files: a turn a row, or a dialogue a row with its turns in one cell."""

import ast
import json
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any

from annotation.corpora.eou import END_OF_TURN
from annotation.corpora.records import TURNS_KEYS
from annotation.corpora.turn_rows import has_turn_columns
from annotation.sheets import Row, read_rows
from annotation.sources import Source

_COLUMNS = (
    "the columns dialogue_id and text, with a turn a row, or a column of lists called one of "
    + ", ".join(TURNS_KEYS)
)
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_PRINTED_STRINGS = re.compile(rf"\[\s*(?:(?:{_STRING})\s*(?:,\s*)?)*\]")


def sheet_rows(source: Source) -> Iterator[Row]:
    for row in read_rows(source, _is_header, _COLUMNS):
        lists = {key: _parsed(row.cells[key]) for key in TURNS_KEYS if key in row.cells}
        yield Row(row.where, row.cells | lists)


def _is_header(names: Set[str]) -> bool:
    return has_turn_columns(names) or not names.isdisjoint(TURNS_KEYS)


def _parsed(cell: Any) -> Any:
    """The list in a cell as JSON, Python or NumPy prints it; anything else as it is."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if not text.startswith("["):
        return text.split(END_OF_TURN) if END_OF_TURN in text else cell
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError):
        # NumPy prints no commas, and Python would join the neighbouring strings into one.
        if _PRINTED_STRINGS.fullmatch(text):
            return [ast.literal_eval(string) for string in re.findall(_STRING, text)]
        if text.startswith("[{"):
            return ast.literal_eval(text)
    return cell
