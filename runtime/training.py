"""The one training loop: `transformers.Trainer` over a fixed plan of batches."""

import math
import random
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainingArguments
from transformers.utils import SAFE_WEIGHTS_NAME

from runtime.checkpoints import (
    Supervisor,
    last_checkpoint,
    load_finished,
    save_finished,
    save_trainable,
)
from runtime.hardware import Hardware
from runtime.objective import Objective


@dataclass(frozen=True)
class Schedule:
    epochs: float
    batch_size: int  # over all processes
    learning_rate: float
    seed: int
    evaluations: int = 0  # spread evenly over the run
    patience: int = 0  # evaluations without a new best before stopping; 0 never stops

    def steps(self, examples: int) -> int:
        return math.ceil(self.epochs * math.ceil(examples / self.batch_size))


def plan_batches(count: int, schedule: Schedule, lengths: Sequence[int] = ()) -> list[list[int]]:
    """Every step's examples. With `lengths`, examples of like length share a batch."""
    rng, size = random.Random(schedule.seed), schedule.batch_size
    plan: list[list[int]] = []
    while len(plan) < schedule.steps(count):
        order = rng.sample(range(count), count)
        if lengths:
            pools = (order[i : i + 50 * size] for i in range(0, count, 50 * size))
            order = [i for pool in pools for i in sorted(pool, key=lengths.__getitem__)]
        epoch = [order[i : i + size] for i in range(0, count, size)]
        plan += rng.sample(epoch, len(epoch))
    return plan[: schedule.steps(count)]


def train(
    objective: Objective,
    examples: Sequence[Any],
    schedule: Schedule,
    hardware: Hardware,
    work: Path,
    title: str,
    validate: Callable[[], float] | None = None,
    lengths: Sequence[int] = (),
    more_follows: bool = False,
) -> list[dict[str, float]]:
    """Train in place, resuming from `work`. Returns the validation curve.

    With `validate` (a loss, lower is better), the weights end at the best evaluation, which may
    be the one before the first step. With `more_follows` they are kept in `work`, so that a
    crash in a later phase does not repeat the end of this one.
    """
    objective.to(hardware.device)
    if (curve := load_finished(objective, work)) is not None:
        return curve
    plan = [[examples[i] for i in b] for b in plan_batches(len(examples), schedule, lengths)]
    if not plan:
        return []
    arguments = TrainingArguments(
        output_dir=str(work),
        max_steps=len(plan),
        warmup_steps=math.ceil(0.06 * len(plan)),
        seed=schedule.seed,
        use_cpu=hardware.device.type == "cpu",
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
        ddp_find_unused_parameters=True,
        ddp_broadcast_buffers=False,
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # several GPUs mean several processes
    supervisor = Supervisor(
        objective, validate, schedule.evaluations, schedule.patience, hardware, work, title
    )
    optimizer = _optimizer(objective, schedule.learning_rate)
    trainer = _PlannedTrainer(
        objective, arguments, callbacks=[supervisor], optimizers=(optimizer, None)
    )
    trainer.plan, trainer.hardware = plan, hardware
    trainer.remove_callback(PrinterCallback)
    with closing(supervisor):
        trainer.train(resume_from_checkpoint=last_checkpoint(work))
    trainer.accelerator.free_memory()
    optimizer.state.clear()
    objective.eval()
    if more_follows and arguments.should_save:
        save_finished(objective, supervisor.curve, work)
    return supervisor.curve


def _optimizer(objective: Objective, rate: float) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in objective.named_parameters():
        if parameter.requires_grad:
            decay = 0.01 if parameter.ndim > 1 else 0.0
            groups.setdefault((rate * objective.rate_factor(name), decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": lr, "weight_decay": decay} for (lr, decay), p in groups.items()],
        fused=True,
    )


class _PlannedTrainer(Trainer):
    """Every process walks the same plan and takes its share of each batch."""

    plan: list[list[Any]]
    hardware: Hardware

    def get_train_dataloader(self) -> DataLoader[Any]:
        steps: Any = [{"step": step} for step in range(len(self.plan))]
        # Its own generator keeps the loader from drawing on the stream that dropout uses.
        return DataLoader(steps, collate_fn=lambda one: one[0], generator=torch.Generator())

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        batch = self.plan[inputs["step"]]
        processes = self.args.world_size
        share = batch[self.args.process_index :: processes]
        with self.hardware.autocast():
            loss: Tensor = model(share or batch[:1], batch)
        return loss * (processes if share else 0)  # DDP averages; the shares must add up

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        try:
            super()._save_checkpoint(*args, **kwargs)
        except RuntimeError as error:  # all that torch.save says of a full disk
            raise OSError(f"Cannot write to {self.args.output_dir}: is the disk full") from error

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        if self.args.should_save and output_dir and self.model:
            save_trainable(self.model, Path(output_dir) / SAFE_WEIGHTS_NAME)
