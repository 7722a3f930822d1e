"""Linear layers that multiply in 8 bits, for inference on a processor."""

import torch
from torch import Tensor, nn


class Int8Linear(nn.Module):
    """Each token and each output has a scale of its own, so no token affects another."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = _scales(weight).squeeze(1)
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.middle = torch.tensor(128.5)  # the zero point, and a half so that the cast rounds

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).float()
        scales = _scales(rows)
        unsigned = torch.addcdiv(self.middle, rows, scales).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            *(unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self.bias, y, scales, out=y).unflatten(0, x.shape[:-1])


def _scales(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_min_(1e-8).div_(127)


def quantise(module: nn.Module) -> None:
    """Replace the wide linear layers below `module`. Narrow ones cost little and decide much."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and min(child.weight.shape) >= 256:
            setattr(module, name, Int8Linear(child))
        else:
            quantise(child)
