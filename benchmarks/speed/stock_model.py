"""The paper's model on stock transformers modules, with the product's trained weights."""

from copy import deepcopy

import torch
from torch import nn
from torch.nn.functional import cross_entropy
from transformers import BartConfig, BartForConditionalGeneration, GenerationConfig
from transformers.cache_utils import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import Seq2SeqLMOutput

from benchmarks.speed.bench import padded
from generation.bart.network import Bart
from generation.bart.stock import stock_names
from generation.model import fuse

PAD = 1


def stock_bart(bart: Bart, kind=BartForConditionalGeneration):
    shape = bart.shape
    config = BartConfig(
        vocab_size=shape.tokens,
        d_model=shape.encoder.width,
        max_position_embeddings=shape.encoder.positions,
        dropout=0.1,
        attention_dropout=0.0,
        activation_dropout=0.0,
        **{
            f"{side}_{name}": getattr(getattr(shape, side), ours)
            for side in ("encoder", "decoder")
            for name, ours in (
                ("layers", "layers"),
                ("attention_heads", "heads"),
                ("ffn_dim", "inner_width"),
            )
        },
    )
    stock = kind(config)
    weights, ours = stock.state_dict(), bart.state_dict()
    for name, parts in stock_names(shape).items():
        for part, value in zip(parts, ours[name].chunk(len(parts)), strict=True):
            weights[part].copy_(value)
    stock.final_logits_bias.copy_(ours["output.bias"])
    return stock


def masked(rows, device):
    ids = padded(rows, PAD, device)
    return {"input_ids": ids, "attention_mask": ids != PAD}


class Fused(BartForConditionalGeneration):
    """G_F, with G_B decoding beside it, for `generate` to drive."""

    def forward(
        self,
        attention_mask=None,
        decoder_input_ids=None,
        encoder_outputs=None,
        cache=None,
        future=None,
        future_mask=None,
        w=None,
        **_,
    ):
        r_h = self.model.decoder(
            input_ids=decoder_input_ids,
            encoder_hidden_states=encoder_outputs[0],
            encoder_attention_mask=attention_mask,
            cache=cache,
        )[0]
        r_f = self.others["g_b"].model.decoder(
            input_ids=decoder_input_ids,
            encoder_hidden_states=future,
            encoder_attention_mask=future_mask,
            cache=cache.second,
        )[0]
        logits = self.others["dec"](fuse(r_h[:, -1:], r_f[:, -1:], w[:, None]))
        return Seq2SeqLMOutput(logits=logits, cache=cache)


class TwoCaches(EncoderDecoderCache):
    def __init__(self):
        super().__init__(DynamicCache(), DynamicCache())
        self.second = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def reorder_cache(self, beams):
        # A beam never leaves its sequence, so the encoders' keys need no reordering.
        self.self_attention_cache.reorder_cache(beams)
        self.second.self_attention_cache.reorder_cache(beams)


class StockAdaptive(nn.Module):
    def __init__(self, model, kind=BartForConditionalGeneration):
        super().__init__()
        self.g_f = stock_bart(model.g_f, kind)
        self.g_f2, self.g_b = stock_bart(model.g_f2), stock_bart(model.g_b)
        trained, model.g_f.encoder = model.g_f.encoder, model.enc
        self.enc = stock_bart(model.g_f).model.encoder
        model.g_f.encoder = trained
        del self.enc.embed_tokens
        self.relevance = deepcopy(model.relevance)
        self.dec = deepcopy(model.dec)
        self.form = model.g_f.vocabulary.form

    def hidden(self, bart, memory, mask, turns):
        inputs = masked([[self.form.start, self.form.bos, *t] for t in turns], mask.device)
        states = bart.model.decoder(
            **inputs, encoder_hidden_states=memory, encoder_attention_mask=mask, use_cache=False
        )[0]
        return states[:, 1:], inputs["attention_mask"][:, 1:]

    def read(self, history, response, future):
        """G_F2's memory, G_B's memory and its mask, and the relevance scores and weights."""
        inputs, (bos, eos) = masked(history, self.g_f.device), (self.form.bos, self.form.eos)
        for_future = self.g_f2.model.encoder(**inputs)[0]
        f_h, mask = self.hidden(self.g_f2, for_future, inputs["attention_mask"], future)
        memory = self.g_b.model.encoder(inputs_embeds=f_h, attention_mask=mask)[0]
        pairs = (
            [[*h, *r, eos] for h, r in zip(history, response, strict=True)],
            [[bos, *r, eos, *f, eos] for r, f in zip(response, future, strict=True)],
        )
        scores = []
        for rows, relevance in zip(pairs, self.relevance, strict=True):
            ids, real = masked(rows, self.g_f.device).values()
            embedded = self.g_f.model.shared(ids).detach()
            states = self.enc(inputs_embeds=embedded, attention_mask=real)[0]
            mean = (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
            scores.append(relevance(mean, supervised=True))
        p, w = (torch.stack(pair, dim=1) for pair in zip(*scores, strict=True))
        return inputs, for_future, memory, mask, p, w

    def forward(self, examples):
        def column(name):
            return [getattr(example, name) for example in examples]

        def nll(output, states, turn):
            targets = padded([[*t, self.form.eos] for t in column(turn)], -100, states.device)
            return cross_entropy(output(states).flatten(0, 1), targets.flatten())

        known = map(column, ("history", "simulated_response", "simulated_future"))
        inputs, for_future, memory, mask, p, w = self.read(*known)
        real, history = inputs["attention_mask"], self.g_f.model.encoder(**inputs)[0]
        r_h, _ = self.hidden(self.g_f, history, real, column("response"))
        r_f, _ = self.hidden(self.g_b, memory, mask, column("response"))
        future, _ = self.hidden(self.g_f2, for_future, real, column("future"))
        labels = p.new_tensor([(example.w_hr, example.w_rf) for example in examples])
        return (
            nll(self.dec, fuse(r_h, r_f, w[:, None]), "response")
            + nll(self.g_f.lm_head, r_h, "response")
            + nll(self.g_b.lm_head, r_f, "response")
            + nll(self.g_f2.lm_head, future, "future")
            + ((labels - p) ** 2).sum(1).mean(),
        )

    def generate(self, history, response, future, settings):
        inputs, _, memory, mask, _, w = self.read(history, response, future)
        self.g_f.others = {"g_b": self.g_b, "dec": self.dec}
        self.g_f.generation_config = GenerationConfig(
            num_beams=settings.beams,
            early_stopping=True,
            max_new_tokens=settings.max_tokens + 1,
            no_repeat_ngram_size=settings.no_repeat_ngram,
            decoder_start_token_id=self.form.start,
            eos_token_id=self.form.eos,
            forced_eos_token_id=self.form.eos,
            pad_token_id=PAD,
        )
        return self.g_f.generate(
            **inputs,
            encoder_outputs=self.g_f.model.encoder(**inputs),
            decoder_input_ids=padded([[self.form.start, self.form.bos]] * len(w), PAD, w.device),
            cache=TwoCaches(),
            future=memory,
            future_mask=mask,
            w=w.to(memory.dtype),
        )
