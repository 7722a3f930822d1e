"""Marks the content words that both turns of a pair use.

An encoder needs far more than a few thousand labels to learn to look for them itself.
"""

import re
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

MARKS = 4  # first or second turn, times echoed or not

_ENDING = re.compile(r"(?<=...)(ing|ed|es|s|e)$")


class Echoes:
    def __init__(self, tokenizer: Any) -> None:
        tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        words = ((token or "").lstrip("Ġ▁").lower() for token in tokens)  # without a leading space
        self.stems = [
            _ENDING.sub("", word)
            if word.isalnum() and len(word) > 1 and word not in ENGLISH_STOP_WORDS
            else None
            for word in words
        ]

    def marks(self, first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
        one, other = ([self.stems[token] for token in turn] for turn in (first, second))
        shared = set(one).intersection(other) - {None}
        return [2 * (s in shared) for s in one], [1 + 2 * (s in shared) for s in other]
