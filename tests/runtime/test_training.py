"""The one training loop, and resuming it."""

import os
import subprocess
import threading
import time
from dataclasses import replace

import pytest
import torch
from torch import nn

from runtime.batches import map_batches
from runtime.hardware import choose_hardware
from runtime.inference import prepare, select_outputs
from runtime.objective import Objective
from runtime.settings import HardwareSettings
from runtime.training import Schedule, plan_batches, train
from tests.pipeline.runs import LOOPBACK, two_processes

EXAMPLES = [[n / 10, (n % 3) / 2] for n in range(21)]
SCHEDULE = Schedule(epochs=3, batch_size=4, learning_rate=0.05, seed=0, evaluations=6)


class Line(Objective):
    def __init__(self, crash_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.net = nn.Sequential(nn.Linear(2, 8), nn.Dropout(0.3), nn.Linear(8, 1))
        self.steps, self.crash_at = 0, crash_at

    def forward(self, share, batch):
        self.steps += self.training
        if self.steps == self.crash_at:
            raise KeyboardInterrupt
        x = torch.tensor(share)
        return ((self.net(x)[:, 0] - x.sum(1)) ** 2).sum() / len(batch)


def fit(model, hardware, work, schedule=SCHEDULE, validate=None, **options):
    validate = validate or (lambda: model(EXAMPLES, EXAMPLES).item())
    return train(model, EXAMPLES, schedule, hardware, work, "", validate, **options)


@pytest.mark.parametrize("crash_at", [2, 7, 18])
def test_a_resumed_run_lands_on_the_same_weights(cpu, tmp_path, crash_at):
    curve = fit(unbroken := Line(), cpu, tmp_path / "unbroken")
    eager = replace(cpu, checkpoint_seconds=0)
    with pytest.raises(KeyboardInterrupt):
        fit(Line(crash_at), eager, tmp_path / "broken")
    (tmp_path / "broken/checkpoint-99").mkdir()  # half written
    resumed = Line()
    assert fit(resumed, eager, tmp_path / "broken") == curve
    assert resumed.steps == 18 - (crash_at - 1)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_a_finished_phase_is_not_trained_again(cpu, tmp_path):
    first, second = Line(), Line(crash_at=1)
    curve = fit(first, cpu, tmp_path, more_follows=True)
    assert fit(second, cpu, tmp_path, more_follows=True) == curve
    torch.testing.assert_close(second.state_dict(), first.state_dict(), atol=0, rtol=0)


def test_two_processes_resume_too(tmp_path, pytestconfig):
    (tmp_path / "run.py").write_text(f"""
import time
from contextlib import suppress
from pathlib import Path
from runtime.hardware import choose_hardware
from runtime.settings import HardwareSettings
from tests.runtime.test_training import *
eager = choose_hardware(HardwareSettings("cpu", checkpoint_seconds=0))
work = Path({str(tmp_path)!r})
fit(unbroken := Line(), eager, work / "unbroken")
touch = Path.touch  # the first process is slow to mark a checkpoint as whole
Path.touch = lambda path: time.sleep(0.2) or touch(path)
with suppress(KeyboardInterrupt):
    fit(Line(crash_at=8), eager, work / "broken")
fit(resumed := Line(), eager, work / "broken")
assert torch.distributed.get_world_size() == 2 and resumed.steps == 11
torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)
""")
    env = LOOPBACK | {"PYTHONPATH": str(pytestconfig.rootpath)}
    subprocess.run(
        [*two_processes().split(), tmp_path / "run.py"], env=os.environ | env, check=True
    )


def test_it_stops_early_and_keeps_the_best_weights(cpu, tmp_path):
    model, losses, seen = Line(), iter([3, 1, 2, 2, 0]), []

    def validate():
        seen.append(model.net[0].weight.clone())
        return next(losses)

    curve = fit(model, cpu, tmp_path, replace(SCHEDULE, patience=2), validate)
    assert [point["step"] for point in curve] == [0, 3, 6, 9]
    assert torch.equal(model.net[0].weight, seen[1])


def test_each_epoch_has_each_example_once():
    plan = plan_batches(21, SCHEDULE, lengths=range(21))
    for epoch in (plan[:6], plan[6:12], plan[12:]):
        assert sorted(i for batch in epoch for i in batch) == list(range(21))
    assert plan[:6] != plan[6:12]


def test_inference_resumes_after_its_last_whole_batch(tmp_path):
    computed = []

    def run(crash_after=None):
        def square(batch):
            if len(computed) == crash_after:
                raise KeyboardInterrupt
            computed.extend(batch)
            return [n * n for n in batch]

        items, limits = range(9), {"most_items": 2 if crash_after else 3, "most_tokens": 99}
        return map_batches(square, items, items, **limits, journal=tmp_path / "journal")

    with pytest.raises(KeyboardInterrupt):
        run(crash_after=4)
    with (tmp_path / "journal").open("a") as file:
        file.write("[16, ")
    assert run() == [n * n for n in range(9)]
    assert sorted(computed) == list(range(9))


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_each_core_takes_a_batch_and_the_order_holds(cpu, two_threads):
    both = threading.Barrier(2, timeout=30)

    def compute(batch):
        both.wait()
        return [(n, torch.get_num_threads()) for n in batch]

    with cpu.mapper() as mapper:
        found = map_batches(
            compute, range(8), range(8), most_items=2, most_tokens=99, mapper=mapper
        )
    assert found == [(n, 1) for n in range(8)]
    assert torch.get_num_threads() == 2


def test_a_failed_batch_stops_the_other_cores(cpu, two_threads):
    started = []

    def compute(batch):
        started.append(batch)
        time.sleep(0.05)
        raise MemoryError

    with pytest.raises(MemoryError), cpu.mapper() as mapper:
        map_batches(compute, range(900), [1] * 900, most_items=1, most_tokens=9, mapper=mapper)
    assert len(started) < 900


@torch.no_grad()
def test_int8_is_close_and_no_row_affects_another(cpu):
    if not cpu.int8_limit:
        pytest.skip("This processor has no 8-bit products")
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(256, 300)), torch.randn(5, 256)
    x[0] *= 100
    exact = model(x)
    prepare(model, cpu, allow_int8=True)
    assert 0 < ((model(x) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.02
    torch.testing.assert_close(model(x[1:2]), model(x)[1:2])


@torch.no_grad()
def test_int8_answers_in_bf16_where_the_processor_has_it():
    hardware = choose_hardware(HardwareSettings(device="cpu"))
    if not (hardware.int8_limit and hardware.bf16):
        pytest.skip("This processor lacks 8-bit products or bf16")
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(768, 768), nn.Linear(768, 256))
    exact = model(x := torch.randn(5, 768))
    prepare(model, hardware, allow_int8=True)
    with hardware.autocast():
        rounded = model(x)
    assert rounded.dtype == torch.bfloat16
    assert (rounded - exact).norm() < 0.02 * exact.norm()


@torch.no_grad()
@pytest.mark.parametrize("width", [768, 776])
def test_int8_bears_a_few_large_weights(cpu, width):
    if not cpu.int8_limit:
        pytest.skip("This processor has no 8-bit products")
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(width, 768)), torch.randn(2, 5, width)
    weight = model[0].weight
    weight[:, 7], x[..., 7] = 4, 0
    exact, step = model(x), 4 / cpu.int8_limit
    plain_error = (x @ ((weight / step).round() * step - weight).T).norm()
    prepare(model, cpu, allow_int8=True)
    assert (model(x) - exact).norm() < 0.5 * plain_error
    kept = torch.tensor([3, 700])
    torch.testing.assert_close(select_outputs(model[0], kept)(x), model(x)[..., kept])
