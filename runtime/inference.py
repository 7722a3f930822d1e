"""Readies a trained model for inference, in the fastest arithmetic that is allowed."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from runtime.hardware import Hardware


def prepare(model: nn.Module, hardware: Hardware, allow_int8: bool) -> Hardware:
    """Convert `model` in place. Returns the hardware to run it under: int8 takes bf16's place."""
    hardware = hardware if allow_int8 else replace(hardware, int8_limit=0)
    _convert(model.to(hardware.device).requires_grad_(False).eval(), hardware)
    return replace(hardware, bf16=hardware.bf16 and not hardware.int8_limit)


class SensitiveLinear(nn.Linear):
    """A layer that 8 bits would harm, and that is therefore never given fewer than 16."""

    def forward(self, x: Tensor) -> Tensor:
        autocast = torch.is_autocast_enabled(x.device.type)
        return super().forward(x if autocast else x.to(self.weight.dtype))


class Int8Linear(nn.Module):
    """Each token and each output has a scale of its own, so no token affects another."""

    def __init__(self, linear: nn.Linear, limit: int) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = _scales(weight, limit).squeeze(1)
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.middle = torch.tensor(128.5)  # the zero point, and a half so that the cast rounds

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).float()
        scales = _scales(rows, 127)
        unsigned = torch.addcdiv(self.middle, rows, scales).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            *(unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self.bias, y, scales, out=y).unflatten(0, x.shape[:-1])


def _scales(rows: Tensor, limit: int) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_min_(1e-8).div_(limit)


def _convert(module: nn.Module, hardware: Hardware) -> None:
    """Only the wide linear layers: narrow ones cost little and decide much."""
    for name, child in module.named_children():
        if not (isinstance(child, nn.Linear) and min(child.weight.shape) >= 256):
            _convert(child, hardware)
        elif hardware.int8_limit and not isinstance(child, SensitiveLinear):
            setattr(module, name, Int8Linear(child, hardware.int8_limit))
        elif hardware.bf16:  # cast once, not at every step
            for key, value in list(child.named_parameters()):  # a tied table stays as it is
                setattr(child, key, nn.Parameter(value.bfloat16(), requires_grad=False))
