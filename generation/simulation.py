"""R* and F*: the response and the future that the history alone suggests."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow as pa

from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.decoding.batching import Decoder
from generation.schema import SIMULATIONS, beside
from generation.settings import DecodingSettings
from runtime.hardware import Hardware
from runtime.inference import prepare

_LONGEST = 32


def simulate(
    bart: Bart,
    histories: Sequence[Ids],
    hardware: Hardware,
    shortlist: bool,
    turn: str,
    work: Path | None = None,
) -> list[list[int]]:
    """Training and replying both simulate here, so the model meets the same kind of text."""
    longest = min(_LONGEST, bart.vocabulary.form.max_turn_tokens)
    settings = DecodingSettings(
        strategy="greedy", max_tokens=longest, no_repeat_ngram=3, shortlist=shortlist
    )
    progress = (f"Simulating {turn}s", work / turn) if work else (None, None)
    return Decoder(hardware, settings, *progress).reply(bart, histories)


def simulate_splits(
    forward: Path,
    future: Path,
    splits: Mapping[str, pa.Table],
    decoding: DecodingSettings,
    hardware: Hardware,
    work: Path,
) -> tuple[pa.Table, dict[str, Any]]:
    """The simulations, and how close each split's are to the truth.

    Closer on training than on validation means that a generator has begun to memorise.
    """
    examples = pa.concat_tables(splits.values())
    columns = []
    closeness: dict[str, Any] = {split: {} for split in splits}
    for turn, folder in (("response", forward), ("future", future)):
        bart = Bart.load(folder)
        histories = bart.vocabulary.histories(examples["context"].to_pylist())
        prepare(bart, hardware, decoding.int8)
        columns.append(simulate(bart, histories, hardware, decoding.shortlist, turn, work))
        simulated = iter(columns[-1])
        for split, rows in splits.items():
            pairs = [
                (ids, next(simulated)) for ids in bart.vocabulary.turns(rows[turn].to_pylist())
            ]
            closeness[split][turn] = {
                "exact": 100 * fmean(true == made for true, made in pairs),
                "token_f1": 100 * fmean(_f1(true, made) for true, made in pairs),
            }
    return beside(examples, SIMULATIONS, *columns), closeness


def _f1(one: Ids, other: Ids) -> float:
    return 2 * (Counter(one) & Counter(other)).total() / (len(one) + len(other))
