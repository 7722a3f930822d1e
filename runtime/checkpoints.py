"""What happens between training steps: progress, validation, early stopping, checkpoints."""

import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import distributed, nn
from tqdm import tqdm
from transformers import TrainerCallback

from runtime.batches import BAR
from runtime.hardware import Hardware
from runtime.memory import Trimmer
from runtime.stored import read_json, write_json

_WHOLE = "whole"  # written last, so that a half-written checkpoint is never resumed
_WEIGHTS, _CURVE = "model.safetensors", "curve.json"


def last_checkpoint(work: Path) -> str | None:
    whole = [marker.parent for marker in work.glob(f"checkpoint-*/{_WHOLE}")]
    return str(max(whole, key=lambda p: int(p.name.split("-")[1]))) if whole else None


def save_trainable(model: nn.Module, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({n: p.data for n, p in model.named_parameters() if p.requires_grad}, path)


def save_finished(model: nn.Module, curve: list[dict[str, float]], work: Path) -> None:
    save_trainable(model, work / "finished" / _WEIGHTS)
    write_json(work / "finished" / _CURVE, curve)
    (work / "finished" / _WHOLE).touch()


def load_finished(model: nn.Module, work: Path) -> list[dict[str, float]] | None:
    """The curve of a run that has ended, whose weights are then put into `model`."""
    if not (work / "finished" / _WHOLE).exists():
        return None
    model.eval().load_state_dict(load_file(work / "finished" / _WEIGHTS), strict=False)
    curve: list[dict[str, float]] = read_json(work / "finished" / _CURVE)
    return curve


class Supervisor(TrainerCallback):
    def __init__(
        self,
        model: nn.Module,
        validate: Callable[[], float] | None,
        evaluations: int,
        patience: int,
        hardware: Hardware,
        work: Path,
        title: str,
    ) -> None:
        self.model, self.validate = model, validate
        self.evaluations, self.patience = evaluations, patience
        self.hardware, self.work, self.title = hardware, work, title
        self.curve: list[dict[str, float]] = []
        self.bar, self.trimmer = tqdm(disable=True), Trimmer()

    def close(self) -> None:
        self.bar.close()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.first = state.is_world_process_zero
        self.curve = [point for point in state.log_history if "validation_loss" in point]
        self.saved_at = time.monotonic()
        self.bar = tqdm(
            desc=self.title,
            total=state.max_steps,
            initial=state.global_step,
            disable=not self.first,
            **BAR,
        )
        if not state.global_step:
            self._evaluate(state)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        self.trimmer.after_step()
        step, every = state.global_step, math.ceil(state.max_steps / max(1, self.evaluations))
        if step % every == 0 or step == state.max_steps:
            self._evaluate(state)
        if self.patience and sum(p["step"] > self._best() for p in self.curve) >= self.patience:
            control.should_training_stop = True
        due = _agree(time.monotonic() - self.saved_at >= self.hardware.checkpoint_seconds)
        control.should_save = due and not control.should_training_stop

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        _agree(None)  # every process has written its part
        self.saved_at = time.monotonic()
        if self.first:
            newest = self.work / f"checkpoint-{state.global_step}"
            (newest / _WHOLE).touch()
            for old in set(self.work.glob("checkpoint-*")) - {newest}:
                shutil.rmtree(old)
            for old in set(self.work.glob("best-*")) - {self._best_file()}:
                old.unlink()
        _agree(None)  # from here on, every process would resume from the same checkpoint

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        _agree(None)
        if self.curve and self._best() != state.global_step:
            self.model.load_state_dict(load_file(self._best_file()), strict=False)

    def _evaluate(self, state: Any) -> None:
        if not (self.validate and self.evaluations):
            return
        self.model.eval()
        with torch.no_grad(), self.hardware.autocast():
            loss = _agree(self.validate() if self.first else None)
        point = {"step": state.global_step, "validation_loss": loss}
        self.curve.append(point)
        state.log_history.append(point)  # travels with the checkpoint
        self.bar.set_postfix_str(f"validation loss {loss:.3f}", refresh=False)
        if self.first and self._best() == state.global_step < state.max_steps:
            save_trainable(self.model, self._best_file())

    def _best(self) -> float:
        return min(self.curve, key=lambda p: p["validation_loss"], default={"step": 0})["step"]

    def _best_file(self) -> Path:
        return self.work / f"best-{self._best()}.safetensors"


def _agree(value: Any) -> Any:
    """Wait for all processes, and give each the first one's value."""
    if not distributed.is_initialized():
        return value
    values = [None] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values[0]
