"""The paper's model, equations 2 to 11.

H is the history, R the response and F the future; R* and F* are simulated from H. Nothing here
reads the true future but G_F2's own loss. Shapes are defined in `bart/packing.py`.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from generation.bart.network import Bart
from generation.bart.packing import Ids, Packed
from generation.decoding.steps import CachedDecoder, Steps

STARTING_WEIGHTS = (0.8, 0.2)  # their sum sets the logits' scale, so it starts at 1


@dataclass(frozen=True)
class Context:
    """All that the model knows before it replies."""

    history: Sequence[Ids]  # H
    response: Sequence[Ids]  # R*, from G_F (equation 2)
    future: Sequence[Ids]  # F*, from G_F2 (equation 3)


class Relevance(nn.Module):
    """One pair's relevance score and soft weight."""

    def __init__(self, width: int, starting_weight: float) -> None:
        super().__init__()
        self.mlp_c = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, 1))
        self.mlp_w = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), last := nn.Linear(16, 1))
        nn.init.zeros_(last.weight)
        nn.init.constant_(last.bias, torch.tensor(starting_weight).logit().item())

    def forward(self, h: Tensor, supervised: bool) -> tuple[Tensor, Tensor]:
        with torch.autocast(h.device.type, enabled=False):
            c = self.mlp_c(h.float())  # equation 6, [B, 1]
            p = c.sigmoid()  # equation 7
            w = self.mlp_w(c.detach() if supervised else c).sigmoid()  # equation 9
        return p[:, 0], w[:, 0]


class AdaptiveModel(nn.Module):
    """`weighting` is `supervised` as in the paper, or one of its ablations: `learned`, `fixed`."""

    def __init__(self, g_f: Bart, g_f2: Bart, g_b: Bart, weighting: str = "supervised") -> None:
        super().__init__()
        self.g_f, self.g_f2, self.g_b, self.weighting = g_f, g_f2, g_b, weighting
        self.enc = deepcopy(g_f.encoder)
        width = g_f.shape.encoder.width
        self.relevance = nn.ModuleList(Relevance(width, w) for w in STARTING_WEIGHTS)
        self.dec = deepcopy(g_f.output)

    def relevance_of(self, context: Context) -> tuple[Tensor, Tensor]:
        """(p1, p2) and (w1, w2), each [B, 2], from [H, R*] and [R*, F*]."""
        if self.weighting == "fixed":
            halves = self.g_f.embeddings.new_full((len(context.history), 2), 0.5)
            return halves, halves
        form, supervised = self.g_f.vocabulary.form, self.weighting == "supervised"
        turns = list(zip(context.history, context.response, context.future, strict=True))
        pairs = self.g_f.embed(
            [[*h, *r, form.eos] for h, r, _ in turns]
            + [[form.bos, *r, form.eos, *f, form.eos] for _, r, f in turns]
        )
        h1, h2 = self.enc(pairs.holding(pairs.values.detach())).mean().chunk(2)  # equation 5
        (p1, w1), (p2, w2) = self.relevance[0](h1, supervised), self.relevance[1](h2, supervised)
        return torch.stack([p1, p2], dim=1), torch.stack([w1, w2], dim=1)

    def read(self, context: Context) -> tuple[Packed, Packed, Packed]:
        """What the decoders of G_F, G_F2 and G_B attend to."""
        for_future = self.g_f2.encode(context.history)
        f_h = self.g_f2.decode(for_future, context.future)  # equation 3
        return self.g_f.encode(context.history), for_future, self.g_b.encoder(f_h)

    def states(
        self, memories: Sequence[Packed], w: Tensor, response: Sequence[Ids]
    ) -> tuple[Packed, Packed, Packed]:
        """The hidden states over a given response: G_F's, G_B's, and the two fused."""
        r_h = self.g_f.decode(memories[0], response)  # equation 2
        r_f = self.g_b.decode(memories[2], response)  # equation 4
        return r_h, r_f, r_h.holding(fuse(r_h.values, r_f.values, w[r_h.owners()]))

    def forward(
        self, context: Context, response: Sequence[Ids], labels: Tensor, future: Sequence[Ids] = ()
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Summed losses: the NLL of responses, the NLL of futures, and the relevance error.

        Given the true `future`, the three generators' own losses are included.
        """
        memories = self.read(context)
        p, w = self.relevance_of(context)
        error = ((labels - p) ** 2).sum() * (self.weighting == "supervised")  # equation 8
        r_h, r_f, r_hf = self.states(memories, w, response)
        nll = self.g_f.nll(r_hf, response, self.dec)  # equation 11
        if not future:
            return nll, nll.new_zeros(()), error
        nll = nll + self.g_f.nll(r_h, response) + self.g_b.nll(r_f, response)
        return nll, self.g_f2.nll(self.g_f2.decode(memories[1], future), future), error

    def steps(self, memories: Sequence[Packed], w: Tensor) -> Steps:
        """`states` and Dec a token at a time, for a search to drive."""
        decoders = [CachedDecoder(self.g_f, memories[0]), CachedDecoder(self.g_b, memories[2])]
        return Steps(decoders, lambda r, rows: fuse(r[0], r[1], w[rows, None]), self.dec)


def fuse(r_h: Tensor, r_f: Tensor, w: Tensor) -> Tensor:
    """Equation 10."""
    return w[..., :1] * r_h + w[..., 1:] * r_f
