"""Real BART, XLNet and RoBERTa classes with small random weights, made without the network."""

import json
from importlib.resources import files
from pathlib import Path

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

TEXT = sorted(map(str, Path(str(files("annotation")), "data/demo/everyday").rglob("*.txt")))


def _byte_pairs(kind):
    trained = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train(TEXT, vocab_size=600, special_tokens=special, show_progress=False)
    model = _model_of(trained)
    return kind(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])


def _model_of(tokenizer):
    return json.loads(tokenizer.to_str())["model"]


def _save(folder, kind, config, tokenizer):
    torch.manual_seed(0)
    kind(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def make_bart(folder):
    tokenizer = _byte_pairs(transformers.BartTokenizer)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 48}
    config = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        max_position_embeddings=320,
        init_std=0.15,  # large enough that a reply depends on its history
        dropout=0.0,
        **{f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()},
    )
    return _save(folder, transformers.BartForConditionalGeneration, config, tokenizer)


def make_roberta(folder):
    tokenizer = _byte_pairs(transformers.RobertaTokenizer)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=48,
        type_vocab_size=1,
        initializer_range=0.15,
    )
    return _save(folder, transformers.RobertaModel, config, tokenizer)


def make_xlnet(folder):
    trained = SentencePieceUnigramTokenizer()
    special = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    trained.train(TEXT, 500, show_progress=False, special_tokens=special, unk_token="<unk>")
    tokenizer = transformers.XLNetTokenizer(vocab=[tuple(p) for p in _model_of(trained)["vocab"]])
    config = transformers.XLNetConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        n_layer=2,
        n_head=2,
        d_inner=48,
        initializer_range=0.15,
    )
    return _save(folder, transformers.XLNetModel, config, tokenizer)
