"""Gives a stage that runs a model a device of its own, and the processes to use it."""

import os
import pickle
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from filelock import Timeout

from pipeline.cache.store import Store
from runtime.errors import InputError
from runtime.settings import HardwareSettings

if TYPE_CHECKING:
    from pipeline.stage import Job, Stage


def build_on_device(stage: Stage, job: Job) -> None:
    settings = stage.invocation.settings(HardwareSettings)
    launcher = shlex.split(settings.launcher) if stage.trains else []
    gpus = visible_gpus() if settings.device in ("auto", "cuda") else []
    shares = max(1, (os.cpu_count() or 1) // settings.threads) if settings.threads else 1
    devices = gpus or [f"cpu{share}" for share in range(shares)]
    with lease(stage.invocation.store, devices, everything=bool(launcher)) as taken:
        if not (gpus or launcher):
            stage.build(job)
            return
        # CUDA reads its list of devices once, so a stage on a GPU needs a process of its own.
        order = job.out.with_name(f"{job.out.name}.pickle")
        order.write_bytes(pickle.dumps((stage, job)))
        command = [*(launcher or [sys.executable]), "-m", "pipeline.process", str(order)]
        own = {"CUDA_VISIBLE_DEVICES": ",".join(taken)} if gpus else {}
        if code := subprocess.run(command, env=os.environ | own, check=False).returncode:
            raise InputError(f"`{command[0]}` ended with status {code}. Its message is above.")


def visible_gpus() -> list[str]:
    """Asked without torch, which must stay out of the process that forks the workers."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in listed.split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if answer.returncode else answer.stdout.split()


@contextmanager
def lease(store: Store, devices: list[str], everything: bool = False) -> Iterator[list[str]]:
    """Wait for one free device of this machine, or for all."""
    locks = {d: store.lock_file(f"device-{socket.gethostname()}-{d}") for d in sorted(devices)}
    with ExitStack() as held:
        taken: list[str] = []
        while not taken:
            for device, lock in locks.items():
                with suppress(Timeout):
                    if everything or not taken:
                        held.enter_context(lock.acquire(blocking=everything))
                        taken.append(device)
            time.sleep(0 if taken else 0.1)
        yield taken
