"""Sequences laid end to end, and attention over them.

Shapes, here and in the rest of the package:
    B sequences, N tokens in all of them, D hidden size, H heads of size d, V vocabulary,
    R rows of attention, each Q queries and S keys wide, K lanes (beams) per sequence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

Ids = Sequence[int]
BLOCKED = -1e9  # finite, so that a padding query with no key gives no NaN


@dataclass(frozen=True)
class Packed:
    values: Tensor  # [N, ...]
    lengths: list[int]  # [B]

    @classmethod
    def of(cls, sequences: Sequence[Ids], device: torch.device) -> Packed:
        tokens = torch.tensor(list(chain.from_iterable(sequences)), device=device)
        return cls(tokens, [len(sequence) for sequence in sequences])

    def holding(self, values: Tensor) -> Packed:
        return Packed(values, self.lengths)

    def owners(self) -> Tensor:
        """[N]: the sequence that each token belongs to."""
        return self._tensor(np.repeat(np.arange(len(self.lengths)), self.lengths))

    def positions(self) -> Tensor:
        return self._tensor(np.concatenate([np.arange(length) for length in self.lengths]))

    def without_first(self) -> Packed:
        kept = np.delete(np.arange(len(self.values)), np.cumsum([0, *self.lengths[:-1]]))
        return Packed(
            self.values.index_select(0, self._tensor(kept)), [n - 1 for n in self.lengths]
        )

    def mean(self) -> Tensor:
        """[B, D]"""
        sums = self.values.new_zeros(len(self.lengths), self.values.shape[1])
        lengths = self._tensor(np.array(self.lengths))
        return sums.index_add(0, self.owners(), self.values) / lengths[:, None]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.values.device)


class Grid:
    """Where each token stands when the sequences are dealt into rows."""

    def __init__(self, packed: Packed, rows: list[list[int]]) -> None:
        lengths, starts = packed.lengths, [0, *accumulate(packed.lengths)]
        width = max(sum(lengths[i] for i in row) for row in rows)
        token = np.zeros((len(rows), width), dtype=np.int64)
        owner = np.full_like(token, -1)
        for number, row in enumerate(rows):
            end = 0
            for i in row:
                span = slice(end, end := end + lengths[i])
                token[number, span], owner[number, span] = np.arange(starts[i], starts[i + 1]), i
        slot = np.flatnonzero(owner >= 0)
        slot = slot[token.ravel()[slot].argsort()]
        device = packed.values.device
        self.token, self.owner, self.slot = (
            torch.from_numpy(array).to(device) for array in (token, owner, slot)
        )

    def spread(self, x: Tensor) -> Tensor:
        """[N, parts, H, d] -> [parts, R, H, width, d]"""
        dealt = x.index_select(0, self.token.flatten()).unflatten(0, self.token.shape)
        return dealt.permute(2, 0, 3, 1, 4)

    def gather(self, x: Tensor) -> Tensor:
        """[R, H, width, d] -> [N, D]"""
        return x.transpose(1, 2).flatten(0, 1).flatten(1).index_select(0, self.slot)


class Layout:
    """Attention within each sequence, with several short sequences sharing a row."""

    def __init__(self, queries: Packed, keys: Packed | None = None, causal: bool = False) -> None:
        rows = _deal(queries.lengths, (keys or queries).lengths)
        self.queries = Grid(queries, rows)
        self.keys = Grid(keys, rows) if keys else self.queries
        allowed = self.queries.owner[:, :, None] == self.keys.owner[:, None, :]  # [R, Q, S]
        self.mask = torch.where(allowed.tril() if causal else allowed, 0.0, BLOCKED)[:, None]

    def attend_self(self, qkv: Tensor) -> Tensor:
        q, k, v = self.queries.spread(qkv)
        return self.queries.gather(attend(q, k, v, self.mask))

    def attend_across(self, kv: Tensor, query: Tensor) -> Tensor:
        (q,), (k, v) = self.queries.spread(query), self.keys.spread(kv)
        return self.queries.gather(attend(q, k, v, self.mask))


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    if q.device.type == "cpu":  # where the fused kernel is no faster, and in bf16 slower
        scores = torch.add(mask, q @ k.transpose(2, 3), alpha=q.shape[-1] ** -0.5)
        return scores.softmax(-1).to(v.dtype) @ v
    return scaled_dot_product_attention(q, k, v, mask.to(q.dtype))


def _deal(queries: list[int], keys: list[int]) -> list[list[int]]:
    """Start each row with the longest sequence left, and fill it up with the shortest."""
    left = sorted(range(len(queries)), key=lambda i: queries[i] + keys[i])
    rows, shortest, room = [], 0, (max(queries), max(keys))
    while shortest < len(left):
        row = [left.pop()]
        q, k = queries[row[0]], keys[row[0]]
        while shortest < len(left):
            q, k = q + queries[left[shortest]], k + keys[left[shortest]]
            if q > room[0] or k > room[1]:
                break
            row.append(left[shortest])
            shortest += 1
        rows.append(row)
    return rows
