"""How much freed memory glibc keeps. With another C library, nothing here has any effect."""

import ctypes
import gc
import mmap
import platform
from pathlib import Path

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # glibc's names for mallopt


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel and faulting it in again."""
    if _LIBC:
        _LIBC.mallopt(_M_MMAP_MAX, 0)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        gc.collect()
        return_freed_memory()  # what an earlier stage left


def return_freed_memory() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)


class Trimmer:
    """Kept memory fragments. This returns it when the process has outgrown one step's needs.

    Faulting it in again is slow, so a process under `allowance` bytes keeps it all.
    """

    def __init__(self, allowance: int = 4 * 2**30) -> None:
        self.allowance, self.needed = allowance, 0

    def after_step(self) -> None:
        if _LIBC:
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
            self.needed = self.needed or resident
            if resident > max(self.allowance, 1.2 * self.needed):
                return_freed_memory()
                self.needed = 0
