"""How a field of a frozen settings dataclass is declared, described and bounded."""

from dataclasses import dataclass, field, fields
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
