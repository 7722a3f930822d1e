"""One dialogue as a reader finds it, and the checks that every shape shares."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from annotation.corpora.files import split_called
from annotation.sheets import cell_text
from runtime.errors import InputError

MAX_TURN_CHARACTERS = 20_000

DAILYDIALOG, WOW, CUSTOM = "dailydialog", "wow", "custom"


@dataclass(frozen=True, slots=True)
class Dialogue:
    corpus: str
    turns: tuple[str, ...]
    split: str | None
    own_id: str  # empty unless the file gives one


def dialogue(
    where: str, corpus: str, turns: Iterable[Any], split: Any = None, own_id: Any = None
) -> Dialogue:
    """Check and tidy what a reader found. Blank turns are left out."""
    texts = (turn_text(f"{where}, turn {number}", turn) for number, turn in enumerate(turns, 1))
    return Dialogue(corpus, tuple(filter(None, texts)), split_of(where, split), cell_text(own_id))


def turn_text(where: str, turn: Any) -> str:
    if isinstance(turn, (list, dict, bytes)):
        raise InputError(f"{where}: a turn must be text, not {str(turn)[:60]}. Give it as text.")
    text = cell_text(turn).replace("\r\n", "\n")
    if len(text) > MAX_TURN_CHARACTERS:
        raise InputError(
            f"{where}: the turn has {len(text):,} characters and the limit is "
            f"{MAX_TURN_CHARACTERS:,}. Shorten it, or check that the turns are separated."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{where}: {text[error.start]!r} is half of a character, often a cut-off emoji. "
            "Remove it."
        ) from error
    return text


def split_of(where: str, value: Any) -> str | None:
    word = cell_text(value)
    split = split_called(word)
    if word and not split:
        raise InputError(f"{where}: the split is {word!r}. Use train, validation or test.")
    return split
