"""Decoders that advance one token at a time over a shared prefix, each with its cache.

Every lane's keys are appended to its sequence's cache, and a mask says which of them are each
lane's ancestors. So the caches are copied only when they are full, and not when beams cross.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from generation.bart.network import Bart
from generation.bart.packing import BLOCKED, Grid, Ids, Packed, attend
from generation.decoding.choices import Choices
from generation.settings import DecodingSettings
from runtime.errors import InputError

# Each decoder's hidden states [B, K, D], and which sequences those are [B] -> [B, K, D]
Mix = Callable[[list[Tensor], Tensor], Tensor]
# A cache is read whole, as bf16 products would copy a slice. So it grows a little at a time.
_STEPS_AHEAD = 4


class CachedDecoder:
    def __init__(self, bart: Bart, memory: Packed) -> None:
        self.bart = bart
        self.layers: list[Any] = list(bart.decoder.layers)
        grid = Grid(memory, [[i] for i in range(len(memory.lengths))])
        self.memory = [
            grid.spread(layer.memory(memory.values)).contiguous() for layer in self.layers
        ]
        self.memory_mask = torch.where(grid.owner >= 0, 0.0, BLOCKED)[:, None, None]
        # Per layer [2, B, H, S, d]. `arrange` fills new room with copies of a column.
        self.cache = [torch.zeros_like(memory[:, :, :, :1]) for memory in self.memory]

    def arrange(self, columns: Tensor) -> None:
        """Each sequence's cache becomes its `columns`, [B, S]."""
        parts, count, heads, size, width = self.cache[0].shape
        firsts = size * torch.arange(parts * count * heads, device=columns.device)
        places = (firsts.view(parts, count, heads, 1) + columns[:, None]).flatten()
        self.cache = [
            cache.reshape(-1, width).index_select(0, places).view(parts, count, heads, -1, width)
            for cache in self.cache
        ]

    def step(self, tokens: Tensor, position: int, start: int, mask: Tensor) -> Tensor:
        """[B, K] tokens, cached from column `start` on -> [B, K, D]. `mask` is [B, 1, K, S]."""

        def by_head(x: Tensor) -> Tensor:
            return x.unflatten(0, tokens.shape).permute(2, 0, 3, 1, 4)  # [parts, B, H, K, d]

        def by_token(x: Tensor) -> Tensor:
            return x.transpose(1, 2).flatten(0, 1).flatten(1)

        def own(cache: Tensor, qkv: Tensor) -> Tensor:
            qkv = by_head(qkv)
            cache[:, :, :, start : start + tokens.shape[1]] = qkv[1:]
            return by_token(attend(qkv[0], cache[0], cache[1], mask))

        def across(memory: Tensor, query: Tensor) -> Tensor:
            return by_token(attend(by_head(query)[0], memory[0], memory[1], self.memory_mask))

        x = self.bart.look_up(tokens.flatten())
        x = self.bart.decoder.enter(x, tokens.new_tensor([position]))
        for layer, cache, memory in zip(self.layers, self.cache, self.memory, strict=True):
            x = layer(x, partial(own, cache), partial(across, memory))
        return x.unflatten(0, tokens.shape)

    def keep(self, rows: Tensor) -> None:
        """Only a sequence that changes its place is copied."""
        moved = (rows != torch.arange(len(rows), device=rows.device)).nonzero()[:, 0]
        for stored in (*self.memory, *self.cache):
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
        self.position = self.used = 0  # steps taken, and the columns that they filled

    @classmethod
    def alone(cls, bart: Bart, memory: Packed) -> Steps:
        return cls([CachedDecoder(bart, memory)], lambda hidden, _: hidden[0], bart.output)

    def start(self, histories: Sequence[Ids], settings: DecodingSettings) -> Tensor:
        """Feed BART's two-token prefix. Returns the first token's logits, [B, 1, choices]."""
        max_tokens = settings.max_tokens
        for decoder in self.decoders:
            if max_tokens + 2 > (positions := decoder.bart.shape.decoder.positions):
                raise InputError(f"Lower [decoding] max_tokens: the model allows {positions - 2}.")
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
            decoder.keep(rows)

    def _feed(self, tokens: Tensor, parents: Tensor) -> list[Tensor]:
        lanes = tokens.shape[1]
        self.ancestry = self.ancestry.take_along_dim(parents[:, :, None], dim=1)
        if self.used + lanes > self.ancestry.shape[-1]:
            self._make_room(_STEPS_AHEAD * lanes)
        start, self.used = self.used, self.used + lanes
        self.ancestry[:, :, start : self.used].diagonal(dim1=1, dim2=2).zero_()
        mask = self.ancestry[:, None]
        hidden = [decoder.step(tokens, self.position, start, mask) for decoder in self.decoders]
        self.position += 1
        return hidden

    def _make_room(self, room: int) -> None:
        """The keys of beams that have died out are dropped on the way."""
        alive = self.ancestry.amax(1) == 0
        self.used = int(alive.sum(1).max())
        kept = alive.argsort(dim=1, descending=True, stable=True)[:, : self.used]
        ancestry = self.ancestry.take_along_dim(kept[:, None], dim=2)
        self.ancestry = pad(ancestry, (0, room), value=BLOCKED)
        for decoder in self.decoders:
            decoder.arrange(pad(kept, (0, room)))
