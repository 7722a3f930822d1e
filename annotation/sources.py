"""A file being read, with the name that messages call it by."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from runtime.errors import InputError


@dataclass(frozen=True)
class Source:
    stream: IO[bytes]  # seekable
    name: PurePath  # all of the path that a result may depend on
    shown: str

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def text(self) -> str:
        self.stream.seek(0)
        try:
            return self.stream.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.shown}, line {line}: this is not UTF-8 text. Save the file as UTF-8 "
                '(in a spreadsheet, as "CSV UTF-8").'
            ) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, numbered from 1."""
        numbered = enumerate(io.StringIO(self.text(), newline=None), 1)
        return ((number, line.rstrip("\n")) for number, line in numbered if line.strip())

    def parse_json(self, text: str, first_line: int = 1) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{self.shown}, line {first_line + error.lineno - 1}: this is not valid JSON "
                f"({error.msg}, column {error.colno}). Repair it, or export the file again."
            ) from error


@contextmanager
def open_source(path: Path, name: PurePath, shown: Path | str) -> Iterator[Source]:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"{shown} cannot be opened: {error.strerror}.") from error
    with stream:
        yield Source(stream, name, str(shown))
