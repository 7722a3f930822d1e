"""DailyDialog's original text: a dialogue a line, each turn ending in `__eou__`."""

from collections.abc import Iterator

from annotation.corpora.dialogue import DAILYDIALOG, Dialogue, dialogue
from annotation.sources import Source
from runtime.errors import InputError

END_OF_TURN = "__eou__"


def read_eou(source: Source) -> Iterator[Dialogue]:
    for number, line in source.lines():
        where = f"{source.shown}, line {number}"
        if END_OF_TURN not in line:
            raise InputError(
                f"{where}: there is no {END_OF_TURN}. A .txt file holds one dialogue a line, with "
                f"{END_OF_TURN} after each turn. Repair the line, or move the file away if it is "
                "not dialogues."
            )
        yield dialogue(where, DAILYDIALOG, line.split(END_OF_TURN))
