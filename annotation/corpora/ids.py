"""Ids that follow the words of a text, whatever its case, spacing and punctuation."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")  # the complement of str.isalnum


def fold(text: str) -> str:
    """NFKC, casefolded, letters and digits only."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKC", text).casefold())


def folded_id(folded_turns: Iterable[str]) -> str:
    """The id of turns that are already folded."""
    return hashlib.sha256("\n".join(folded_turns).encode()).hexdigest()[:16]


def triple_id(history: str, response: str, future: str) -> str:
    return folded_id(map(fold, (history, response, future)))
