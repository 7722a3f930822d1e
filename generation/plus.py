"""Beyond the paper: replies of about the corpus's length, and their reranking by relevance."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
import pyarrow as pa

from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.decoding.batching import Decoder
from generation.decoding.search import Ending
from generation.schema import REPLIES, beside, rows_for
from generation.settings import PlusSettings, RerankingSettings

CANDIDATES = 8
_PAST_USUAL = 1.5  # beams go on to this multiple of the usual length, however many have ended

Candidates = list[tuple[str, float]]  # text and score, the best first
Judge = Callable[[Sequence[tuple[str, str]]], np.ndarray]  # pairs -> chances of being related


def usual_length(bart: Bart, train: pa.Table) -> float:
    return fmean(map(len, bart.vocabulary.turns(train["response"].to_pylist())))


def long_search(
    bart: Bart, decoder: Decoder, histories: Sequence[Ids], usual: float
) -> list[list[Ending]]:
    """Ordinary beams stop after a few short replies, which no length penalty can then lengthen."""
    return decoder.endings(bart, histories, at_least=round(_PAST_USUAL * usual))


def rank(bart: Bart, endings: list[Ending], usual: float, settings: PlusSettings) -> Candidates:
    """By mean log probability, less a charge for missing the length that is aimed at."""
    aim = settings.length_factor * usual
    scored = [
        (total / (len(ids) + 1) - settings.length_weight * abs(len(ids) / aim - 1), ids)
        for ids, total in endings
    ]
    best = sorted(scored, reverse=True)[:CANDIDATES]
    return [(bart.vocabulary.text(ids), score) for score, ids in best]


def rerank(
    examples: pa.Table, proposed: pa.Table, judge: Judge, settings: RerankingSettings
) -> pa.Table:
    """Each candidate gains by the log chance that it is related to the last turn."""
    rows = rows_for(examples, proposed).select(["candidates", "scores"]).to_pylist()
    last = (context[-1] for context in examples["context"].to_pylist())
    pairs = [(turn, text) for turn, r in zip(last, rows, strict=True) for text in r["candidates"]]
    gains = iter(settings.weight * np.log(judge(tuple(pairs)).clip(1e-6)))
    chosen = [np.argmax([score + next(gains) for score in row["scores"]]) for row in rows]
    replies = [row["candidates"][at] for row, at in zip(rows, chosen, strict=True)]
    return beside(examples, REPLIES, replies)
