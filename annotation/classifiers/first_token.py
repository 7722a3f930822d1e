"""BERT and RoBERTa classify from the first position, so their last layer can skip the rest."""

from functools import partial
from typing import Any

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def skip_unread_positions(model: Any) -> None:
    """The logits stay the same, and the weights keep their names. Other encoders are left alone."""
    if model.config.model_type in ("bert", "roberta", "xlm-roberta"):
        layer = model.base_model.encoder.layer[-1]
        layer.forward = partial(_first_position, layer)


def _first_position(layer: Any, hidden: Tensor, mask: Tensor | None, *_: Any, **__: Any) -> Tensor:
    attention, first = layer.attention.self, hidden[:, :1]

    def heads(x: Tensor) -> Tensor:
        return x.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)

    context = scaled_dot_product_attention(
        heads(attention.query(first)),
        heads(attention.key(hidden)),
        heads(attention.value(hidden)),
        None if mask is None else mask[:, :, :1],
        attention.dropout.p if layer.training else 0.0,
    )
    attended = layer.attention.output(context.transpose(1, 2).flatten(2), first)
    return layer.feed_forward_chunk(attended)
