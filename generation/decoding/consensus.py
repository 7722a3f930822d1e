"""Minimum-Bayes-risk choice: of several sampled replies, the one most like all the others."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from generation.bart.packing import Ids


def most_agreed(candidates: Sequence[list[int]]) -> list[int]:
    grams = [_grams(ids) for ids in candidates]

    def agreement(own: int) -> float:
        return sum(f1(grams[own], other) for n, other in enumerate(grams) if n != own)

    return candidates[max(range(len(candidates)), key=agreement)]


def f1(one: Counter, other: Counter) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())


def _grams(ids: Ids) -> Counter:
    return Counter([*ids, *pairwise(ids)])
