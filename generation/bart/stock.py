"""Starts a generator from a transformers checkpoint of BART."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from generation.bart.layers import StackShape
from generation.bart.network import Bart, Shape
from generation.bart.vocabulary import Format, Vocabulary
from generation.settings import GeneratorSettings
from runtime.errors import InputError
from runtime.pretrained import load_pretrained

# Our part of a layer -> the stock parts that it joins.
_PARTS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_out": ("self_attn.out_proj",),
    "self_norm": ("self_attn_layer_norm",),
    "cross_q": ("encoder_attn.q_proj",),
    "cross_kv": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "cross_out": ("encoder_attn.out_proj",),
    "cross_norm": ("encoder_attn_layer_norm",),
    "fc1": ("fc1",),
    "fc2": ("fc2",),
    "final_norm": ("final_layer_norm",),
}


def pretrained_bart(settings: GeneratorSettings, texts: Sequence[str] = ()) -> Bart:
    """`texts` are the turns that it will train on."""
    config = load_pretrained(AutoConfig, settings.model)
    if (config.model_type, getattr(config, "activation_function", "")) != ("bart", "gelu"):
        raise InputError(f"[generator] model {settings.model} is not a BART. Give one that is.")
    longest = max(settings.max_history_tokens, settings.max_turn_tokens) + settings.max_turn_tokens
    if longest + 3 > config.max_position_embeddings:
        raise InputError(
            f"{settings.model} reads {config.max_position_embeddings} tokens at most. "
            "Lower [generator] max_history_tokens or max_turn_tokens."
        )
    stock = load_pretrained(AutoModelForSeq2SeqLM, settings.model, dtype=torch.float32)
    tokenizer = load_pretrained(AutoTokenizer, settings.model)
    form = Format(
        config.bos_token_id,
        config.eos_token_id,
        config.decoder_start_token_id,
        sorted(set(tokenizer.all_special_ids) - {config.eos_token_id}),
        settings.max_history_tokens,
        settings.max_turn_tokens,
    )
    scale = config.d_model**0.5 if config.scale_embedding else 1.0
    shape = Shape(_stack(config, "encoder"), _stack(config, "decoder"), config.vocab_size, scale)
    weights = rename(stock.state_dict(), shape) | {"output.bias": stock.final_logits_bias[0]}
    return Bart(shape, Vocabulary(tokenizer.backend_tokenizer, form).shortlisted(texts), weights)


def rename(stock: Mapping[str, Tensor], shape: Shape) -> dict[str, Tensor]:
    """Stock BART's parameters, or their gradients, under our names."""
    names = stock_names(shape)
    return {name: torch.cat([stock[part] for part in parts]) for name, parts in names.items()}


def stock_names(shape: Shape) -> dict[str, list[str]]:
    """Each of our parameters, and the stock ones that it joins."""
    names = {"embeddings": ["model.shared.weight"]}
    for side, stack in (("encoder", shape.encoder), ("decoder", shape.decoder)):
        names[f"{side}.positions.weight"] = [f"model.{side}.embed_positions.weight"]
        modules = {f"{side}.norm": [f"{side}.layernorm_embedding"]}
        for layer in (f"{side}.layers.{number}" for number in range(stack.layers)):
            for part, joined in _PARTS.items():
                if side == "decoder" or not part.startswith("cross"):
                    modules[f"{layer}.{part}"] = [f"{layer}.{name}" for name in joined]
        for module, parts in modules.items():
            for kind in ("weight", "bias"):
                names[f"{module}.{kind}"] = [f"model.{part}.{kind}" for part in parts]
    return names


def _stack(config: Any, side: str) -> StackShape:
    sizes = (getattr(config, f"{side}_{size}") for size in ("layers", "attention_heads", "ffn_dim"))
    layers, heads, inner_width = sizes
    return StackShape(config.d_model, layers, heads, inner_width, config.max_position_embeddings)
