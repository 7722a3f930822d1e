"""The inputs that both sides of a case get, and the two ways of timing them."""

import random
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pyarrow.parquet as pq
import torch
import transformers

from runtime.hardware import Hardware, choose_hardware
from runtime.training import Schedule, train

BATCH = 32


class _Enough(Exception):
    pass


@dataclass(frozen=True)
class Bench:
    artifacts: Path
    rounds: int
    exact_tokens: int  # of our generators
    hardware: Hardware

    @property
    def scale(self):
        """A GPU gets this many times the work, and its peers infer in batches as much larger."""
        return 1 if self.hardware.device.type == "cpu" else 32

    def table(self, name):
        return pq.read_table(self.artifacts / f"{name}.parquet")

    def batches(self, examples, length, steps):
        """`steps` a round, spread from short to long, grouped by length as `Trainer` does it.

        The longest also goes first, to warm up, and last, where it only ends the timing.
        """
        pool = sorted(random.Random(0).sample(examples, min(len(examples), 50 * BATCH)), key=length)
        grouped = [pool[i : i + BATCH] for i in range(0, len(pool) - BATCH + 1, BATCH)]
        count = steps * self.scale * self.rounds
        spread = [grouped[int((n + 0.5) * len(grouped) / count)] for n in range(count)]
        timed = [batch for start in range(self.rounds) for batch in spread[start :: self.rounds]]
        return [spread[-1], *timed, spread[-1]]

    def now(self):
        if self.hardware.device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    def time_rounds(self, compute, rounds):
        compute(rounds[0][: 8 * self.scale])
        results = []
        for items in rounds:
            started = self.now()
            compute(items)
            results.append((len(items), self.now() - started))
        return results

    def time_our_loop(self, objective, batches):
        plan = [range(n * BATCH, (n + 1) * BATCH) for n in range(len(batches))]
        with (
            TemporaryDirectory() as work,
            patch("runtime.training.plan_batches", return_value=plan),
            patch("runtime.checkpoints.tqdm"),
            self._steps(objective, len(batches)) as results,
        ):
            examples = [example for batch in batches for example in batch]
            train(objective, examples, Schedule(1, BATCH, 1e-5, 0), self.hardware, Path(work), "")
        return results

    def time_trainer(self, model, batches, collate, seq2seq=False):
        prefix = "Seq2Seq" * seq2seq
        with TemporaryDirectory() as work, self._steps(model, len(batches)) as results:
            arguments = getattr(transformers, f"{prefix}TrainingArguments")(
                work,
                per_device_train_batch_size=BATCH,
                train_sampling_strategy="sequential",  # they are grouped already
                optim="adamw_torch_fused",
                learning_rate=1e-5,
                bf16=self.hardware.bf16,
                use_cpu=self.hardware.device.type == "cpu",
                remove_unused_columns=False,
                save_strategy="no",
                disable_tqdm=True,
            )
            examples = [example for batch in batches for example in batch]
            getattr(transformers, f"{prefix}Trainer")(model, arguments, collate, examples).train()
        return results

    @contextmanager
    def _steps(self, model, count):
        """A step lasts from one forward pass to the next."""
        marks, results = [], []

        def mark(*_):
            marks.append(self.now())
            if len(marks) == count:
                raise _Enough

        model.register_forward_pre_hook(mark)
        with suppress(_Enough):
            yield results
        steps = (count - 2) // self.rounds
        results += [(steps * BATCH, end - start) for start, end in pairwise(marks[1::steps])]


def measure(side, options: tuple, allocator: bool) -> list[tuple[int, float]]:
    """Items and seconds of each round. `options` are the first fields of a `Bench`."""
    with patch("runtime.hardware.keep_freed_memory"):
        hardware = choose_hardware()
    return side(Bench(*options, choose_hardware() if allocator else hardware))


def padded(rows, value, device=None):
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device)
