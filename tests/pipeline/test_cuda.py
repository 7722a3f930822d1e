"""The paper profile on a GPU. The other tests of the commands hide it."""

import os
import signal
import time

import pytest

from tests.pipeline.runs import LUIGI

GPU = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0")}


@pytest.mark.usefixtures("cuda")
def test_a_killed_run_goes_on_and_its_models_open_on_a_processor(fresh):
    fresh.configure(generator={"epochs": 2}, fusion={"joint_epochs": 1})
    fresh.configure(hardware={"device": "cuda", "checkpoint_seconds": 0})
    flags = ("--profile", "paper", "--artifacts", fresh.artifacts)
    flags += ("--corpus", "demo", "--extra-corpus", "demo-knowledge")
    with fresh.start([*LUIGI, "FullRun", *flags], GPU, start_new_session=True) as process:
        while not list(fresh.artifacts.glob(".store/work/**/whole")):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)

    assert "TrainGenerator" in fresh.luigi("FullRun", *flags, env=GPU).built
    losses = [point["validation_loss"] for point in fresh.json("forward/curve-alone.json")]
    assert min(losses) < losses[0]
    assert not fresh.luigi("FullRun", *flags, env=GPU).built
    fresh.configure(hardware={"device": "cpu"})
    assert "expects:" in fresh.tool("chat", *flags, typed="Good morning.\n").output
