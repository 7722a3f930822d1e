import pytest
import torch
from torch import nn

from runtime.dropout import Dropout, replace_dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_it_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    x = torch.ones(499, 401, requires_grad=True)
    y = Dropout(rate)(x)
    dropped = (y == 0).flatten()
    assert dropped.float().mean().item() == pytest.approx(rate, abs=0.005)
    assert (dropped[1:] & dropped[:-1]).float().mean().item() == pytest.approx(rate**2, abs=0.005)
    assert y.mean().item() == pytest.approx(1, abs=0.03)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_a_model_keeps_its_rates_and_its_mode():
    model = nn.Sequential(nn.Sequential(nn.Dropout(0.3))).eval()
    replace_dropout(model)
    assert (type(model[0][0]), model[0][0].p) == (Dropout, 0.3)
    assert model(torch.ones(100)).all()
    assert not model.train()(torch.ones(100)).all()
