"""`python -m pipeline status`: which stages are stale and why, without running any."""

from typing import Any

from pipeline.command import Command
from pipeline.stage import Stage
from pipeline.summary import duration
from runtime.errors import InputError


def describe_stages(root: Command) -> str:
    lines = [f"{'Stage':<30}{'Last build':>10}  State"]
    for stage in root.lineage:
        if isinstance(stage, Stage):
            last = stage.invocation.store.current(stage.folder)
            took = duration(last.seconds) if last else "-"
            lines.append(f"{stage.name:<30}{took:>10}  {state(stage)}")
    return "\n".join(lines)


def state(stage: Stage) -> str:
    return stage.invocation.once((stage.name, "state"), lambda: _state(stage))


def _state(stage: Stage) -> str:
    store = stage.invocation.store
    if not (last := store.current(stage.folder)):
        return "not built"
    if altered := store.altered(last):
        return f"stale: edited or damaged: {', '.join(altered)}"
    if changes := _changes(last.recipe["settings"], stage.key_settings()):
        old, new = last.recipe["settings"], stage.key_settings()
        return "stale: " + ", ".join(f"{k} was {old.get(k)}, is {new.get(k)}" for k in changes)
    behind = [n.name for n in stage.needs() if isinstance(n, Stage) and state(n) != "current"]
    if behind:
        return f"waits for {', '.join(behind)}"
    try:
        if stage.is_current():
            return "current"
        recipe = stage.recipe() or last.recipe
    except InputError as error:
        return f"cannot tell: {str(error).splitlines()[0]}"
    changed = [n for k in ("sources", "inputs") for n in _changes(last.recipe[k], recipe[k])]
    return f"stale: changed: {', '.join(changed) or 'the code of this stage'}"


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return sorted(name for name in old | new if old.get(name) != new.get(name))
