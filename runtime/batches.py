"""Inference over many items: in batches of like length, with progress, resumable."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from runtime.memory import Trimmer


def map_batches[T](
    compute: Callable[[list[T]], list[Any]],
    items: Sequence[T],
    lengths: Sequence[int],
    *,
    most_items: int,
    most_tokens: int,
    title: str | None = None,
    journal: Path | None = None,
    mapper: Callable[..., Iterator[Any]] = map,
) -> list[Any]:
    """One JSON-ready result per item, in the items' order.

    Each batch's results are appended to `journal`. A later call with the same items starts
    after the last whole line, even if its batches have another size.
    """
    # Longest first, so that the peak in memory comes at once.
    order = sorted(range(len(items)), key=lambda i: -lengths[i])
    done = _recover(journal) if journal else []
    initial = sum(lengths[i] for i in order[: len(done)])
    batches, start = [], len(done)
    while start < len(order):
        size = max(1, min(most_items, most_tokens // max(1, lengths[order[start]])))
        batches.append(order[start : (start := start + size)])
    trimmer = Trimmer()
    with tqdm(total=sum(lengths), initial=initial, desc=title, disable=not title, **BAR) as bar:
        outputs = mapper(compute, ([items[i] for i in batch] for batch in batches))
        for batch, computed in zip(batches, outputs, strict=True):
            if journal:
                with journal.open("a") as file:
                    file.write(json.dumps(computed) + "\n")
            done += computed
            bar.update(sum(lengths[i] for i in batch))
            trimmer.after_step()
    results = dict(zip(order, done, strict=True))
    return [results[i] for i in range(len(items))]


BAR: dict[str, Any] = {
    "bar_format": "{desc:<28} {percentage:3.0f}% |{bar:24}| {elapsed}, {remaining} left{postfix}",
    "mininterval": 2.0,
    "smoothing": 0.1,
}


def _recover(journal: Path) -> list[Any]:
    journal.parent.mkdir(parents=True, exist_ok=True)
    with journal.open("a+b") as file:
        file.seek(0)
        whole = file.read().rpartition(b"\n")
        file.truncate(len(whole[0]) + len(whole[1]))
    return [result for line in whole[0].splitlines() for result in json.loads(line)]
