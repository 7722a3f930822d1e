from dataclasses import replace

import pytest
import torch
from transformers import BartForConditionalGeneration, GenerationConfig

from generation.decoding.batching import Decoder
from generation.decoding.search import best
from generation.model import Context, fuse
from generation.responder import Responder
from generation.settings import DecodingSettings
from runtime.inference import Int8Linear

STRATEGIES = ["greedy", "beam", "sample"]


def uncached_logits(model, context, prefixes):
    """Equations 2 to 11 over whole prefixes, as training computes them."""
    r_h = model.g_f.decode(model.g_f.encode(context.history), prefixes)
    f_h = model.g_f2.decode(model.g_f2.encode(context.history), context.future)
    r_f = model.g_b.decode(model.g_b.encoder(f_h), prefixes)
    _, w = model.relevance_of(context)
    logits = model.dec(fuse(r_h.values, r_f.values, w[r_h.owners()]))
    return torch.stack([rows[-1] for rows in logits.split(r_h.lengths)])


@torch.no_grad()
def test_cached_fused_decoding_equals_uncached_while_beams_cross_and_rows_leave(model, context):
    torch.manual_seed(0)
    steps = model.steps(model.read(context), model.relevance_of(context)[1])
    steps.start(context.history, DecodingSettings(beams=3, max_tokens=14))
    rows = list(range(len(context.history)))
    lanes = [[[]] for _ in rows]
    for step in range(14):
        if step == 3:
            rows, lanes = rows[1::2], lanes[1::2]
            steps.keep(torch.tensor(rows))
        tokens = torch.randint(5, 500, (len(rows), 3))
        parents = torch.randint(len(lanes[0]), (len(rows), 3))
        lanes = [
            [[*old[parent], token] for parent, token in zip(*pair, strict=True)]
            for old, *pair in zip(lanes, parents.tolist(), tokens.tolist(), strict=True)
        ]
        logits = steps.advance(tokens, parents)
        left = Context(*([column[row] for row in rows] for column in vars(context).values()))
        for lane in range(3):
            expected = uncached_logits(model, left, [each[lane] for each in lanes])
            torch.testing.assert_close(logits[:, lane], expected, atol=1e-4, rtol=1e-4)
    assert steps.decoders[0].cache[0].shape[3] < 3 * 14  # dead beams' keys were dropped


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("ngram", [0, 2])
def test_replies_are_those_of_transformers_generate(tiny_bart, bart, context, cpu, beams, ngram):
    stock = BartForConditionalGeneration.from_pretrained(tiny_bart).eval()
    stock.final_logits_bias[0, 2] = bart.output.bias.data[2] = 2.0
    stock.generation_config = GenerationConfig(
        max_new_tokens=13,
        min_new_tokens=1,
        num_beams=beams,
        no_repeat_ngram_size=ngram,
        suppress_tokens=bart.vocabulary.form.never,
        decoder_start_token_id=2,
        eos_token_id=2,
        forced_eos_token_id=2,
        pad_token_id=1,
        **({"early_stopping": True} if beams > 1 else {}),
    )
    expected = [
        stock.generate(torch.tensor([ids]), decoder_input_ids=torch.tensor([[2, 0]]))[0, 2:-1]
        for ids in context.history
    ]
    settings = DecodingSettings(beams=beams, max_tokens=12, no_repeat_ngram=ngram)
    assert Decoder(cpu, settings).reply(bart, context.history) == [e.tolist() for e in expected]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_reply_does_not_depend_on_its_batch(model, examples, cpu, strategy):
    responder = Responder(model, 1, cpu, DecodingSettings(strategy=strategy, max_tokens=12))
    contexts = examples["context"].to_pylist()
    together = responder.answer(responder.context(contexts))
    alone = [responder.answer(responder.context([context]))[0] for context in contexts]
    assert [(r.text, r.future) for r in together] == [(r.text, r.future) for r in alone]
    assert [r.w1 for r in together] == pytest.approx([r.w1 for r in alone], abs=1e-5)
    assert len({reply.text for reply in together}) > 1


def test_sampling_follows_its_seed_and_narrows_to_greedy(bart, context, cpu):
    def replies(**changes):
        settings = replace(DecodingSettings(strategy="sample", max_tokens=8), **changes)
        return Decoder(cpu, settings).reply(bart, context.history)

    assert replies() == replies() != replies(seed=1)
    assert replies(top_k=1) == replies(top_p=0.01) == replies(strategy="greedy")


def test_the_blockwise_search_finds_the_true_best_scores():
    scores = torch.randn(3, 2, 5003, generator=torch.Generator().manual_seed(0))
    scores[0, 0, -1] = 9  # in the part that fills no block
    torch.testing.assert_close(best(scores, 6), tuple(scores.topk(6)))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_shortlist_is_the_same_as_forbidding_all_other_tokens(bart, context, cpu, strategy):
    settings = DecodingSettings(strategy=strategy, max_tokens=8, no_repeat_ngram=2)
    decoder, bias = Decoder(cpu, settings), bart.output.bias.data.clone()
    bart.vocabulary = short = bart.vocabulary.shortlisted(["Good morning to you ."], 10)
    together = Decoder(cpu, replace(settings, shortlist=True)).reply(bart, context.history)
    assert together != decoder.reply(bart, context.history)
    for history, reply in zip(context.history, together, strict=True):
        allowed = [*short.form.shortlist, *short.spellings(history)]
        bart.output.bias.data.fill_(-1e9)[allowed] = bias[allowed]
        assert decoder.reply(bart, [history]) == [reply]


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize("name", ["Zbigniew", " Zbigniew"])
def test_a_reply_can_repeat_a_name_that_is_not_on_the_shortlist(bart, cpu, name, int8):
    words = bart.vocabulary = bart.vocabulary.shortlisted(["."], 5)
    (tokens,) = words.turns([name])
    assert not set(tokens) & set(words.form.shortlist)
    bart.output.bias.data[tokens] += 100
    if int8 and cpu.int8_limit:
        bart.output = Int8Linear.of(bart.requires_grad_(False).output, cpu.int8_limit)
    settings = DecodingSettings(
        strategy="greedy", max_tokens=len(set(tokens)), no_repeat_ngram=1, shortlist=True
    )
    histories = words.histories([["Zbigniew called"], ["ask Zbigniew"], ["ask"]])
    *named, other = map(set, Decoder(cpu, settings).reply(bart, histories))
    assert named == [set(tokens)] * 2
    assert other != set(tokens)
