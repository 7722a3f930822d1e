"""What the label readers produce: votes, and findings about what could not count."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any

from annotation.corpora.ids import triple_id
from annotation.schema import TURNS
from annotation.sheets import cell_text

RANDOM = "random"
UNDATED = datetime.min.replace(tzinfo=UTC)

ID = re.compile(r"[0-9a-f]{16}")
NUMBER = re.compile(r"[\d.,]+(e[+-]?\d+)?|inf|#num!")  # what spreadsheets make of some ids

Answers = tuple[int | None, ...]  # in the order of schema.ANSWERS


class Rank(IntEnum):
    """A higher rank overrules a lower one. All but the lowest are ground truth."""

    VOTE = 0
    GROUND_TRUTH = 1
    REVIEW = 2
    CORRECTION = 3


@dataclass(frozen=True)
class Vote:
    triple_id: str
    labeller: str
    answers: Answers
    rank: Rank
    sampled_by: str
    text: tuple[str, ...] | None
    where: str
    project: str | None = None
    seconds: float | None = None
    time: datetime = UNDATED


@dataclass(frozen=True, order=True)
class Finding:
    """Something to tell the user. `project` and `task` are empty where they are not known."""

    kind: str
    project: str
    task: str
    detail: str


@dataclass(frozen=True)
class Subject:
    """The triple that a row or a task is about, by its stated id, its text, or both."""

    stated_id: str
    text: tuple[str, ...] | None

    @classmethod
    def of(cls, cells: Mapping[str, Any]) -> Subject:
        text = tuple(cell_text(cells.get(turn)) for turn in TURNS)
        stated = cell_text(cells.get("triple_id")).lower().removeprefix("'")
        return cls(stated, text if all(text) else None)

    @property
    def id(self) -> str:
        return triple_id(*self.text) if self.text else self.stated_id

    @property
    def id_became_number(self) -> bool:
        """Whether the stated id is what a spreadsheet leaves of the true one."""
        if self.text is None:
            return bool(NUMBER.fullmatch(self.stated_id)) and not ID.fullmatch(self.stated_id)
        numbers = NUMBER.fullmatch(self.stated_id) and NUMBER.fullmatch(self.id)
        return bool(numbers) and self.stated_id != self.id

    @property
    def text_was_changed(self) -> bool:
        return self.stated_id not in ("", self.id) and not self.id_became_number


def sampled_by(cells: Mapping[str, Any], rank: Rank) -> str:
    """Reviews and corrections choose their triples on purpose, unless they say otherwise."""
    default = rank.name.lower() if rank >= Rank.REVIEW else RANDOM
    return cell_text(cells.get("sampled_by")).casefold() or default
