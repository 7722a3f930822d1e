"""BLEU as the paper computes it, and standard sacreBLEU and chrF, all by sacrebleu."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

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
