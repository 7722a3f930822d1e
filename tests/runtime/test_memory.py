import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="They are glibc's")

START = """
from runtime.memory import Trimmer, keep_freed_memory
def resident():
    return int(open("/proc/self/statm").read().split()[1])
keep_freed_memory()
"""


def test_freed_memory_is_kept_until_the_process_has_grown():
    program = """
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
    subprocess.run([sys.executable, "-c", START + program], check=True)


def test_inference_returns_what_a_batch_left():
    program = """
from runtime import batches
batches.Trimmer = lambda: Trimmer(allowance=0)
def compute(sizes):
    return [(resident(), len(b"x" * size))[0] for size in sizes]
sizes = [1, 200_000_000, 1]
before, _, after = batches.map_batches(compute, sizes, [1] * 3, most_items=1, most_tokens=1)
assert after < 1.2 * before
"""
    subprocess.run([sys.executable, "-c", START + program], check=True)
