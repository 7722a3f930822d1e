"""The base of every task: the shared flags, one invocation, and plain errors."""

import sys
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import luigi
from luigi.task_register import Register

from pipeline.invocation import Invocation
from pipeline.settings import FLAGS
from pipeline.summary import print_summary
from runtime.errors import InputError, explain
from runtime.settings import HardwareSettings

if TYPE_CHECKING:
    from pipeline.stage import Input
    from runtime.hardware import Hardware


class _Uncached(Register):
    """Luigi's instance cache would carry one `luigi.build`'s view of the inputs into the next."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return type.__call__(cls, *args, **kwargs)


def _flag(name: str) -> Any:
    return luigi.Parameter(default="", description=FLAGS[name])


class Command(luigi.Task, metaclass=_Uncached):
    """A task that acts once each time it is asked for. `Stage` adds the cache."""

    profile = _flag("profile")
    artifacts = _flag("artifacts")
    corpus = _flag("corpus")
    extra_corpus = _flag("extra_corpus")
    labels = _flag("labels")
    corrections = _flag("corrections")
    # A task's id cannot hold its settings and inputs, so a scheduler must never take one
    # command's task for another's. Equal work is shared through the store instead.
    run_id = luigi.Parameter(default="", description="Set by the command itself")

    retry_count = 1  # a worker that waits for others must not wait for a failed task
    shows_scores: ClassVar[bool] = False  # whether a run of it ends with the table of scores

    def __init__(self, root: Command | None = None, **parameters: Any) -> None:
        self.root: Command = root or self
        self._family: dict[Any, Any] = {}
        try:
            flags = {flag: str(parameters.get(flag) or "") for flag in FLAGS}
            self.invocation: Invocation = root.invocation if root else Invocation(flags)
        except InputError as error:  # Luigi would print a traceback
            raise SystemExit(f"Error: {error}") from None
        self.choices = self.invocation.choices
        super().__init__(**parameters | self.choices.flags() | {"run_id": self.invocation.id})

    def use[C: Command](self, kind: type[C], **variant: Any) -> C:
        """The one instance of another task in this command."""
        task = kind(self.root, **variant)
        shared: C = self.root._family.setdefault(task.name, task)
        return shared

    @cached_property
    def variant(self) -> list[str]:
        """What sets this instance apart from others of its class, such as `bart` or `extra`."""
        words = []
        for key, parameter in self.get_params():
            own = key not in (*FLAGS, "run_id") and parameter.significant
            if own and (value := getattr(self, key)):
                words.append({bool: key, int: f"{key}{value}"}.get(type(value), value))
        return words

    @property
    def name(self) -> str:
        return type(self).__name__ + (f"[{','.join(self.variant)}]" if self.variant else "")

    def inputs(self) -> dict[str, Input]:
        """The results that this task reads, by the names that it knows them by."""
        return {}

    @cached_property
    def _inputs(self) -> dict[str, Input]:
        return self.inputs()

    def needs(self) -> list[Command]:
        return list(dict.fromkeys(source.stage for source in self._inputs.values()))

    def act(self) -> str:
        """Do the work. Returns `built` or `reused`."""
        raise NotImplementedError

    def is_done(self) -> bool:
        return self.invocation.outcomes().get(self.name, {}).get("status") in ("built", "reused")

    def notes(self) -> str:
        """What the user should read about this task's result."""
        return ""

    def hardware(self) -> Hardware:
        from runtime.hardware import choose_hardware

        return choose_hardware(self.invocation.settings(HardwareSettings))

    @cached_property
    def lineage(self) -> list[Command]:
        """All that this task depends on, inputs first, and then the task itself."""
        return [*dict.fromkeys(task for need in self.needs() for task in need.lineage), self]

    def requires(self) -> list[Command]:
        return self.needs()

    def complete(self) -> bool:
        if not self.invocation.begun:
            try:
                self.invocation.begin(lambda: print_summary(self.root))
            except OSError as error:
                raise SystemExit(f"Error: {explain(error)}") from None
        try:
            return self.is_done()
        except InputError, OSError:  # `run` meets it again, and reports it
            return False

    def run(self) -> None:
        started = time.monotonic()
        try:
            self.invocation.record(self.name, self.act(), time.monotonic() - started)
        except BaseException as error:
            with suppress(OSError):
                self.invocation.record(self.name, "failed", time.monotonic() - started)
            if not (message := explain(error)):
                raise
            print(f"Error in {self.name}: {message}", file=sys.stderr, flush=True)
            raise InputError(message) from error
