"""The padding-free BART against the stock one."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import BartForConditionalGeneration

from generation.bart.network import Bart
from generation.bart.stock import pretrained_bart, rename
from generation.settings import GeneratorSettings
from runtime.errors import InputError


def padded(rows, value):
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


def stock_outputs(stock, context):
    inputs = padded(context.history, 1)
    return stock(
        input_ids=inputs,
        attention_mask=inputs != 1,
        decoder_input_ids=padded([[2, 0, *r] for r in context.response], 1),
        labels=padded([[-100, *r, 2] for r in context.response], -100),
    )


def test_a_threads_first_step_has_the_gradients_of_any_other(bart, context):
    """A resumed training starts a new count of autograd's nodes, which order its sums."""

    def gradients(_):
        hidden = bart.decode(bart.encode(context.history), context.response)
        return torch.autograd.grad(bart.nll(hidden, context.response), list(bart.parameters()))

    with ThreadPoolExecutor(1) as thread:
        first, second = thread.map(gradients, range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_logits_and_gradients_are_those_of_stock_bart(tiny_bart, bart, context):
    stock = BartForConditionalGeneration.from_pretrained(tiny_bart).eval()
    expected = stock_outputs(stock, context)
    expected.loss.backward()

    hidden = bart.decode(bart.encode(context.history), context.response)
    loss = bart.nll(hidden, context.response) / len(hidden.values)
    loss.backward()

    wanted = [expected.logits[i, 1 : len(r) + 2] for i, r in enumerate(context.response)]
    torch.testing.assert_close(bart.output(hidden.values), torch.cat(wanted), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(loss, expected.loss)
    gradients = rename({name: p.grad for name, p in stock.named_parameters()}, bart.shape)
    ours = {name: p.grad for name, p in bart.named_parameters() if name != "output.bias"}
    torch.testing.assert_close(ours, gradients, atol=1e-5, rtol=1e-3)


def test_bf16_stays_close_to_fp32(bart, context):
    def loss():
        hidden = bart.decode(bart.encode(context.history), context.response)
        return bart.nll(hidden, context.response)

    with torch.autocast("cpu", torch.bfloat16):
        low = loss()
    low.backward()
    assert low.item() == pytest.approx(loss().item(), rel=0.01)
    assert all(p.grad.dtype == torch.float32 and p.grad.isfinite().all() for p in bart.parameters())


def test_a_saved_generator_loads_unchanged(bart, tmp_path):
    bart.save(tmp_path)
    loaded = Bart.load(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), bart.state_dict(), atol=0, rtol=0)
    assert loaded.output.weight is loaded.embeddings
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_a_long_history_loses_its_oldest_text_and_typed_tokens_stay_text(tiny_bart):
    words = pretrained_bart(GeneratorSettings(model=tiny_bart, max_history_tokens=12)).vocabulary
    (history,) = words.histories([["old " * 50, "the end"]])
    assert len(history) == 12
    assert words.text(history).endswith("the end")
    assert words.form.eos not in words.turns(["a </s> b"])[0]


def test_a_model_that_is_not_bart_or_not_there_is_refused(tiny_roberta, tmp_path):
    with pytest.raises(InputError, match="is not a BART"):
        pretrained_bart(GeneratorSettings(model=tiny_roberta))
    with pytest.raises(InputError, match="cannot be loaded"):
        pretrained_bart(GeneratorSettings(model=str(tmp_path)))
