"""The output layer and its loss as one step, so that the [N, V] logits exist only once."""

from typing import Any

import torch
from torch import Tensor, nn


def summed_nll(output: nn.Linear, hidden: Tensor, targets: Tensor, exact_tokens: int = 0) -> Tensor:
    """The negative log likelihood of `targets` [N] under `output(hidden)`, summed.

    The loss is always exact. With `exact_tokens`, its gradient is exact for the targets and for
    that many of the batch's likeliest tokens. The others share the rest in the same proportions
    at every position, which makes their part of both backward products an outer product.
    """
    return _OutputLoss.apply(hidden, output.weight, output.bias, targets, exact_tokens)


class _OutputLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, exact_tokens: int
    ) -> Tensor:
        kind = hidden.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else hidden.dtype
        hidden, weight, bias = hidden.to(dtype), weight.to(dtype), bias.to(dtype)
        # A processor is fastest on blocks that stay in its cache.
        rows, columns = (8, 2048) if kind == "cpu" else (2048, len(weight))
        logits = hidden.new_empty(len(hidden), len(weight))
        for start in range(0, len(weight), columns):
            part = slice(start, start + columns)
            torch.addmm(bias[part], hidden, weight[part].T, out=logits[:, part])
        loss = hidden.new_zeros((), dtype=torch.float32)
        for block, wanted in zip(logits.split(rows), targets[:, None].split(rows), strict=True):
            log_chances = block.log_softmax(1, dtype=torch.float32)
            picked = log_chances.gather(1, wanted)
            loss -= picked.sum()
            block.copy_(log_chances.exp_().scatter_(1, wanted, picked.expm1()))  # its gradient
        ctx.save_for_backward(hidden, weight, logits, targets)
        ctx.exact_tokens = exact_tokens
        return loss

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, gradient, targets = ctx.saved_tensors
        hidden, by_token = hidden * outer, gradient.sum(0)
        if 0 < ctx.exact_tokens < len(weight):
            kept = torch.cat([by_token.topk(ctx.exact_tokens).indices, targets]).unique()
            exact, others = gradient.index_select(1, kept), by_token.index_fill(0, kept, 0)
            shares = others / others.sum().clamp_min(1e-12)  # [V]
            rest = -exact.sum(1)  # [N], as each row of the gradient sums to 0
            to_hidden = torch.addr(exact @ weight[kept], rest, shares @ weight)
            to_weight = torch.outer(shares, rest @ hidden).index_copy_(0, kept, exact.T @ hidden)
        else:
            to_hidden, to_weight = gradient @ weight, gradient.T @ hidden
        return to_hidden * outer, to_weight, by_token * outer, None, None
