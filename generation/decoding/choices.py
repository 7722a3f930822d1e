"""The tokens among which a batch's replies choose. A search knows them by their column."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from generation.bart.network import Bart
from generation.bart.packing import Ids
from runtime.inference import select_outputs


class Choices:
    """All tokens, or else the model's shortlist and the words of each reply's own history."""

    def __init__(
        self, bart: Bart, output: nn.Module, histories: Sequence[Ids], short: bool
    ) -> None:
        words, device = bart.vocabulary, bart.embeddings.device
        shortlist = words.form.shortlist
        self.output: Callable[[Tensor], Tensor] = output
        self.form, self.tokens = words.form, torch.arange(bart.shape.tokens, device=device)
        self.foreign: Tensor | None = None  # [B, 1, extra columns]: from another history
        if short:
            own = list(map(words.spellings, histories))
            extra = sorted(set().union(*own).difference(shortlist))
            foreign = [[[token not in mine for token in extra]] for mine in own]
            self.foreign = torch.tensor(foreign, dtype=torch.bool, device=device)
            self.tokens = torch.tensor(shortlist + extra, device=device)
            self.output = select_outputs(output, self.tokens)
            column = {token: number for number, token in enumerate(shortlist + extra)}
            never = [column[token] for token in self.form.never if token in column]
            bos, eos = column[self.form.bos], column[self.form.eos]
            self.form = replace(self.form, bos=bos, eos=eos, never=never)

    def logits(self, hidden: Tensor, rows: Tensor) -> Tensor:
        """[B, K, D] states of the sequences `rows` -> [B, K, columns]"""
        logits = self.output(hidden)
        if self.foreign is not None:
            first = len(self.tokens) - self.foreign.shape[-1]
            logits[..., first:].masked_fill_(self.foreign[rows], -torch.inf)
        return logits
