"""Decoders that advance one token at a time over a shared prefix, each with its cache.

The caches are never reordered. Every lane's keys are appended to its sequence's cache, and a
mask says which of them are each lane's ancestors.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from generation.bart.network import Bart
from generation.bart.packing import BLOCKED, Grid, Ids, Packed, attend
from generation.decoding.choices import Choices
from generation.settings import DecodingSettings
from runtime.errors import InputError

# Each decoder's hidden states [B, K, D], and which sequences those are [B] -> [B, K, D]
Mix = Callable[[list[Tensor], Tensor], Tensor]


class CachedDecoder:
    def __init__(self, bart: Bart, memory: Packed) -> None:
        self.bart = bart
        self.layers: list[Any] = list(bart.decoder.layers)
        grid = Grid(memory, [[i] for i in range(len(memory.lengths))])
        self.memory = [
            grid.spread(layer.memory(memory.values)).contiguous() for layer in self.layers
        ]
        self.memory_mask = torch.where(grid.owner >= 0, 0.0, BLOCKED)[:, None, None]
        self.cache: list[Tensor] = []  # per layer [2, B, H, capacity, d]

    def reserve(self, capacity: int) -> None:
        self.cache = [m.new_empty(*m.shape[:3], capacity, m.shape[4]) for m in self.memory]

    def step(self, tokens: Tensor, position: int, mask: Tensor) -> Tensor:
        """[B, K] tokens -> [B, K, D]. `mask` [B, 1, K, S] covers the cache with them in it."""
        end, lanes = mask.shape[-1], tokens.shape[1]

        def by_head(x: Tensor) -> Tensor:
            return x.unflatten(0, tokens.shape).permute(2, 0, 3, 1, 4)  # [parts, B, H, K, d]

        def by_token(x: Tensor) -> Tensor:
            return x.transpose(1, 2).flatten(0, 1).flatten(1)

        def own(cache: Tensor, qkv: Tensor) -> Tensor:
            qkv = by_head(qkv)
            cache[:, :, :, end - lanes : end] = qkv[1:]
            return by_token(attend(qkv[0], cache[0, :, :, :end], cache[1, :, :, :end], mask))

        def across(memory: Tensor, query: Tensor) -> Tensor:
            return by_token(attend(by_head(query)[0], memory[0], memory[1], self.memory_mask))

        x = self.bart.look_up(tokens.flatten())
        x = self.bart.decoder.enter(x, tokens.new_tensor([position]))
        for layer, cache, memory in zip(self.layers, self.cache, self.memory, strict=True):
            x = layer(x, partial(own, cache), partial(across, memory))
        return x.unflatten(0, tokens.shape)

    def keep(self, rows: Tensor, used: int) -> None:
        """Only a sequence that changes its place is copied."""
        moved = (rows != torch.arange(len(rows), device=rows.device)).nonzero()[:, 0]
        for stored in (*self.memory, *(cache[:, :, :, :used] for cache in self.cache)):
            stored[:, moved] = stored[:, rows[moved]]
        self.memory = [memory[:, : len(rows)] for memory in self.memory]
        self.cache = [cache[:, : len(rows)] for cache in self.cache]
        self.memory_mask = self.memory_mask[rows]


class Steps:
    """What a search drives."""

    def __init__(self, decoders: Sequence[CachedDecoder], mix: Mix, output: nn.Module) -> None:
        self.decoders, self.mix, self.output = decoders, mix, output
        mask = decoders[0].memory_mask
        self.rows = torch.arange(len(mask), device=mask.device)  # the sequences still running
        self.ancestry = mask.new_zeros(len(mask), 1, 0)  # [B, K, S]
        self.position = 0

    @classmethod
    def alone(cls, bart: Bart, memory: Packed) -> Steps:
        return cls([CachedDecoder(bart, memory)], lambda hidden, _: hidden[0], bart.output)

    def start(self, histories: Sequence[Ids], settings: DecodingSettings) -> Tensor:
        """Feed BART's two-token prefix. Returns the first token's logits, [B, 1, choices]."""
        max_tokens = settings.max_tokens
        for decoder in self.decoders:
            if max_tokens + 2 > (positions := decoder.bart.shape.decoder.positions):
                raise InputError(f"Lower [decoding] max_tokens: the model allows {positions - 2}.")
            decoder.reserve(2 + settings.lanes * max_tokens)
        bart, zeros = self.decoders[0].bart, torch.zeros_like(self.rows)[:, None]
        self.choices = Choices(bart, self.output, histories, settings.shortlist)
        self.form = self.choices.form
        self._feed(zeros + bart.vocabulary.form.start, zeros)
        return self.advance(zeros + self.form.bos, zeros)

    def advance(self, columns: Tensor, parents: Tensor) -> Tensor:
        """Lane k of each sequence becomes lane `parents[k]` followed by `columns[k]`."""
        hidden = self._feed(self.choices.tokens[columns], parents)
        return self.choices.logits(self.mix(hidden, self.rows), self.rows)

    def keep(self, rows: Tensor) -> None:
        self.rows, self.ancestry = self.rows[rows], self.ancestry[rows]
        for decoder in self.decoders:
            decoder.keep(rows, self.ancestry.shape[-1])

    def _feed(self, tokens: Tensor, parents: Tensor) -> list[Tensor]:
        itself = BLOCKED * (1 - torch.eye(tokens.shape[1], device=tokens.device))
        inherited = self.ancestry.take_along_dim(parents[:, :, None], dim=1)
        self.ancestry = torch.cat([inherited, itself.expand(len(tokens), -1, -1)], dim=2)
        hidden = [d.step(tokens, self.position, self.ancestry[:, None]) for d in self.decoders]
        self.position += 1
        return hidden
