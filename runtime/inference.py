"""Readies a trained model for inference, in the fastest arithmetic that is allowed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import gcd
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from runtime.hardware import Hardware
from runtime.memory import return_freed_memory


def prepare(model: nn.Module, hardware: Hardware, allow_int8: bool) -> None:
    """Convert `model` in place, to be run under `hardware.autocast()`."""
    hardware = hardware if allow_int8 else replace(hardware, int8_limit=0)
    _convert(model.to(hardware.device).requires_grad_(False).eval(), hardware)
    return_freed_memory()  # or a `Trimmer` would take it for part of what a batch needs


class Int8Linear(nn.Module):
    """Each token and each output has a scale of its own, so no token affects another.

    A few large values would leave the rest of their row too few bits. So inputs and weights may
    both be turned by one `rotation`, which spreads those out and changes no product.
    """

    def __init__(
        self, rounded: Tensor, scales: Tensor, bias: Tensor, rotation: Tensor | None
    ) -> None:
        super().__init__()
        self.rounded, self.scales, self.bias, self.rotation = rounded, scales, bias, rotation
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zeros = torch.zeros(len(rounded), dtype=torch.long)

    @classmethod
    def of(cls, layer: nn.Linear, limit: int) -> Int8Linear:
        rotation = None
        if min(layer.weight.shape) >= 768:  # then it adds at most 2% to the arithmetic
            size = gcd(layer.in_features, 16)
            rotation = torch.from_numpy(hadamard(size)).float() / size**0.5
        weight = _rotate(layer.weight, rotation)
        scales = _scales(weight, limit)
        bias = torch.zeros(len(scales)) if layer.bias is None else layer.bias.detach()
        return cls((weight / scales).round_().to(torch.int8), scales.squeeze(1), bias, rotation)

    def forward(self, x: Tensor) -> Tensor:
        """Under autocast it rotates and answers in bf16, which halves the memory to be moved."""
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        rows = _rotate(x.flatten(0, -2), self.rotation).float()
        scales = _scales(rows, 127)
        # The zero point, and a half so that the cast rounds. Two casts are faster than one.
        unsigned = (rows / scales).add_(128.5).to(torch.int16).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            *(unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None),
            *(1.0, 0, dtype, "none", [], ""),
        )
        torch.addcmul(self.bias.to(dtype), y, scales.to(dtype), out=y)
        return y.unflatten(0, x.shape[:-1])


def select_outputs(layer: Any, kept: Tensor) -> Callable[[Tensor], Tensor]:
    """A linear layer, prepared or not, cut down to some of its outputs."""
    if isinstance(layer, Int8Linear):
        return Int8Linear(layer.rounded[kept], layer.scales[kept], layer.bias[kept], layer.rotation)
    return partial(nn.functional.linear, weight=layer.weight[kept], bias=layer.bias[kept])


def _rotate(rows: Tensor, rotation: Tensor | None) -> Tensor:
    if rotation is None:
        return rows
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def _scales(rows: Tensor, limit: int) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return largest.clamp_min_(1e-8).div_(limit)


def _convert(module: nn.Module, hardware: Hardware) -> None:
    """Only the wide linear layers: narrow ones cost little and decide much."""
    for name, child in module.named_children():
        if not (isinstance(child, nn.Linear) and min(child.weight.shape) >= 256):
            _convert(child, hardware)
        elif hardware.int8_limit:
            setattr(module, name, Int8Linear.of(child, hardware.int8_limit))
        elif hardware.bf16:  # cast once, not at every step
            for key, value in list(child.named_parameters()):  # a tied table stays as it is
                setattr(child, key, nn.Parameter(value.bfloat16(), requires_grad=False))
