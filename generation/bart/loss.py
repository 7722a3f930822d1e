"""The output layer and its loss as one step, so that the [N, V] logits exist only once."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


def summed_nll(output: nn.Linear, hidden: Tensor, targets: Tensor) -> Tensor:
    """The negative log likelihood of `targets` [N] under `output(hidden)`, summed."""
    return _OutputLoss.apply(hidden, output.weight, output.bias, targets)


class _OutputLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        kind = hidden.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else hidden.dtype
        hidden, weight = hidden.to(dtype), weight.to(dtype)
        logits = linear(hidden, weight, bias.to(dtype))
        rows = 8 if kind == "cpu" else 2048  # as many as stay in a processor's cache
        loss = hidden.new_zeros((), dtype=torch.float32)
        for block, wanted in zip(logits.split(rows), targets[:, None].split(rows), strict=True):
            log_chances = block.log_softmax(1, dtype=torch.float32)
            picked = log_chances.gather(1, wanted)
            loss -= picked.sum()
            block.copy_(log_chances.exp_().scatter_(1, wanted, picked.expm1()))  # its gradient
        ctx.save_for_backward(hidden, weight, logits)
        return loss

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, gradient = ctx.saved_tensors
        needs = ctx.needs_input_grad
        return (
            (gradient @ weight) * outer if needs[0] else None,
            gradient.T @ (hidden * outer) if needs[1] else None,
            gradient.sum(0) * outer if needs[2] else None,
            None,
        )
