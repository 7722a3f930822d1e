"""The labelling screen's controls, and how their choices become the eight answers."""

from collections.abc import Mapping, Sequence

from annotation.labels.votes import Answers
from annotation.schema import PAIRS

RELEVANCE = {"relevant": 1, "irrelevant": 0}
ATTRIBUTES = ("keywords", "topic_shift", "specific_info")  # in the order of schema.QUESTIONS
CONTROLS = tuple(f"{pair}_{control}" for pair in PAIRS for control in ("relevance", "attributes"))

Choices = Mapping[str, Sequence[str]]  # control -> what is ticked


class InvalidChoices(ValueError):
    """The server accepts through its API what the screen would not."""


def answers_from(choices: Choices) -> Answers:
    answers = []
    for pair in PAIRS:
        relevance = choices.get(f"{pair}_relevance", ())
        if len(relevance) != 1 or relevance[0] not in RELEVANCE:
            given = " and ".join(map(repr, relevance)) or "not answered"
            raise InvalidChoices(f"{pair}_relevance is {given}; choose relevant or irrelevant")
        ticked = choices.get(f"{pair}_attributes", ())
        if unknown := sorted(set(ticked) - set(ATTRIBUTES)):
            raise InvalidChoices(f"{pair}_attributes has the unknown choice {unknown[0]!r}")
        answers += [RELEVANCE[relevance[0]], *(int(name in ticked) for name in ATTRIBUTES)]
    return tuple(answers)
