"""The output layer's loss, and its shortened gradient."""

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from generation.bart.loss import summed_nll

TOKENS, LIKELY = 5000, 40


@pytest.fixture
def case():
    """As in a language model, a few tokens hold most of the chance. Some targets are rare."""
    torch.manual_seed(0)
    output, hidden = nn.Linear(16, TOKENS), torch.randn(30, 16, requires_grad=True)
    output.bias.data[:LIKELY] += 7
    return output, hidden, torch.cat([torch.randint(LIKELY, (27,)), torch.tensor([99, 99, 4999])])


def gradients(loss, output, hidden):
    return torch.autograd.grad(loss / 3, [hidden, output.weight, output.bias])


@pytest.mark.parametrize("exact_tokens", [0, TOKENS - 1, TOKENS + 1])
def test_with_at_most_one_token_left_out_it_is_cross_entropy(case, exact_tokens):
    output, hidden, targets = case
    loss = summed_nll(output, hidden, targets, exact_tokens)
    expected = cross_entropy(output(hidden), targets, reduction="sum")
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(gradients(loss, output, hidden), gradients(expected, output, hidden))


def test_unlikely_tokens_share_the_rest_of_the_gradient(case):
    output, hidden, targets = case
    losses = [summed_nll(output, hidden, targets, count) for count in (LIKELY, 0)]
    assert losses[0] == losses[1]
    ours, exact = (gradients(loss, output, hidden) for loss in losses)
    for got, wanted in zip(ours, exact, strict=True):
        assert (got - wanted).norm() < 0.03 * wanted.norm()
    torch.testing.assert_close(ours[1][targets], exact[1][targets])
    assert not torch.allclose(ours[1], exact[1], atol=1e-5)
    assert ours[1].any(dim=1).all()
    torch.testing.assert_close(ours[1].sum(0), torch.zeros(16), atol=1e-4, rtol=0)


def test_the_shortened_gradient_holds_in_bf16(case):
    output, hidden, targets = case
    with torch.autocast("cpu", torch.bfloat16):
        low = summed_nll(output, hidden, targets, LIKELY)
    exact = gradients(summed_nll(output, hidden, targets), output, hidden)
    for got, wanted in zip(gradients(low, output, hidden), exact, strict=True):
        assert (got - wanted).norm() < 0.05 * wanted.norm()
