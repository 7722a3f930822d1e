"""Which files make up a corpus. Imports only the standard library: it runs on every run."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from annotation.folders import data_files, is_clutter
from runtime.errors import InputError

SHEETS = (".csv", ".tsv", ".parquet")
JSON = (".json", ".jsonl", ".ndjson")
TARS = (".tar.gz", ".tgz")
SUFFIXES = (".txt", *JSON, *SHEETS, ".zip", *TARS)

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Shipped beside the dialogues of DailyDialog, Wizard of Wikipedia, ConvLab and Hugging Face.
_SIDE_FILE = re.compile(
    r"dialogues_(act|emotion|topic)(_\w+)?\.txt|(topic_splits|ontology|dataset_infos?)\.json"
)
# Files that repeat a whole corpus, and how the names of the split files beside them start.
_REPEATS = {
    "data.json": ("train.json", "valid_random_split.json", "test_random_split.json"),
    "dialogues_text.txt": ("train.zip", "dialogues_train.txt"),
}


def corpus_files(path: Path) -> list[Path]:
    """The sorted files that reading this file or folder uses."""
    found = data_files(path, SUFFIXES, "dialogues")
    if not path.is_dir():
        return found
    names = dialogue_names([file.relative_to(path) for file in found])
    if not names:
        raise InputError(f"{path} holds only side files, such as acts and emotions: no dialogues.")
    return [path / name for name in names]


def dialogue_names(names: Sequence[PurePath]) -> list[PurePath]:
    """Those names in a folder or an archive that hold dialogues, each dialogue once."""
    present = {name.name.lower() for name in names}
    return [
        name
        for name in names
        if name.name.lower().endswith(SUFFIXES)
        and not is_clutter(name)
        and not _SIDE_FILE.fullmatch(name.name.lower())
        and present.isdisjoint(_REPEATS.get(name.name.lower(), ()))
    ]


def split_called(word: str) -> str | None:
    return _SPLIT_WORDS.get(word.casefold())


def split_in_name(name: PurePath) -> str | None:
    """The split that a file is named for, or else the nearest folder or archive around it."""
    for part in reversed(name.parts):
        named = {split_called(word) for word in re.findall(r"[^\W\d_]+", part)} - {None}
        if named:
            return named.pop() if len(named) == 1 else None
    return None
