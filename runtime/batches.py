"""Inference over many items: in batches of like length, with progress, resumable."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def map_batches(
    compute: Callable[[list[T]], list[Any]],
    items: Sequence[T],
    lengths: Sequence[int],
    *,
    most_items: int,
    most_tokens: int,
    title: str | None = None,
    journal: Path | None = None,
) -> list[Any]:
    """One JSON-ready result per item, in the items' order.

    Each batch's results are appended to `journal`. A later call with the same items starts
    after the last whole line.
    """
    done = _recover(journal) if journal else []
    results: list[Any] = [None] * len(items)
    with tqdm(total=sum(lengths), desc=title, disable=not title, **BAR) as bar:
        for number, batch in enumerate(_plan(lengths, most_items, most_tokens)):
            if number < len(done):
                computed = done[number]
            else:
                computed = compute([items[i] for i in batch])
                if journal:
                    with journal.open("a") as file:
                        file.write(json.dumps(computed) + "\n")
            for i, result in zip(batch, computed, strict=True):
                results[i] = result
            bar.update(sum(lengths[i] for i in batch))
    return results


BAR: dict[str, Any] = {
    "bar_format": "{desc:<28} {percentage:3.0f}% |{bar:24}| {elapsed}, {remaining} left{postfix}",
    "mininterval": 2.0,
    "smoothing": 0.1,
}


def _plan(lengths: Sequence[int], most_items: int, most_tokens: int) -> Iterator[list[int]]:
    """Longest first, so that the peak in memory comes at once."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        size = max(1, min(most_items, most_tokens // max(1, lengths[order[start]])))
        yield order[start : start + size]
        start += size


def _recover(journal: Path) -> list[list[Any]]:
    journal.parent.mkdir(parents=True, exist_ok=True)
    with journal.open("a+b") as file:
        file.seek(0)
        whole = file.read().rpartition(b"\n")
        file.truncate(len(whole[0]) + len(whole[1]))
    return [json.loads(line) for line in whole[0].splitlines()]
