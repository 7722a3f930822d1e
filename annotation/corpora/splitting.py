"""Splits for dialogues whose files name none."""

from collections.abc import Sequence

from annotation.corpora.dialogue import CUSTOM, Dialogue

_BY_TENTH = ("validation", "test", *["train"] * 8)


def assign_splits(dialogues: Sequence[Dialogue], groups: Sequence[str]) -> list[str]:
    """Keep the splits that are named, and draw the others 80/10/10 from each group's hash.

    A user's own corpus that names no validation or no test split gives it up from training.
    """
    named = {dialogue.split for dialogue in dialogues}

    def split(dialogue: Dialogue, group: str) -> str:
        drawn = _BY_TENTH[int(group, 16) % 10]
        gives_up = dialogue.corpus == CUSTOM and dialogue.split == "train" and drawn not in named
        return drawn if dialogue.split is None or gives_up else dialogue.split

    return list(map(split, dialogues, groups, strict=True))
