"""A trained system's replies to the test examples, and its likelihood of the true responses."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import pyarrow as pa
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


@dataclass(frozen=True)
class Exam:
    """The true responses are read for perplexity only, after the replies are made."""

    examples: pa.Table
    decoding: DecodingSettings
    hardware: Hardware
    work: Path
    system: str

    def bart(self, folder: Path) -> pa.Table:
        bart, hardware, histories = self._load(folder)
        return self._alone(bart, bart.encode, hardware, histories)

    def plus(self, folder: Path, train: pa.Table, settings: PlusSettings) -> pa.Table:
        bart, hardware, histories = self._load(folder)
        decoder = Decoder(hardware, self.decoding, *self._progress("Replying"))
        usual = usual_length(bart, train)
        found = long_search(bart, decoder, histories, usual)
        ranked = [rank(bart, endings, usual, settings) for endings in found]
        texts, scores = ([[pair[i] for pair in own] for own in ranked] for i in (0, 1))
        nll = self._own_nll(bart, bart.encode, hardware, histories)
        replies = [own[0] for own in texts]
        return beside(self.examples, CANDIDATE_REPLIES, replies, *nll, texts, scores)

    def adaptive(self, folder: Path, simulations: pa.Table | None) -> pa.Table:
        responder, context = self._context(folder, simulations)
        model = responder.model

        def fused(*columns: Sequence[Ids]) -> Packed:
            known = Context(*columns[:-1])
            return model.states(model.read(known), model.relevance_of(known)[1], columns[-1])[2]

        replies = responder.answer(context, *self._progress("Replying"))
        texts, *inner = map(list, zip(*map(astuple, replies), strict=True))
        nll = self._nll(model.g_f, model.dec, fused, responder.hardware, *vars(context).values())
        return beside(self.examples, ADAPTIVE_REPLIES, texts, *nll, *inner)

    def backward(self, folder: Path, simulations: pa.Table | None) -> pa.Table:
        """The adaptive model's G_B, alone."""
        responder, context = self._context(folder, simulations)
        return self._alone(
            responder.model.g_b,
            lambda *columns: responder.model.read(Context(*columns))[2],
            responder.hardware,
            *vars(context).values(),
        )

    def _load(self, folder: Path) -> tuple[Bart, Hardware, list[Ids]]:
        bart = Bart.load(folder)
        histories = bart.vocabulary.histories(self.examples["context"].to_pylist())
        return bart, prepare(bart, self.hardware, self.decoding.int8), histories

    def _context(self, folder: Path, simulations: pa.Table | None) -> tuple[Responder, Context]:
        simulated = []
        if simulations is not None:
            stored = rows_for(self.examples, simulations)
            simulated = [stored[name].to_pylist() for name in ("response_tokens", "future_tokens")]
        responder = Responder.load(folder, self.hardware, self.decoding)
        histories = self.examples["context"].to_pylist()
        return responder, responder.context(histories, simulated, self.work)

    def _alone(
        self, bart: Bart, read: Callable[..., Packed], hardware: Hardware, *known: Sequence[Ids]
    ) -> pa.Table:
        replies = Decoder(hardware, self.decoding, *self._progress("Replying")).map(
            lambda *batch: search(Steps.alone(bart, read(*batch)), self.decoding, batch[0]), *known
        )
        nll = self._own_nll(bart, read, hardware, *known)
        return beside(self.examples, MODEL_REPLIES, list(map(bart.vocabulary.text, replies)), *nll)

    def _own_nll(
        self, bart: Bart, read: Callable[..., Packed], hardware: Hardware, *known: Sequence[Ids]
    ) -> tuple[list[float], list[int]]:
        return self._nll(
            bart, bart.output, lambda *b: bart.decode(read(*b[:-1]), b[-1]), hardware, *known
        )

    def _nll(
        self,
        bart: Bart,
        output: nn.Module,
        states: Callable[..., Packed],
        hardware: Hardware,
        *known: Sequence[Ids],
    ) -> tuple[list[float], list[int]]:
        def compute(*batch: Sequence[Ids]) -> list[float]:
            return sequence_nll(output, states(*batch), bart.targets(batch[-1]))

        responses = bart.vocabulary.turns(self.examples["response"].to_pylist())
        scorer = Decoder(hardware, DecodingSettings(), *self._progress("Perplexity"))
        return scorer.map(compute, *known, responses), [len(ids) + 1 for ids in responses]

    def _progress(self, what: str) -> tuple[str, Path]:
        return f"{what}: {self.system}", self.work / what.lower()


def sequence_nll(output: nn.Module, hidden: Packed, targets: Tensor) -> list[float]:
    """Through `output` itself, so that an 8-bit layer is scored as it decodes."""
    losses = cross_entropy(output(hidden.values).float(), targets, reduction="none")
    return [part.sum().item() for part in losses.cpu().split(hidden.lengths)]
