"""A file or folder of dialogues, in any supported shape, as one table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, starmap
from pathlib import Path

import pyarrow as pa

from annotation.corpora.archives import read_each
from annotation.corpora.dialogue import CUSTOM, Dialogue
from annotation.corpora.eou import read_eou
from annotation.corpora.files import JSON, split_in_name
from annotation.corpora.json_files import json_rows
from annotation.corpora.overlap import groups
from annotation.corpora.records import read_record, turns_of
from annotation.corpora.sheet_files import sheet_rows
from annotation.corpora.splitting import assign_splits
from annotation.corpora.turn_rows import has_turn_columns, read_turn_rows
from annotation.schema import DIALOGUES, SPLITS
from annotation.sheets import Row
from annotation.sources import Source
from runtime.errors import InputError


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
    files = sorted(read_each(path, _read), key=lambda file: file[0].parts)
    # An archive often lies beside its unpacked files: the same name and content count once.
    distinct = dict.fromkeys((name.name, found) for name, found in files)
    return [dialogue for _, found in distinct for dialogue in found]


def _read(source: Source) -> tuple[Dialogue, ...]:
    if source.suffix == ".txt":
        found = read_eou(source)
    else:
        found = _from_rows(json_rows(source) if source.suffix in JSON else sheet_rows(source))
    named = split_in_name(source.name)
    return tuple(replace(each, split=each.split or named) for each in found if each.turns)


def _from_rows(rows: Iterator[Row]) -> Iterator[Dialogue]:
    """The first row shows whether the file has a turn a row or a dialogue a row."""
    for row in rows:
        if has_turn_columns(row.cells.keys()) and turns_of(row.cells) is None:
            yield from read_turn_rows(chain([row], rows))
        else:
            yield from starmap(read_record, chain([row], rows))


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
