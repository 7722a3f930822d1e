"""JSON files: one list of dialogues, which is streamed, or a dialogue a line."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

import ijson

from annotation.corpora.dialogue import Dialogue
from annotation.corpora.records import read_record
from annotation.sources import Source
from runtime.errors import InputError

_PEEK = 1 << 20
_LIST_OF_DIALOGUES = re.compile(rb"\s*\[\s*[\[{\]]")
_LIST_A_LINE = re.compile(rb"\s*\[[^\n]*\]\s*\n\s*\[")


def read_json(source: Source) -> Iterator[Dialogue]:
    start = source.stream.read(_PEEK)
    head = start.removeprefix(codecs.BOM_UTF8)
    is_list = _LIST_OF_DIALOGUES.match(head) and not _LIST_A_LINE.match(head)
    if source.suffix == ".json" and is_list:
        source.stream.seek(len(start) - len(head))
        records = _items(source)
    else:
        records = _lines(source)
    return (read_record(where, record) for where, record in records)


def _items(source: Source) -> Iterator[tuple[str, Any]]:
    number = 0
    try:
        for number, item in enumerate(ijson.items(source.stream, "item"), 1):
            yield f"{source.shown}, dialogue {number}", item
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source.shown}, after dialogue {number}: this is not valid UTF-8 JSON "
            f"({str(error).splitlines()[0]}). Repair it, or copy the file again."
        ) from error


def _lines(source: Source) -> Iterator[tuple[str, Any]]:
    for number, line in source.lines():
        yield f"{source.shown}, line {number}", source.parse_json(line, number)
