"""A trained system's replies to the test examples, and its likelihood of the true responses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from generation.bart.network import Bart
from generation.bart.packing import Ids, Packed
from generation.decoding.batching import Decoder
from generation.decoding.search import search
from generation.decoding.steps import Steps
from generation.model import Context
from generation.plus import long_search, rank, usual_length
from generation.responder import Responder
from generation.schema import ADAPTIVE_REPLIES, CANDIDATE_REPLIES, MODEL_REPLIES, beside, rows_for
from generation.settings import DecodingSettings, PlusSettings
from runtime.hardware import Hardware
from runtime.inference import prepare

# A batch of what the system knows -> its answers, and a function from responses to hidden states.
Attempt = Callable[..., tuple[Iterable[Any], Callable[[Sequence[Ids]], Packed]]]


@dataclass(frozen=True)
class Exam:
    """The true responses are read for perplexity only, after a batch's replies are made."""

    examples: pa.Table
    decoding: DecodingSettings
    hardware: Hardware
    work: Path
    system: str

    def bart(self, folder: Path) -> pa.Table:
        bart, histories = self._load(folder)
        return self._plain(bart, bart.encode, histories)

    def plus(self, folder: Path, train: pa.Table, settings: PlusSettings) -> pa.Table:
        bart, histories = self._load(folder)
        exam = replace(self, decoding=replace(self.decoding, strategy="beam"))
        usual = usual_length(bart, train)
        attempt = exam._alone(bart, bart.encode, partial(long_search, usual=usual))
        found, *nll = exam._sit(attempt, bart, bart.output, histories)
        ranked = [rank(bart, endings, usual, settings) for endings in found]
        texts, scores = ([[pair[i] for pair in own] for own in ranked] for i in (0, 1))
        replies = [own[0] for own in texts]
        return beside(self.examples, CANDIDATE_REPLIES, replies, *nll, texts, scores)

    def adaptive(self, folder: Path, simulations: pa.Table | None) -> pa.Table:
        responder, context = self._context(folder, simulations)
        model, known = responder.model, vars(context).values()

        def attempt(*columns: Sequence[Ids]) -> Any:
            replies, memories, w = responder.decode(Context(*columns))
            answers = zip(replies, *w.T.tolist(), strict=True)
            return answers, lambda responses: model.states(memories, w, responses)[2]

        answers, *nll = self._sit(attempt, model.g_f, model.dec, *known)
        replies, *weights = zip(*answers, strict=True)
        texts, futures = (
            list(map(model.g_f.vocabulary.text, c)) for c in (replies, context.future)
        )
        return beside(self.examples, ADAPTIVE_REPLIES, texts, *nll, futures, *map(list, weights))

    def backward(self, folder: Path, simulations: pa.Table | None) -> pa.Table:
        """The adaptive model's G_B, alone."""
        responder, context = self._context(folder, simulations)
        return self._plain(
            responder.model.g_b,
            lambda *columns: responder.model.read(Context(*columns))[2],
            *vars(context).values(),
        )

    def _load(self, folder: Path) -> tuple[Bart, list[Ids]]:
        bart = Bart.load(folder)
        histories = bart.vocabulary.histories(self.examples["context"].to_pylist())
        prepare(bart, self.hardware, self.decoding.int8)
        return bart, histories

    def _context(self, folder: Path, simulations: pa.Table | None) -> tuple[Responder, Context]:
        simulated = []
        if simulations is not None:
            stored = rows_for(self.examples, simulations)
            simulated = [stored[name].to_pylist() for name in ("response_tokens", "future_tokens")]
        responder = Responder.load(folder, self.hardware, self.decoding)
        histories = self.examples["context"].to_pylist()
        return responder, responder.context(histories, simulated, self.work)

    def _plain(self, bart: Bart, read: Callable[..., Packed], *known: Sequence[Ids]) -> pa.Table:
        attempt = self._alone(bart, read, search)
        replies, *nll = self._sit(attempt, bart, bart.output, *known)
        return beside(self.examples, MODEL_REPLIES, list(map(bart.vocabulary.text, replies)), *nll)

    def _alone(self, bart: Bart, read: Callable[..., Packed], find: Callable[..., Any]) -> Attempt:
        def attempt(*columns: Sequence[Ids]) -> Any:
            memory = read(*columns)
            answers = find(Steps.alone(bart, memory), self.decoding, columns[0])
            return answers, partial(bart.decode, memory)

        return attempt

    def _sit(
        self,
        attempt: Attempt,
        bart: Bart,
        output: nn.Module,
        *known: Sequence[Ids],
    ) -> tuple[list[Any], list[float], list[int]]:
        """The answers, and each true response's loss and length. The encoders run once for both."""

        def compute(*batch: Sequence[Ids]) -> list[Any]:
            answers, states = attempt(*batch[:-1])
            losses = sequence_nll(output, states(batch[-1]), bart.targets(batch[-1]))
            return list(zip(answers, losses, strict=True))

        responses = bart.vocabulary.turns(self.examples["response"].to_pylist())
        decoder = Decoder(
            self.hardware, self.decoding, f"Replying: {self.system}", self.work / "replies"
        )
        answers, losses = zip(*decoder.map(compute, *known, responses), strict=True)
        return list(answers), list(losses), [len(ids) + 1 for ids in responses]


def sequence_nll(output: nn.Module, hidden: Packed, targets: Tensor) -> list[float]:
    """Through `output` itself, so that an 8-bit layer is scored as it decodes."""
    blocks = zip(hidden.values.split(512), targets.split(512), strict=True)
    losses = [cross_entropy(output(x).float(), wanted, reduction="none") for x, wanted in blocks]
    return [part.sum().item() for part in torch.cat(losses).cpu().split(hidden.lengths)]
