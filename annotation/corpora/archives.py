"""The files of a corpus one by one, looking inside zip and tar archives."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from annotation.corpora.files import TARS, corpus_files, dialogue_names
from annotation.sources import Source, open_source
from runtime.errors import InputError

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RuntimeError,
)


def read_each[T](path: Path, read: Callable[[Source], T]) -> Iterator[tuple[PurePath, T]]:
    """Apply `read` to every file of dialogues at `path`; give each name with its result."""
    for file in corpus_files(path):
        name = file.relative_to(path if path.is_dir() else path.parent)
        with open_source(file, name, file) as source:
            yield from _unpack(source, read)


def _unpack[T](source: Source, read: Callable[[Source], T]) -> Iterator[tuple[PurePath, T]]:
    try:
        if source.suffix == ".zip":
            with zipfile.ZipFile(source.stream) as zipped:
                members = {PurePath(n): partial(zipped.open, n) for n in zipped.namelist()}
                yield from _members(source, members, read)
        elif source.name.name.lower().endswith(TARS):
            with tarfile.open(fileobj=source.stream) as tar:
                files = {PurePath(m.name): partial(tar.extractfile, m) for m in tar if m.isfile()}
                yield from _members(source, files, read)
        else:
            yield source.name, read(source)
    except _DAMAGE as error:  # zipfile raises RuntimeError for a password
        cause = str(error).partition("\n")[0].rstrip(":") or "it ends early"
        raise InputError(
            f"{source.shown} is cut off, damaged or locked ({cause}). Download or copy it again."
        ) from error


def _members[T](
    archive: Source,
    members: Mapping[PurePath, Callable[[], IO[bytes] | None]],
    read: Callable[[Source], T],
) -> Iterator[tuple[PurePath, T]]:
    for name in dialogue_names(list(members)):
        with members[name]() or io.BytesIO() as stream:
            yield from _unpack(Source(stream, archive.name / name, f"{archive.shown}/{name}"), read)
