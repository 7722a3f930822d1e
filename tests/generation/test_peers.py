"""The benchmark's stock model computes what ours does, so their times can be compared."""

import pytest
import torch

from benchmarks.speed.stock_model import Fused, StockAdaptive
from generation.decoding.search import search
from generation.objectives import Adaptive, Example
from generation.settings import DecodingSettings


@pytest.fixture
def model(model):
    for bart in (model.g_f, model.g_f2, model.g_b):
        bart.output.bias.data.zero_()  # stock BART does not train this
    model.dec.bias.data[model.g_f.vocabulary.form.never] = -99
    return model


def test_the_joint_loss_is_that_of_stock_modules(model, context):
    examples = [
        Example(h, r, f, f[:4], r[:5], n % 2, 1)
        for n, (h, r, f) in enumerate(zip(*vars(context).values(), strict=True))
    ]
    (expected,) = StockAdaptive(model).eval()(examples)
    torch.testing.assert_close(Adaptive(model, joint=True).train()(examples, examples), expected)


@torch.no_grad()
def test_fused_beam_search_is_that_of_generate(model, context):
    settings = DecodingSettings(max_tokens=10, no_repeat_ngram=3)
    expected = StockAdaptive(model, Fused).eval().generate(*vars(context).values(), settings)
    steps = model.steps(model.read(context), model.relevance_of(context)[1])
    ours = search(steps, settings, context.history)
    assert ours == [row[: row.index(2)] for row in expected[:, 2:].tolist()]
