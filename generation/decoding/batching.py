"""Runs a search over many histories, a batch at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.decoding.search import search
from generation.decoding.steps import Steps
from generation.settings import DecodingSettings
from runtime.batches import map_batches
from runtime.hardware import Hardware


@dataclass(frozen=True)
class Decoder:
    hardware: Hardware
    settings: DecodingSettings
    title: str | None = None  # of the progress bar
    journal: Path | None = None  # for resuming

    def reply(
        self, bart: Bart, histories: Sequence[Ids], find: Callable[..., list[Any]] = search
    ) -> list[Any]:
        def compute(batch: Sequence[Ids]) -> list[Any]:
            return find(Steps.alone(bart, bart.encode(batch)), self.settings, batch)

        return self.map(compute, histories)

    def map(self, compute: Callable[..., list[Any]], *columns: Sequence[Ids]) -> list[Any]:
        """`compute` gets a batch of each column, histories first. Equal rows are run once."""
        rows = [tuple(map(tuple, row)) for row in zip(*columns, strict=True)]
        distinct = list(dict.fromkeys(rows))
        with torch.inference_mode(), self.hardware.autocast():
            results = map_batches(
                lambda batch: compute(*zip(*batch, strict=True)),
                distinct,
                [len(row[0]) for row in distinct],
                most_items=self.hardware.batch_tokens // 3 // self.settings.lanes,
                most_tokens=4 * self.hardware.batch_tokens,
                title=self.title,
                journal=self.journal,
            )
        by_row = dict(zip(distinct, results, strict=True))
        return [by_row[row] for row in rows]
