"""What the text classifier reads and predicts: each pair, or the triple as in the paper."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from annotation.classifiers.answers import ATTRIBUTES, PAIRS_OF, RELATED
from annotation.schema import ANSWERS, QUESTIONS, TURNS

Turns = tuple[str, ...]


class PairHead:
    """Four yes/no answers about two turns. R-F of one triple is H-R of the next."""

    outputs = len(QUESTIONS)
    pooled = 3  # vectors
    reads_marks = True

    def pool(self, hidden: Tensor, summary: Tensor, turn: Tensor, real: Tensor) -> Tensor:
        """Each turn's mean and their product. From the summary token alone, pretraining stalls."""
        members = torch.stack([real * (1 - turn), real * turn], dim=1).float()  # [batch, 2, tokens]
        first, second = (members @ hidden / members.sum(2, keepdim=True).clamp_min(1)).unbind(1)
        return torch.cat([first, second, first * second], dim=1)

    def inputs(self, triples: pa.Table) -> tuple[list[Turns], np.ndarray]:
        """The distinct inputs, and which of them stands at each place."""
        return _distinct(pair for turns in _turns(triples) for pair in (turns[:2], turns[1:]))

    def loss(self, logits: Tensor, shares: Tensor) -> Tensor:
        return _yes_no_loss(logits, shares)

    def chances(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()


class TripleHead(PairHead):
    """A softmax over relations 1 to 3, and the six attributes that the tree needs."""

    outputs = 3 + len(ATTRIBUTES)
    pooled = 1
    reads_marks = False

    def pool(self, hidden: Tensor, summary: Tensor, turn: Tensor, real: Tensor) -> Tensor:
        return summary

    def inputs(self, triples: pa.Table) -> tuple[list[Turns], np.ndarray]:
        return _distinct(_turns(triples))

    def loss(self, logits: Tensor, shares: Tensor) -> Tensor:
        hr, rf = shares[:, RELATED].T
        wanted = torch.stack([hr * (1 - rf), (1 - hr) * rf, hr * rf], dim=1).nan_to_num()
        relation = -(wanted * logits[:, :3].log_softmax(1)).sum()
        return relation + _yes_no_loss(logits[:, 3:], shares[:, ATTRIBUTES])

    def chances(self, logits: Tensor) -> Tensor:
        chances = logits.new_empty(len(logits), len(ANSWERS))
        pairs = logits.new_tensor(PAIRS_OF[1:])
        chances[:, RELATED] = (logits[:, :3].softmax(1)[:, :, None] * pairs).sum(1)
        chances[:, ATTRIBUTES] = logits[:, 3:].sigmoid()
        return chances


HEADS = {"pair": PairHead(), "triple": TripleHead()}


def _yes_no_loss(logits: Tensor, shares: Tensor) -> Tensor:
    known = ~shares.isnan()
    return binary_cross_entropy_with_logits(logits[known], shares[known], reduction="sum")


def _turns(triples: pa.Table) -> Iterable[Turns]:
    return zip(*(triples[turn].to_pylist() for turn in TURNS), strict=True)


def _distinct(inputs: Iterable[Turns]) -> tuple[list[Turns], np.ndarray]:
    index: dict[Turns, int] = {}
    places = [index.setdefault(turns, len(index)) for turns in inputs]
    return list(index), np.array(places)
