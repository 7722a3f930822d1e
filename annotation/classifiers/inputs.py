"""Turns as the encoder's input, with its own special tokens and side of padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from annotation.classifiers.echoes import Echoes
from runtime.spacing import ordinary_spacing

Tokens = np.ndarray  # [tokens, 3]: id, segment and mark


@dataclass(frozen=True)
class Encoded:
    """A table of triples as a head's distinct inputs, and which of them stands at each place."""

    tokens: list[Tokens]
    places: np.ndarray  # [triples, inputs of a triple]

    def save(self, path: Path) -> None:
        ends = np.cumsum(list(map(len, self.tokens)))
        np.savez(path, tokens=np.concatenate(self.tokens), ends=ends, places=self.places)

    @classmethod
    def load(cls, path: Path) -> Encoded:
        with np.load(path) as stored:
            return cls(np.split(stored["tokens"], stored["ends"][:-1]), stored["places"])


class Encoder:
    def __init__(self, tokenizer: Any, config: Any, max_turn_tokens: int) -> None:
        self.tokenizer, self.max_turn_tokens = tokenizer, max_turn_tokens
        self.echoes = Echoes(tokenizer)
        self.has_segments = getattr(config, "type_vocab_size", 2) > 1 and (
            "token_type_ids" in tokenizer.model_input_names or config.model_type == "xlnet"
        )
        # XLNet classifies from the last position, whatever its tokenizer's files say.
        self.pads_left = config.model_type == "xlnet"
        # The tokenizer's own frame around a pair: its special tokens, and None for each text.
        sample = tokenizer("a", "b", return_token_type_ids=True)
        self.frame: list[tuple[int | None, int | None, int]] = []
        for piece in zip(
            sample.sequence_ids(), sample["input_ids"], sample["token_type_ids"], strict=True
        ):
            text, token, segment = piece
            part = (text, token if text is None else None, segment)
            if text is None or part not in self.frame:
                self.frame.append(part)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)

    def encode(self, inputs: Sequence[tuple[str, ...]]) -> list[Tokens]:
        """Each turn is tokenised once, respaced so that every copy of a corpus reads alike."""
        turns = list(dict.fromkeys(turn for turns in inputs for turn in turns))
        ids: dict[str, list[int]] = {}
        for start in range(0, len(turns), 10_000):
            chunk = turns[start : start + 10_000]
            encoded = self.tokenizer(
                [ordinary_spacing(turn) for turn in chunk],
                add_special_tokens=False,
                split_special_tokens=True,
                return_attention_mask=False,
                return_token_type_ids=False,
            )
            ids |= zip(chunk, map(self._shorten, encoded["input_ids"]), strict=True)
        return [self._join([ids[turn] for turn in turns]) for turns in inputs]

    def pad(self, batch: Sequence[Tokens], device: torch.device) -> dict[str, Tensor]:
        width = max(map(len, batch))
        padded = np.zeros((4, len(batch), width), dtype=np.int64)
        padded[0] = self.tokenizer.pad_token_id
        for row, tokens in enumerate(batch):
            at = slice(width - len(tokens), None) if self.pads_left else slice(len(tokens))
            padded[:3, row, at], padded[3, row, at] = tokens.T, 1
        ids, segments, marks, mask = torch.from_numpy(padded).to(device)
        inputs = {"input_ids": ids, "marks": marks, "attention_mask": mask}
        return inputs | {"token_type_ids": segments} if self.has_segments else inputs

    def _shorten(self, ids: list[int]) -> list[int]:
        """A turn takes up the last one at its start, and sets up the next at its end."""
        half = self.max_turn_tokens // 2
        return ids if len(ids) <= self.max_turn_tokens else ids[:half] + ids[-half:]

    def _join(self, turns: list[list[int]]) -> Tokens:
        second = (
            turns[1] if len(turns) == 2 else [*turns[1], self.tokenizer.sep_token_id, *turns[2]]
        )
        marked = self.echoes.marks(turns[0], second)
        ids: list[Any] = []
        segments: list[int] = []
        marks: list[int] = []
        past_first = 0
        for text, token, segment in self.frame:
            piece = [token] if text is None else (turns[0], second)[text]
            ids += piece
            segments += [segment] * len(piece)
            marks += [past_first] if text is None else marked[text]
            past_first |= text == 0
        return np.array([ids, segments, marks], dtype=np.int32).T
