"""BART's encoder and decoder stacks. The caller says how attention is laid out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import Tensor, nn
from torch.nn.functional import gelu

from generation.bart.packing import Layout, Packed
from runtime.dropout import Dropout

Attend = Callable[[Tensor], Tensor]  # projections [N, parts, H, d] -> context [N, D]


@dataclass(frozen=True)
class StackShape:
    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int


class Layer(nn.Module):
    def __init__(self, shape: StackShape, reads_memory: bool) -> None:
        super().__init__()
        width, self.head_shape = shape.width, (-1, shape.heads, shape.width // shape.heads)
        self.qkv, self.self_out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.self_norm = nn.LayerNorm(width)
        if reads_memory:
            self.cross_q, self.cross_kv = nn.Linear(width, width), nn.Linear(width, 2 * width)
            self.cross_out, self.cross_norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, shape.inner_width)
        self.fc2 = nn.Linear(shape.inner_width, width)
        self.final_norm, self.dropout = nn.LayerNorm(width), Dropout(0.0)

    def forward(self, x: Tensor, own: Attend, across: Attend | None = None) -> Tensor:
        context = own(self.qkv(x).unflatten(1, self.head_shape))
        x = self.self_norm(x + self.dropout(self.self_out(context)))
        if across:
            context = across(self.cross_q(x).unflatten(1, self.head_shape))
            x = self.cross_norm(x + self.dropout(self.cross_out(context)))
        return self.final_norm(x + self.dropout(self.fc2(gelu(self.fc1(x)))))

    def memory(self, states: Tensor) -> Tensor:
        """The encoder's states [N, D] -> their keys and values [N, 2, H, d]."""
        return self.cross_kv(states).unflatten(1, self.head_shape)


class Stack(nn.Module):
    def __init__(self, shape: StackShape, reads_memory: bool) -> None:
        super().__init__()
        self.positions = nn.Embedding(shape.positions + 2, shape.width)
        self.norm, self.dropout = nn.LayerNorm(shape.width), Dropout(0.0)
        self.layers = nn.ModuleList(Layer(shape, reads_memory) for _ in range(shape.layers))

    def enter(self, embeddings: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(self.norm(embeddings + self.positions(positions + 2)))  # BART's offset

    def forward(self, embeddings: Packed, memory: Packed | None = None) -> Packed:
        """An encoder without `memory`, and a causal decoder with it."""
        own = Layout(embeddings, causal=bool(memory))
        across = Layout(embeddings, memory) if memory else None
        x = self.enter(embeddings.values, embeddings.positions())
        layer: Layer
        for layer in self.layers:  # type: ignore[assignment]
            read = None
            if memory and across:
                read = partial(across.attend_across, layer.memory(memory.values))
            x = layer(x, own.attend_self, read)
        return embeddings.holding(x)
