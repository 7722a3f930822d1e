"""Dist-n: distinct n-grams over all n-grams in a corpus of replies."""

from collections.abc import Iterable


def distinct(replies: Iterable[str], n: int) -> float:
    sentences = (reply.lower().split() for reply in replies)
    grams = [tuple(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1)]
    return 100 * len(set(grams)) / len(grams) if grams else 0.0
