"""A file or folder of dialogues, in any supported shape, as one table."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from annotation.corpora.archives import read_each
from annotation.corpora.dialogue import CUSTOM, Dialogue
from annotation.corpora.eou import read_eou
from annotation.corpora.files import JSON, split_in_name
from annotation.corpora.json_files import read_json
from annotation.corpora.overlap import groups
from annotation.corpora.splitting import assign_splits
from annotation.schema import DIALOGUES, SPLITS
from annotation.sources import Source
from runtime.errors import InputError

READERS: dict[str, Callable[[Source], Iterator[Dialogue]]] = {
    ".txt": read_eou,
    **dict.fromkeys(JSON, read_json),
}


def read_dialogues(path: Path) -> pa.Table:
    """Every dialogue at `path` as DIALOGUES: by split, and within a split in original order."""
    dialogues = _read_all(path)
    if not dialogues:
        raise InputError(f"{path} holds no dialogues. Give a file or folder that has some.")
    if all(len(dialogue.turns) < 3 for dialogue in dialogues):
        raise InputError(
            f"{path}: none of its {len(dialogues):,} dialogues has three turns, so there is no "
            "triple. Give longer dialogues, or check that turns of one dialogue share an id."
        )
    corpora = {dialogue.corpus for dialogue in dialogues}
    corpus = corpora.pop() if len(corpora) == 1 else CUSTOM
    turns = [dialogue.turns for dialogue in dialogues]
    grouped = groups(turns)
    splits = assign_splits(dialogues, grouped)
    table = pa.table(
        [_ids(dialogues, corpus, splits), [corpus] * len(turns), splits, grouped, turns],
        schema=DIALOGUES,
    )
    return table.take(sorted(range(len(splits)), key=lambda row: SPLITS.index(splits[row])))


def _read_all(path: Path) -> list[Dialogue]:
    # An archive often lies beside its unpacked files: the same name and content count once.
    files = {(name.name, found): None for name, found in sorted(read_each(path, _read), key=_name)}
    return [dialogue for _, found in files for dialogue in found]


def _name(file: tuple[object, object]) -> str:
    return str(file[0])


def _read(source: Source) -> tuple[Dialogue, ...]:
    named = split_in_name(source.name)
    found = READERS[source.suffix](source)
    return tuple(replace(each, split=each.split or named) for each in found if each.turns)


def _ids(dialogues: list[Dialogue], corpus: str, splits: list[str]) -> list[str]:
    """The files' own ids if they tell all dialogues apart, or else positions within each split."""
    own = [dialogue.own_id for dialogue in dialogues]
    if all(own) and len(set(own)) == len(own):
        return own
    before: Counter[str] = Counter()
    ids = []
    for split in splits:
        ids.append(f"{corpus}-{split}-{before[split]:06d}")
        before[split] += 1
    return ids
