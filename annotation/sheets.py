"""Rows of CSV, TSV and Parquet files, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Set
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from annotation.sources import Source
from runtime.errors import InputError

DELIMITERS = (",", ";", "\t", "|")
HEADER_WITHIN = 20  # rows: a title and notes may stand above the header

# Text that a spreadsheet would run, or turn into a number, date or truth value, is written after
# an apostrophe. Such text that already starts with apostrophes gets one more, so it reads back.
_CONVERTED = re.compile(
    r"'*(?:[\t\r]|\s*[=+\-@]|(?=\D*\d)[\d\s.,:/%$€£()eE+-]+\Z|(?i:true|false)\Z)"
)

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]\d\d)?")

csv.field_size_limit(2**31 - 1)  # callers refuse a huge turn themselves, with a better message

HeaderTest = Callable[[Set[str]], bool]


class Row(NamedTuple):
    where: str  # file and line, for messages
    cells: dict[str, Any]  # by `column_name`; always text in CSV and TSV


def column_name(heading: str) -> str:
    """`" HR Topic-Shift"` is the column `hr_topic_shift`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def cell_text(value: Any) -> str:
    """A cell as a CSV file would give it: stripped text, empty for a missing value."""
    if isinstance(value, float) and (value != value or value.is_integer()):
        value = None if value != value else int(value)
    return "" if value is None else str(value).strip()


def cell_number(value: Any) -> float | None:
    """The number in a cell, with a decimal point or comma; None if it holds anything else."""
    text = cell_text(value).replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def read_rows(source: Source, is_header: HeaderTest, expected: str) -> Iterator[Row]:
    """The non-empty rows under the row whose column names pass `is_header`.

    `expected` describes that header to a user whose file lacks it.
    """
    read = _parquet_rows if source.suffix == ".parquet" else _csv_rows
    for row in read(source, is_header, expected):
        if any(map(cell_text, row.cells.values())):
            yield row


def write_csv(table: pa.Table, path: Path) -> None:
    """Write CSV whose text stays text in a spreadsheet, and which `read_rows` gives back."""
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_guard, table.column_names))
        for row in table.to_pylist():
            writer.writerow(map(_guard, row.values()))


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _CONVERTED.match(value) else value


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _CONVERTED.match(cell) else cell


def _parquet_rows(source: Source, is_header: HeaderTest, expected: str) -> Iterator[Row]:
    try:
        table = pq.ParquetFile(source.stream).read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.shown} is not a whole Parquet file ({error}). Copy or export it again."
        ) from error
    names = _column_names(table.column_names, source.shown)
    if not is_header(set(names)):
        raise InputError(f"{source.shown} has the columns {', '.join(names)}. It needs {expected}.")
    for number, cells in enumerate(table.rename_columns(names).to_pylist(), 1):
        yield Row(f"{source.shown}, row {number}", cells)


def _csv_rows(source: Source, is_header: HeaderTest, expected: str) -> Iterator[Row]:
    text = source.text()
    delimiter, position = _find_header(source, text, is_header, expected)
    records = islice(_records(source, text, delimiter, strict=True), position, None)
    where, header = next(records)
    names = _column_names(header, where)
    width = max(index for index, name in enumerate(names, 1) if name)
    for where, record in records:
        if record == header or not "".join(record).strip():  # files pasted together repeat it
            continue
        if len(record) < width or "".join(record[width:]).strip():
            raise InputError(
                f"{where}: the row has {len(record)} cells and the header has {width}. Give "
                f"every row all its cells, and put text that holds {delimiter!r} in double quotes."
            )
        yield Row(where, {n: _unguard(cell) for n, cell in zip(names, record, strict=False) if n})


def _find_header(
    source: Source, text: str, is_header: HeaderTest, expected: str
) -> tuple[str, int]:
    """The delimiter and position of the fullest early row that passes, so not a mere title."""
    headers = [
        (len(names - {""}), delimiter, position)
        for delimiter in DELIMITERS
        for position, (_, record) in enumerate(
            islice(_records(source, text, delimiter, strict=False), HEADER_WITHIN)
        )
        if is_header(names := set(map(column_name, record)))
    ]
    if headers:
        return max(headers, key=lambda header: header[0])[1:]
    if not text.strip():
        raise InputError(f"{source.shown} is empty. Fill it in, or remove it.")
    raise InputError(
        f"{source.shown}, line 1: no header found; the file starts "
        f"{text.strip()[:120].splitlines()[0]!r}. It needs {expected}."
    )


def _records(
    source: Source, text: str, delimiter: str, *, strict: bool
) -> Iterator[tuple[str, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            yield f"{source.shown}, line {line}", record
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source.shown}, line {line}: a double quote is not closed, or text follows it "
            f'({error}). Put the whole cell in double quotes, and write "" for a quote inside it.'
        ) from error


def _column_names(header: list[str], where: str) -> list[str]:
    names = [column_name(heading) for heading in header]
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{where}: two columns are called {name}. Remove or rename one.")
    return names
