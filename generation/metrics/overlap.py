"""BLEU as the paper computes it, and standard sacreBLEU and chrF, all by sacrebleu."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from runtime.spacing import ordinary_spacing

OVERLAP_SCORES = ("bleu1", "bleu2", "bleu3", "bleu4", "sacrebleu", "chrf")


class Overlap:
    """Turns replies into a row of counts each, and any sum of rows into scores."""

    def __init__(self, references: Sequence[str]) -> None:
        known = [references]
        self.paper = BLEU(
            lowercase=True, tokenize="none", smooth_method="none", force=True, references=known
        )
        self.standard = BLEU(force=True, references=known)
        self.chrf = CHRF(references=known)

    def counts(self, replies: Sequence[str]) -> np.ndarray:
        metrics = (self.paper, self.standard, self.chrf)
        return np.hstack([m._extract_corpus_statistics(replies, None) for m in metrics])

    def scores(self, total: np.ndarray) -> dict[str, float]:
        paper, standard, chrf = (part.tolist() for part in np.split(total.astype(int), (10, 20)))
        lengths, matched, offered = paper[:2], paper[2:6], paper[6:]
        bleu = [
            BLEU.compute_bleu(matched[:n], offered[:n], lengths[0], lengths[1], max_ngram_order=n)
            for n in (1, 2, 3, 4)
        ]
        return {
            **{f"bleu{n}": score.score for n, score in enumerate(bleu, 1)},
            "sacrebleu": self.standard._compute_score_from_stats(standard).score,
            "chrf": self.chrf._compute_score_from_stats(chrf).score,
            "brevity_penalty": bleu[0].bp,
        }

    def signatures(self) -> dict[str, str]:
        named = {"bleu": self.paper, "sacrebleu": self.standard, "chrf": self.chrf}
        return {name: str(metric.get_signature()) for name, metric in named.items()}


class MultiReference:
    """Lower-cased sacreBLEU, all text respaced alike, over the replies that have references."""

    def __init__(self, references: Sequence[list[str] | None]) -> None:
        self.rows = np.flatnonzero([bool(given) for given in references])
        respaced = (map(ordinary_spacing, given) for given in references if given)
        streams = list(zip_longest(*respaced))
        self.bleu = BLEU(lowercase=True, force=True, references=streams)

    def counts(self, replies: Sequence[str]) -> np.ndarray:
        """A row for each reply that has references."""
        said = [ordinary_spacing(replies[row]) for row in self.rows.tolist()]
        return np.array(self.bleu._extract_corpus_statistics(said, None))

    def scores(self, counts: np.ndarray, chosen: np.ndarray) -> dict[str, Any]:
        """`chosen` is a mask over all replies."""
        own = counts[chosen[self.rows]]
        bleu = self.bleu._compute_score_from_stats(own.sum(0).tolist()).score if len(own) else None
        return {"multi_reference_bleu": bleu, "multi_reference_n": len(own)}
