"""The generators on a GPU, against the same weights on a processor."""

from copy import deepcopy

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from generation.objectives import Adaptive, Example
from generation.responder import Responder
from generation.settings import DecodingSettings
from runtime.hardware import choose_hardware
from runtime.settings import HardwareSettings

pytestmark = pytest.mark.usefixtures("cuda")


def loss_and_gradient(model, context, hardware):
    examples = [
        Example(h, r, f, f[:4], r[:5], n % 2, 1)
        for n, (h, r, f) in enumerate(zip(*vars(context).values(), strict=True))
    ]
    objective = Adaptive(deepcopy(model), joint=True).to(hardware.device).train()
    with hardware.autocast():
        loss = objective(examples, examples)
    loss.backward()
    return loss.item(), torch.cat([p.grad.flatten().cpu() for p in objective.parameters()])


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.05)])
@pytest.mark.parametrize("exact_tokens", [0, 200])
def test_a_joint_step_is_the_processors(model, context, cpu, precision, tolerance, exact_tokens):
    for bart in (model.g_f, model.g_f2, model.g_b):
        bart.exact_tokens = exact_tokens
    expected, wanted = loss_and_gradient(model, context, cpu)
    gpu = choose_hardware(HardwareSettings(precision=precision))
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):  # raises unless attention is fused
        loss, gradient = loss_and_gradient(model, context, gpu)
    assert loss == pytest.approx(expected, rel=tolerance)
    assert (gradient - wanted).norm() < tolerance * wanted.norm()


@pytest.mark.parametrize("strategy", ["greedy", "beam", "sample"])
@pytest.mark.parametrize("shortlist", [False, True])
def test_replies_are_the_processors(model, context, cpu, strategy, shortlist):
    for bart in (model.g_f, model.g_f2, model.g_b):
        bart.vocabulary = bart.vocabulary.shortlisted([], common=300)
    settings = DecodingSettings(strategy, max_tokens=10, no_repeat_ngram=2, shortlist=shortlist)
    gpu = choose_hardware(HardwareSettings(precision="fp32"))
    expected, replies = (
        [reply.text for reply in Responder(deepcopy(model), 1, hardware, settings).answer(context)]
        for hardware in (cpu, gpu)
    )
    assert replies == expected
    assert len(set(replies)) > 1
