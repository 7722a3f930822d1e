"""The trained model, ready to reply. It is given the history and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from generation.bart.packing import Ids, Packed
from generation.decoding.batching import Decoder
from generation.decoding.search import search
from generation.model import AdaptiveModel, Context
from generation.settings import DecodingSettings
from generation.simulation import simulate
from generation.storage import load_adaptive
from runtime.errors import InputError
from runtime.hardware import Hardware, choose_hardware
from runtime.inference import prepare
from runtime.spacing import ordinary_spacing


@dataclass(frozen=True)
class Reply:
    text: str
    future: str  # the simulated next turn
    w1: float
    w2: float


class Responder:
    def __init__(
        self,
        model: AdaptiveModel,
        history_turns: int,
        hardware: Hardware,
        decoding: DecodingSettings,
    ) -> None:
        self.model, self.history_turns, self.decoding = model, history_turns, decoding
        self.hardware = hardware
        prepare(model, hardware, decoding.int8)

    @classmethod
    def load(
        cls,
        folder: str | Path,
        hardware: Hardware | None = None,
        decoding: DecodingSettings | None = None,
    ) -> Responder:
        """`folder` is `generator` under the artifacts, or a copy of it."""
        model, history_turns = load_adaptive(Path(folder))
        decoding = decoding or DecodingSettings(no_repeat_ngram=3)
        return cls(model, history_turns, hardware or choose_hardware(), decoding)

    def reply(self, history: str | Sequence[str]) -> Reply:
        """Answer one turn, or the last of several, with ordinary spacing."""
        turns = [history] if isinstance(history, str) else list(history)
        if not turns:
            raise InputError("The history is empty. Give at least one turn.")
        (raw,) = self.answer(self.context([turns[-self.history_turns :]]))
        return replace(raw, text=ordinary_spacing(raw.text), future=ordinary_spacing(raw.future))

    def context(
        self,
        histories: Sequence[Sequence[str]],
        simulated: Sequence[Sequence[Ids]] = (),
        work: Path | None = None,
    ) -> Context:
        """`simulated` may hold R* and F* that these same weights gave."""
        ids = self.model.g_f.vocabulary.histories(histories)
        responses, futures = simulated or (
            simulate(self.model.g_f, ids, self.hardware, self.decoding.shortlist, "response", work),
            simulate(self.model.g_f2, ids, self.hardware, self.decoding.shortlist, "future", work),
        )
        return Context(ids, responses, futures)

    def answer(self, context: Context) -> list[Reply]:
        """In the corpus's spacing."""

        def compute(*columns: Sequence[Ids]) -> list[Any]:
            replies, _, w = self.decode(Context(*columns))
            return list(zip(replies, w.tolist(), strict=True))

        text = self.model.g_f.vocabulary.text
        results = Decoder(self.hardware, self.decoding).map(compute, *vars(context).values())
        return [
            Reply(text(ids), text(future), *weights)
            for (ids, weights), future in zip(results, context.future, strict=True)
        ]

    def decode(self, batch: Context) -> tuple[list[list[int]], Sequence[Packed], Tensor]:
        """The replies, what the decoders attended to, and (w1, w2)."""
        memories, (_, w) = self.model.read(batch), self.model.relevance_of(batch)
        return search(self.model.steps(memories, w), self.decoding, batch.history), memories, w
