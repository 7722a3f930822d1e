"""One BART generator, and its folder on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import embedding

from generation.bart.layers import Stack, StackShape
from generation.bart.loss import summed_nll
from generation.bart.packing import Ids, Packed
from generation.bart.vocabulary import Format, Vocabulary
from runtime.stored import read_versioned, write_versioned


@dataclass(frozen=True)
class Shape:
    encoder: StackShape
    decoder: StackShape
    tokens: int
    embedding_scale: float


class Bart(nn.Module):
    def __init__(self, shape: Shape, vocabulary: Vocabulary, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.shape, self.vocabulary = shape, vocabulary
        self.exact_tokens = 0  # of `summed_nll`
        with torch.device("meta"):
            self.embeddings = nn.Parameter(torch.empty(shape.tokens, shape.encoder.width))
            self.encoder = Stack(shape.encoder, reads_memory=False)
            self.decoder = Stack(shape.decoder, reads_memory=True)
            self.output = nn.Linear(shape.decoder.width, shape.tokens)
        self.load_state_dict({**weights, "output.weight": weights["embeddings"]}, assign=True)
        self.output.weight = self.embeddings

    def embed(self, sequences: Sequence[Ids]) -> Packed:
        tokens = Packed.of(sequences, self.embeddings.device)
        return tokens.holding(self.look_up(tokens.values))

    def look_up(self, tokens: Tensor) -> Tensor:
        # Sparse, the gradient is added to the output layer's without a second [V, D] table.
        vectors = embedding(tokens, self.embeddings, sparse=tokens.device.type == "cpu")
        return vectors.float() * self.shape.embedding_scale

    def encode(self, histories: Sequence[Ids]) -> Packed:
        return self.encoder(self.embed(histories))

    def decode(self, memory: Packed, turns: Sequence[Ids]) -> Packed:
        """The hidden states that predict each token of each turn, and its end."""
        form = self.vocabulary.form
        inputs = self.embed([[form.start, form.bos, *turn] for turn in turns])
        return self.decoder(inputs, memory).without_first()

    def nll(self, hidden: Packed, turns: Sequence[Ids], output: nn.Linear | None = None) -> Tensor:
        """Summed over tokens. `output` stands in for this generator's own output layer."""
        output = output or self.output
        return summed_nll(output, hidden.values, self.targets(turns), self.exact_tokens)

    def targets(self, turns: Sequence[Ids]) -> Tensor:
        ended = [[*turn, self.vocabulary.form.eos] for turn in turns]
        return Packed.of(ended, self.embeddings.device).values

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        save_file({name: p.data for name, p in self.named_parameters()}, folder / _WEIGHTS)
        self.vocabulary.tokenizer.save(str(folder / _TOKENIZER))
        description = {"shape": asdict(self.shape), "text": asdict(self.vocabulary.form)}
        write_versioned(folder / _DESCRIPTION, description)

    @classmethod
    def load(cls, folder: Path) -> Bart:
        stored = read_versioned(folder / _DESCRIPTION)
        stacks = {side: StackShape(**stored["shape"][side]) for side in ("encoder", "decoder")}
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        vocabulary = Vocabulary(tokenizer, Format(**stored["text"]))
        return cls(Shape(**stored["shape"] | stacks), vocabulary, load_file(folder / _WEIGHTS))


_DESCRIPTION, _WEIGHTS, _TOKENIZER = "bart.json", "model.safetensors", "tokenizer.json"
