"""The one place that decides device and precision."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from runtime.errors import InputError
from runtime.memory import keep_freed_memory
from runtime.settings import HardwareSettings


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool
    int8_limit: int  # the largest weight that its 8-bit products keep exact; 0 if it has none
    checkpoint_seconds: float

    @property
    def batch_tokens(self) -> int:
        """Tokens in a batch of inference. A processor is fastest while they fit its cache."""
        return 1024 if self.device.type == "cpu" else 16_384

    def autocast(self) -> AbstractContextManager[None]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    @contextmanager
    def mapper(self) -> Iterator[Callable[..., Iterator[Any]]]:
        """A `map` for small batches. Each core takes its own, which beats sharing each one."""
        if self.device.type != "cpu":
            yield map
            return
        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)


def choose_hardware(settings: HardwareSettings | None = None) -> Hardware:
    settings = settings or HardwareSettings()
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    kind = next(k for k in present if present[k]) if settings.device == "auto" else settings.device
    if not present[kind]:
        raise InputError(f"[hardware] device is {kind}, which PyTorch cannot find. Use `auto`.")
    if settings.threads:
        torch.set_num_threads(settings.threads)

    device, bf16, int8_limit = torch.device(kind), False, 0
    if kind == "cuda":
        device = torch.device(kind, int(os.environ.get("LOCAL_RANK", 0)))
        bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        # cuDNN's attention plans anew for each shape, and nearly every batch has a new one.
        torch.backends.cuda.enable_cudnn_sdp(False)
    elif kind == "cpu":
        keep_freed_memory()
        has = torch.cpu.get_capabilities()
        bf16 = bool(has.get("avx512_bf16") or has.get("amx_bf16"))
        if has.get("avx2"):  # without VNNI, two products must add up within 16 bits
            int8_limit = 127 if has.get("avx512_vnni") or has.get("avx_vnni") else 63
    if settings.precision != "auto":
        bf16 = settings.precision == "bf16"
    return Hardware(device, bf16, int8_limit, settings.checkpoint_seconds)
