"""Greedy, beam and sampled search. Each sequence's result depends on that sequence alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from generation.bart.packing import Ids
from generation.bart.vocabulary import Format
from generation.decoding.steps import Steps
from generation.settings import DecodingSettings

_BLOCK = 64

Ending = tuple[list[int], float]  # a finished reply, without its end token, and its log probability


def search(steps: Steps, settings: DecodingSettings, histories: Sequence[Ids]) -> list[list[int]]:
    """A reply for each sequence, without its end token. `histories` seed the sampling."""
    if settings.lanes > 1:
        found = beam_endings(steps, settings, histories)
        return [best_ending(endings, settings.length_penalty) for endings in found]
    _drive(steps, choice := _Single(histories, settings), histories)
    return [steps.choices.tokens[reply].tolist() for reply in choice.replies]


def beam_endings(
    steps: Steps, settings: DecodingSettings, histories: Sequence[Ids], at_least: int = 0
) -> list[list[Ending]]:
    """Every reply that the beams finish. They go on for `at_least` tokens in any case."""
    _drive(steps, choice := _Beam(len(histories), settings, at_least), histories)
    tokens = steps.choices.tokens
    return [[(tokens[ids].tolist(), total) for ids, total in own] for own in choice.endings]


def best_ending(endings: list[Ending], length_penalty: float) -> list[int]:
    return max(endings, key=lambda e: e[1] / (len(e[0]) + 1) ** length_penalty)[0]


def _drive(steps: Steps, choice: _Single | _Beam, histories: Sequence[Ids]) -> None:
    settings = choice.settings
    logits = steps.start(histories, settings)
    prefix = steps.rows.new_zeros(len(steps.rows), 1, 0)  # [B, K, tokens so far]
    while True:
        scores = logits.log_softmax(-1, dtype=torch.float32) if choice.adds_scores else logits
        _forbid(scores, prefix, steps.form, settings)
        tokens, parents, ended = choice.choose(scores, prefix, steps)
        if ended.all():
            return
        prefix = torch.cat([prefix.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)
        if ended.any():
            rows = _close_up(ended)
            prefix, tokens, parents = prefix[rows], tokens[rows], parents[rows]
            steps.keep(rows)
        logits = steps.advance(tokens, parents)


def _close_up(ended: Tensor) -> Tensor:
    """The rows that go on. The last ones fill the gaps, so that the others need not move."""
    going = (~ended).nonzero()[:, 0]
    rows = torch.arange(len(going), device=going.device)
    rows[ended[: len(going)]] = going[going >= len(going)]
    return rows


class _Single:
    """One lane: the best token, or a drawn one."""

    adds_scores = False

    def __init__(self, histories: Sequence[Ids], settings: DecodingSettings) -> None:
        self.settings = settings
        self.replies: list[list[int]] = [[] for _ in histories]
        if settings.strategy == "sample":
            streams = (np.random.default_rng([settings.seed, *ids]) for ids in histories)
            self.draws = torch.tensor(
                np.stack([s.random(settings.max_tokens + 1) for s in streams])
            )

    def choose(self, scores: Tensor, prefix: Tensor, steps: Steps) -> tuple[Tensor, Tensor, Tensor]:
        if self.settings.strategy == "sample":
            tokens = self._draw(scores, self.draws[steps.rows.cpu(), prefix.shape[2]])
        else:
            tokens = best(scores, 1)[1][:, 0]
        ended = tokens[:, 0] == steps.form.eos
        for row, reply in zip(steps.rows[ended].tolist(), prefix[ended, 0].tolist(), strict=True):
            self.replies[row] = reply
        return tokens, torch.zeros_like(tokens), ended

    def _draw(self, scores: Tensor, uniform: Tensor) -> Tensor:
        top, tokens = best(scores[:, 0], min(self.settings.top_k, scores.shape[-1]))
        chances = (top.float() / self.settings.temperature).softmax(-1)
        total = (chances * (chances.cumsum(-1) - chances < self.settings.top_p)).cumsum(-1)
        mark = uniform.float().to(total.device)[:, None] * total[:, -1:]
        return tokens.gather(1, (total < mark).sum(-1, keepdim=True))


class _Beam:
    """A sequence ends when K of its beams have, as under `early_stopping` in transformers."""

    adds_scores = True

    def __init__(self, count: int, settings: DecodingSettings, at_least: int) -> None:
        self.settings, self.at_least = settings, at_least
        self.endings: list[list[Ending]] = [[] for _ in range(count)]
        self.totals: Tensor | None = None  # [all sequences, K] log probabilities

    def choose(self, scores: Tensor, prefix: Tensor, steps: Steps) -> tuple[Tensor, Tensor, Tensor]:
        width, length = self.settings.beams, prefix.shape[2]
        if self.totals is None:
            self.totals = scores.new_zeros(len(scores), width)
        top, tokens = best(scores, width + 1)  # a lane ends in one way only, so K others go on
        top = top + self.totals[steps.rows, : scores.shape[1], None]
        top, order = top.flatten(1).topk(min(2 * width, top[0].numel()))
        tokens, parents = tokens.flatten(1).gather(1, order), order // (width + 1)

        ends = tokens == steps.form.eos
        rows, ranks = (ends & top.isfinite())[:, :width].nonzero().T
        for row, total, reply in zip(
            steps.rows[rows].tolist(),
            top[rows, ranks].tolist(),
            prefix[rows, parents[rows, ranks]].tolist(),
            strict=True,
        ):
            self.endings[row].append((reply, total))

        self.totals[steps.rows], going = top.masked_fill(ends, -torch.inf).topk(width)
        enough = [len(own) >= width and length >= self.at_least for own in self.endings]
        ended = ends.new_tensor(enough)[steps.rows]
        ended |= length == self.settings.max_tokens
        return tokens.gather(1, going), parents.gather(1, going), ended


def best(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(count)`, looking only inside the blocks with the highest maxima."""
    size = scores.shape[-1]
    whole = size // _BLOCK * _BLOCK
    if whole < 4 * count * _BLOCK:
        return scores.topk(count)
    blocks = scores[..., :whole].unflatten(-1, (-1, _BLOCK)).amax(-1).topk(count).indices
    inside = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)).flatten(-2)
    rest = torch.arange(whole, size, device=scores.device).expand(*inside.shape[:-1], -1)
    candidates = torch.cat([inside, rest], dim=-1)
    top, order = scores.gather(-1, candidates).topk(count)
    return top, candidates.gather(-1, order)


def _forbid(scores: Tensor, prefix: Tensor, form: Format, settings: DecodingSettings) -> None:
    """In place: no special token, no empty or overlong reply, and no repeated n-gram."""
    length, n = prefix.shape[2], settings.no_repeat_ngram
    if length == settings.max_tokens:
        scores.fill_(-torch.inf)[..., form.eos] = 0
        return
    scores[..., form.never if length else [*form.never, form.eos]] = -torch.inf
    if 0 < n <= length:
        grams = prefix.unfold(2, n, 1)  # [B, K, count, n]
        repeats = (grams[..., :-1] == prefix[:, :, None, length - n + 1 :]).all(-1)
        scores.scatter_(2, torch.where(repeats, grams[..., -1], form.bos), -torch.inf)
