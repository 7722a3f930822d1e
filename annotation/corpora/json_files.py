"""JSON files: one list of records, which is streamed, a record a line, or a single record."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

import ijson

from annotation.corpora.records import as_record
from annotation.sheets import Row
from annotation.sources import Source
from runtime.errors import InputError

_PEEK = 1 << 20
_LIST_OF_RECORDS = re.compile(rb"\s*\[\s*[\[{\]]")
_LIST_A_LINE = re.compile(rb"\s*\[[^\n]*\]\s*\n\s*\[")
_INDENTED = re.compile(rb"\s*[\[{] *[\r\n]")


def json_rows(source: Source) -> Iterator[Row]:
    return (Row(where, as_record(value)) for where, value in json_values(source))


def json_values(source: Source) -> Iterator[tuple[str, Any]]:
    """Each record of the file, after the place where it stands."""
    start = source.stream.read(_PEEK)
    head = start.removeprefix(codecs.BOM_UTF8)
    indented = _INDENTED.match(head)
    is_list = _LIST_OF_RECORDS.match(head) and not _LIST_A_LINE.match(head)
    if is_list and (indented or source.suffix == ".json"):
        source.stream.seek(len(start) - len(head))
        yield from _items(source)
    elif indented:
        yield source.shown, source.parse_json(source.text())
    else:
        for number, line in source.lines():
            yield f"{source.shown}, line {number}", source.parse_json(line, number)


def _items(source: Source) -> Iterator[tuple[str, Any]]:
    number = 0
    try:
        for number, item in enumerate(ijson.items(source.stream, "item"), 1):
            yield f"{source.shown}, item {number}", item
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source.shown}, after item {number}: this is not valid UTF-8 JSON "
            f"({str(error).splitlines()[0][:80]}). Repair it, or copy the file again."
        ) from error
