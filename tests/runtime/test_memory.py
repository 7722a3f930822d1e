import platform
import subprocess
import sys

import pytest


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="The settings are glibc's")
def test_freed_memory_is_kept_until_the_process_has_grown():
    program = """
from runtime.memory import Trimmer, keep_freed_memory
def resident():
    return int(open("/proc/self/statm").read().split()[1])
keep_freed_memory()
(trimmer := Trimmer(allowance=0)).after_step()
(lenient := Trimmer()).after_step()
before = resident()
block = b"x" * 200_000_000
del block
lenient.after_step()
assert resident() > 3 * before
trimmer.after_step()
assert resident() < 1.2 * before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
