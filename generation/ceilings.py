"""Inputs that hold the true future. No real system has them: they bound what it could add."""

from dataclasses import replace

import pyarrow as pa

from generation.schema import rows_for
from generation.settings import GeneratorSettings


def reveal(examples: pa.Table, ceiling: str, labels: pa.Table | None) -> pa.Table:
    """The examples, with the context of `bart_f`, `bart_hf` or, given labels, `bart_hf_rel`."""
    rows = examples.to_pylist()
    contexts = [[*(row["context"] if ceiling != "bart_f" else ()), row["future"]] for row in rows]
    if labels is not None:
        for context, label in zip(contexts, rows_for(examples, labels).to_pylist(), strict=True):
            context.append(f"{label['w_hr']} {label['w_rf']}")
    at = examples.schema.get_field_index("context")
    return examples.set_column(at, "context", [contexts])


def with_room(settings: GeneratorSettings) -> GeneratorSettings:
    """So that the future and the labels push none of the history out."""
    room = settings.max_history_tokens + settings.max_turn_tokens + 4
    return replace(settings, max_history_tokens=room)
