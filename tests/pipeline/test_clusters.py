"""Several processes for one stage, and several workers under a central scheduler."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from pipeline.cache.store import Store
from pipeline.devices import lease
from tests.annotation.studio.live import free_port
from tests.pipeline.runs import LOOPBACK, LUIGI, two_processes


def test_two_processes_land_where_one_does(fresh, tmp_path):
    # 41 triples leave a last batch of one, so that one process has no share of it.
    fresh.configure(
        generator={"dropout": 0}, examples={"train_triples": 41}, fusion={"joint_epochs": 1}
    )
    fresh.configure(hardware={"precision": "fp32"}).luigi("TrainBackward")
    fresh.luigi("AutoLabel")
    spread = fresh.copy(tmp_path / "spread")
    spread.configure(
        hardware={"launcher": two_processes(), "device": "cpu", "checkpoint_seconds": 0}
    )
    fresh.luigi("TrainGenerator")
    spread.luigi("TrainGenerator", env=LOOPBACK)

    one, two = (f.json("generator/curve-joint.json") for f in (fresh, spread))
    assert one[-1]["validation_loss"] < one[0]["validation_loss"]
    assert [p["validation_loss"] for p in two] == pytest.approx(
        [p["validation_loss"] for p in one], rel=1e-4
    )
    for name in ("fusion.safetensors", "forward/model.safetensors", "backward/model.safetensors"):
        one, two = (load_file(f.artifacts / "generator" / name) for f in (fresh, spread))
        # A key's bias has no true gradient, and Adam turns its rounding noise into whole steps.
        real = [key for key in one if not key.endswith(("qkv.bias", "cross_kv.bias"))]
        torch.testing.assert_close(
            [two[k] for k in real], [one[k] for k in real], atol=1e-4, rtol=0
        )


def test_workers_under_luigid_share_a_folder_and_never_a_gpu(fresh, clean_run):
    """Two GPUs are named that do not exist, so each stage falls back to the processor."""
    (fresh.path / "sitecustomize.py").write_text(
        "import atexit, os, sys, time\n"
        "if 'pipeline.process' in sys.orig_argv:\n"
        "    start, gpu = time.time(), os.environ['CUDA_VISIBLE_DEVICES']\n"
        "    atexit.register(lambda: print(gpu, start, time.time(), file=open('gpus', 'a')))\n"
    )
    port = free_port()
    luigid = Path(sys.executable).with_name("luigid")
    scheduler = fresh.start(
        [luigid, "--address", "127.0.0.1", "--port", port, "--state-path", "state"],
        stdout=subprocess.DEVNULL,
    )
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)):
            assert scheduler.poll() is None
            time.sleep(0.1)
        flags = ["--scheduler-host", "127.0.0.1", "--scheduler-port", port, "--workers", 2]
        env = {"CUDA_VISIBLE_DEVICES": "97,98", "PYTHONPATH": str(fresh.path)}
        tasks = ("TrainBackward", "TrainBackward", "TrainBaseline")
        workers = [fresh.start([*LUIGI, task, *flags], env) for task in tasks]
        outputs = [worker.communicate()[0] for worker in workers]
        failed = fresh.luigi("TrainBaseline", *flags, "--generator-model", "no/such", ok=False)
        assert failed.having("failed") == {"TrainForward"}
        assert not fresh.luigi("TrainBaseline", *flags).built
    finally:
        scheduler.terminate()
        scheduler.wait()
    assert [worker.returncode for worker in workers] == [0, 0, 0], outputs
    for name in ("backward/model.safetensors", "baseline/model.safetensors"):
        assert (fresh.artifacts / name).read_bytes() == (clean_run.artifacts / name).read_bytes()
    uses = sorted(line.split() for line in (fresh.path / "gpus").read_text().splitlines())
    assert len(uses) == 5
    assert {gpu for gpu, _, _ in uses} == {"97", "98"}
    for (gpu, _, end), (next_gpu, start, _) in pairwise(uses):
        assert gpu != next_gpu or float(end) <= float(start)


def test_a_stage_whose_process_died_is_built_by_the_next_run(fresh):
    fresh.luigi("TrainForward", "--hardware-launcher", "false", ok=False)
    assert "TrainForward" in fresh.luigi("TrainForward").built


def test_a_launcher_waits_for_every_device(tmp_path):
    store = Store(tmp_path)

    def take_all():
        with lease(store, ["a", "b"], everything=True) as taken:
            return taken

    with ThreadPoolExecutor() as pool:
        with lease(store, ["b"]):
            waiting = pool.submit(take_all)
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        assert waiting.result(10) == ["a", "b"]
