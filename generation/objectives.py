"""What each training stage minimises. NLLs are means over all the tokens of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from generation.bart.network import Bart
from generation.bart.packing import Ids
from generation.model import AdaptiveModel, Context
from runtime.objective import Objective


@dataclass(frozen=True)
class Example:
    history: Ids
    response: Ids
    future: Ids
    simulated_response: Ids = ()
    simulated_future: Ids = ()
    w_hr: int = 0
    w_rf: int = 0


def column(examples: Sequence[Example], name: str) -> list[Ids]:
    return [getattr(example, name) for example in examples]


def token_count(examples: Sequence[Example], turn: str) -> int:
    return sum(len(ids) + 1 for ids in column(examples, turn))


class FromHistory(Objective):
    """G_F, whose target is the response, or G_F2, whose target is the future."""

    def __init__(self, bart: Bart, target: str) -> None:
        super().__init__()
        self.bart, self.target = bart, target

    def forward(self, share: list[Example], batch: list[Example]) -> Tensor:
        turns = column(share, self.target)
        hidden = self.bart.decode(self.bart.encode(column(share, "history")), turns)
        return self.bart.nll(hidden, turns) / token_count(batch, self.target)


class FromFuture(Objective):
    """G_B, reading the hidden states of a frozen G_F2 over F*."""

    def __init__(self, g_b: Bart, g_f2: Bart) -> None:
        super().__init__()
        self.g_b, self.g_f2 = g_b, g_f2.requires_grad_(False)

    def forward(self, share: list[Example], batch: list[Example]) -> Tensor:
        history = self.g_f2.encode(column(share, "history"))
        f_h = self.g_f2.decode(history, column(share, "simulated_future"))
        responses = column(share, "response")
        r_f = self.g_b.decode(self.g_b.encoder(f_h), responses)
        return self.g_b.nll(r_f, responses) / token_count(batch, "response")


class Adaptive(Objective):
    """Dec's NLL and the relevance error; when `joint`, the generators' own losses too."""

    def __init__(self, model: AdaptiveModel, joint: bool) -> None:
        super().__init__()
        self.model, self.joint = model, joint
        for generator in (model.g_f, model.g_f2, model.g_b):
            generator.requires_grad_(joint)

    def rate_factor(self, name: str) -> float:
        """The small MLPs start from nothing, and the rest from trained weights."""
        return 50.0 if name.startswith("model.relevance.") else 1.0

    def forward(self, share: list[Example], batch: list[Example]) -> Tensor:
        known = ("history", "simulated_response", "simulated_future")
        context = Context(*(column(share, name) for name in known))
        device = self.model.dec.weight.device
        labels = torch.tensor([(e.w_hr, e.w_rf) for e in share], device=device)
        # Validation asks how good the final reply and the relevance scores are, and no more.
        future = column(share, "future") if self.joint and self.training else ()
        response_nll, future_nll, error = self.model(
            context, column(share, "response"), labels, future
        )
        return (
            response_nll / token_count(batch, "response")
            + future_nll / token_count(batch, "future")
            + error / len(batch)
        )
