"""How a setting is declared, described and bounded, and the settings that both libraries use."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from runtime.errors import InputError


def setting(
    default: Any,
    description: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a setting. `low` and `high` are inclusive."""
    limits = {"low": low, "high": high, "choices": choices}
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
class Checked:
    """Base of the settings classes: refuses a value outside its declared limits."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            low, high, choices = (declared.metadata[k] for k in ("low", "high", "choices"))
            if low is not None and not value >= low:
                raise InputError(f"{declared.name} is {value}: it must be at least {low}.")
            if high is not None and not value <= high:
                raise InputError(f"{declared.name} is {value}: it must be at most {high}.")
            if choices and value not in choices:
                raise InputError(f"{declared.name} is {value!r}: use one of {', '.join(choices)}.")


@dataclass(frozen=True)
class HardwareSettings(Checked):
    """Where and how models run. None of this enters a cache key."""

    device: str = setting("auto", "Where models run", choices=("auto", "cuda", "mps", "cpu"))
    precision: str = setting(
        "auto", "`auto` is bf16 where the hardware has it", choices=("auto", "bf16", "fp32")
    )
    threads: int = setting(0, "Processor threads of each stage; 0 uses every core", low=0)
    launcher: str = setting("", "Command that starts training processes, such as `torchrun ...`")
    checkpoint_seconds: float = setting(240.0, "Time between training checkpoints", low=0)


def split_revision(model: str) -> tuple[str, str | None]:
    """Read a model setting: a folder, a hub name, or `name@revision`."""
    if Path(model).is_dir():
        return model, None
    name, _, revision = model.partition("@")
    return name, revision or None
