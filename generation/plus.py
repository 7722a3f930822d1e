"""Beyond the paper: replies of about the corpus's length, and their reranking by relevance."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
import pyarrow as pa

from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.decoding.search import Ending, beam_endings
from generation.decoding.steps import Steps
from generation.schema import REPLIES, beside, rows_for
from generation.settings import DecodingSettings, PlusSettings, RerankingSettings

CANDIDATES = 8
_PAST_USUAL = 1.5  # beams go on to this multiple of the usual length, however many have ended

Candidates = list[tuple[str, float]]  # text and score, the best first
Judge = Callable[[Sequence[tuple[str, str]]], np.ndarray]  # pairs -> chances of being related


def usual_length(bart: Bart, train: pa.Table) -> float:
    return fmean(map(len, bart.vocabulary.turns(train["response"].to_pylist())))


def long_search(
    steps: Steps, settings: DecodingSettings, histories: Sequence[Ids], usual: float
) -> list[list[Ending]]:
    """Ordinary beams stop after a few short replies, which no length penalty can then lengthen."""
    return beam_endings(steps, settings, histories, at_least=round(_PAST_USUAL * usual))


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
    """Each candidate gains by the log chance that it is related to the last turn.

    No gain is above 0, so a candidate that starts below the first one's total is never judged.
    """
    rows = rows_for(examples, proposed).select(["candidates", "scores"]).to_pylist()
    last = [context[-1] for context in examples["context"].to_pylist()]
    totals = np.full((len(rows), CANDIDATES), -np.inf)

    def weigh(places: list[tuple[int, int]]) -> None:
        if places:
            chances = judge([(last[i], rows[i]["candidates"][k]) for i, k in places])
            for (i, k), gain in zip(places, np.log(chances.clip(1e-6)), strict=True):
                totals[i, k] = rows[i]["scores"][k] + settings.weight * gain

    weigh([(i, 0) for i in range(len(rows))])
    scores = ((i, k, score) for i, row in enumerate(rows) for k, score in enumerate(row["scores"]))
    weigh([(i, k) for i, k, score in scores if k and score > totals[i, 0]])
    replies = [row["candidates"][k] for row, k in zip(rows, totals.argmax(1), strict=True)]
    return beside(examples, REPLIES, replies)
