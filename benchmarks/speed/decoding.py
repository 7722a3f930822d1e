"""Decoding with the trained models, from tokenised histories to tokenised replies."""

from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

import torch

from benchmarks.speed.stock_model import Fused, StockAdaptive, stock_bart
from generation.bart.network import Bart
from generation.decoding.batching import Decoder
from generation.model import Context
from generation.responder import Responder
from generation.settings import BART_BASE, DecodingSettings
from generation.storage import load_adaptive
from generation.training import tokenise
from pipeline.profiles import PROFILES
from runtime.inference import prepare

BEAMS = DecodingSettings(**PROFILES["cpu"].settings["decoding"])
GREEDY = replace(BEAMS, strategy="greedy", beams=1)
PEER_BATCH = 64


def _rounds(bench, bart, size):
    """Histories that all differ, so that running equal ones once gains nothing."""
    simulations = bench.table("simulations/simulations")
    examples = tokenise(bench.table("examples/train"), bart.vocabulary, simulations)
    rows = {
        tuple(e.history): (e.history, e.simulated_response, e.simulated_future) for e in examples
    }
    distinct = list(rows.values())
    return [distinct[start :: bench.rounds][: size * bench.scale] for start in range(bench.rounds)]


def our_fused(bench):
    responder = Responder.load(bench.artifacts / "generator", bench.hardware, BEAMS)
    rounds = _rounds(bench, responder.model.g_f, 64)
    return bench.time_rounds(
        lambda rows: responder.answer(Context(*zip(*rows, strict=True))), rounds
    )


@torch.inference_mode()
def stock_fused(bench):
    model, _ = load_adaptive(bench.artifacts / "generator")
    stock = StockAdaptive(model, Fused).to(bench.hardware.device).eval()
    if bench.hardware.bf16:
        stock.bfloat16().relevance.float()

    def compute(rows):
        rows = sorted(rows, key=lambda row: len(row[0]))
        for start in range(0, len(rows), size := 16 * bench.scale):
            stock.generate(*zip(*rows[start : start + size], strict=True), BEAMS)

    return bench.time_rounds(compute, _rounds(bench, model.g_f, 64))


def _ours(settings, size, bench):
    bart = Bart.load(bench.artifacts / "forward")
    prepare(bart, bench.hardware, settings.int8)
    decoder = Decoder(bench.hardware, settings)
    rounds = _rounds(bench, bart, size)
    return bench.time_rounds(lambda rows: decoder.reply(bart, [row[0] for row in rows]), rounds)


def _ctranslate2(settings, size, bench):
    import ctranslate2
    from transformers import AutoTokenizer

    from runtime.pretrained import load_pretrained

    bart = Bart.load(bench.artifacts / "forward")
    tokenizer = load_pretrained(AutoTokenizer, BART_BASE)
    with TemporaryDirectory() as folder:
        stock = stock_bart(bart)
        stock.config.normalize_before = False
        for part in (stock, tokenizer):
            part.save_pretrained(folder)
        converter = ctranslate2.converters.TransformersConverter(folder)
        translator = ctranslate2.Translator(
            converter.convert(f"{folder}/converted", quantization="int8"),
            device=bench.hardware.device.type,
            intra_threads=torch.get_num_threads(),
        )

    def compute(rows):
        translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(row[0]) for row in rows],
            [[tokenizer.bos_token]] * len(rows),
            max_batch_size=PEER_BATCH * bench.scale,
            beam_size=settings.beams,
            max_decoding_length=settings.max_tokens + 2,
            no_repeat_ngram_size=settings.no_repeat_ngram,
        )

    return bench.time_rounds(compute, _rounds(bench, bart, size))


our_greedy, ctranslate2_greedy = (partial(side, GREEDY, 256) for side in (_ours, _ctranslate2))
our_beams, ctranslate2_beams = (partial(side, BEAMS, 128) for side in (_ours, _ctranslate2))
