"""Dropout that draws fewer random numbers, which a processor makes one at a time."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Each 64-bit draw decides four elements."""

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or not (self.training and 0 < self.p < 1):
            return super().forward(x)
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: x.numel()] >= int(self.p * 2**16) - 2**15
        return x * kept.view(x.shape).to(x.dtype).div_(1 - self.p)


def replace_dropout(model: nn.Module) -> None:
    for module in model.modules():
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p).train(child.training))
