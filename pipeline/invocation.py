"""One command: its choices and settings, its view of the inputs, and what it has done."""

import atexit
import json
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.cache.store import Store, replace_json
from pipeline.choices import choose
from pipeline.profiles import PROFILES
from pipeline.settings import check_config_file, given, read_settings
from runtime.errors import InputError


class Invocation:
    """Made once, with the task that was asked for, and shared by all that it requires.

    Workers get it by fork or by pickle, so it holds only plain data.
    """

    def __init__(self, flags: Mapping[str, str]) -> None:
        check_config_file()
        self.choices = choose(given("pipeline") | {k: v for k, v in flags.items() if v})
        self._settings = read_settings(PROFILES[self.choices.profile].settings)
        self.store = Store(self.choices.artifacts)
        self.id = uuid.uuid4().hex
        self.scratch = self.store.root / "runs" / self.id
        self.begun = False
        self._once: dict[Any, Any] = {}

    def settings[T](self, kind: type[T]) -> T:
        settings: T = self._settings[kind]
        return settings

    def once[T](self, name: Any, compute: Callable[[], T]) -> T:
        """The first outcome of `compute` in this command, be it a value or an InputError."""
        if name not in self._once:
            try:
                self._once[name] = compute()
            except InputError as error:
                self._once[name] = error
        outcome: T = self._once[name]
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def begin(self, at_end: Callable[[], None]) -> None:
        """Called when Luigi first looks at a task. `status` never calls it, and changes nothing."""
        self.begun = True
        print(self.choices.describe(), end="\n\n", flush=True)
        running = self.store.lock_file(f"run-{self.id}")  # keeps `clean` away
        running.acquire()
        self.scratch.mkdir(parents=True)
        self.choices.remember()

        def end() -> None:
            try:
                with suppress(OSError):
                    self._write_last_run()
                at_end()
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
                running.release()
                Path(running.lock_file).unlink(missing_ok=True)

        atexit.register(end)

    def snapshot(self, file: Path) -> Path:
        """A copy that stays the same for this command, even if the user saves the file again."""
        if not self.begun:
            return file
        folder = self.scratch / uuid.uuid4().hex
        folder.mkdir()
        return Path(shutil.copy2(file, folder))

    def record(self, name: str, status: str, seconds: float = 0.0) -> None:
        """Note a task's outcome in last_run.json. `status` is built, reused or failed."""
        if status != "reused" or name not in self.outcomes():
            with (self.scratch / "outcomes").open("a") as file:
                file.write(json.dumps([name, status, round(seconds, 2)]) + "\n")
            self._write_last_run()

    def outcomes(self) -> dict[str, dict[str, Any]]:
        journal = self.scratch / "outcomes"
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        return {n: {"status": status, "seconds": s} for n, status, s in map(json.loads, lines)}

    def _write_last_run(self) -> None:
        replace_json(self.choices.artifacts / "last_run.json", self.outcomes())
