"""A task whose result is cached under the content of its inputs and its settings."""

import shutil
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import luigi

from pipeline.cache.digests import digest_of, visible_files
from pipeline.cache.store import Entry
from pipeline.command import Command
from pipeline.devices import build_on_device
from runtime.errors import InputError
from runtime.stored import read_json

NOTES = "notes.txt"


@dataclass(frozen=True)
class Input:
    """One file of a stage's result, or with no `file` the whole of it."""

    stage: Stage
    file: str = ""

    def digest(self, entry: Entry) -> str:
        return entry.files[self.file] if self.file else digest_of(entry.files)


@dataclass(frozen=True)
class Job:
    """What a stage builds with."""

    out: Path  # empty; becomes the result
    work: Path  # kept until the build succeeds, for resuming
    inputs: dict[str, Path]

    def __getitem__(self, name: str) -> Path:
        return self.inputs[name]

    def table(self, name: str) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.read_table(self[name])

    def optional_table(self, name: str) -> Any:
        return self.table(name) if name in self.inputs else None

    def json(self, name: str) -> Any:
        return read_json(self[name])

    def write(self, file: str, table: Any) -> None:
        import pyarrow.parquet

        pyarrow.parquet.write_table(table.combine_chunks(), self.out / file)

    def note(self, lines: list[str]) -> None:
        """Lines that every run which uses this result prints at its end."""
        if lines:
            (self.out / NOTES).write_text("\n".join(lines), encoding="utf-8")


class Stage(Command):
    force = luigi.BoolParameter(significant=False, description="Build this one stage again")

    version: ClassVar[int] = 1  # raise it when the same inputs and settings give another result
    uses: ClassVar[tuple[type, ...]] = ()  # the settings classes that enter its key
    checks_input: ClassVar[bool] = False  # quick, and finds bad input: runs before any model
    trains: ClassVar[bool] = False  # may be spread over processes by `[hardware] launcher`

    _entry: Entry | None = None
    _done = False

    @property
    def folder(self) -> str:
        """Its name under --artifacts."""
        raise NotImplementedError

    @property
    def runs_model(self) -> bool:
        return False

    def key_settings(self) -> dict[str, Any]:
        """The settings that the result depends on."""
        return self.flattened(*self.uses)

    def flattened(self, *kinds: type) -> dict[str, Any]:
        """A model's folder counts by its content."""
        return {
            f"{kind.__name__.removesuffix('Settings').lower()}.{name}": (
                self.model_identity(value) if name == "model" else value
            )
            for kind in kinds
            for name, value in asdict(self.invocation.settings(kind)).items()
        }

    def sources(self) -> dict[str, str]:
        """Digests of what it reads from outside the store."""
        return {}

    def build(self, job: Job) -> None:
        raise NotImplementedError

    def __truediv__(self, file: str) -> Input:
        return Input(self, file)

    def requires(self) -> list[Command]:
        checks = [t for t in self.root.lineage if isinstance(t, Stage) and t.checks_input]
        return [*self.needs(), *checks] if self.runs_model else self.needs()

    def process_resources(self) -> dict[str, int]:
        """Under a central scheduler, a second command works on something else meanwhile."""
        return {str(self.choices.artifacts / self.folder): 1}

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.choices.artifacts / self.folder)

    def recipe(self) -> dict[str, Any] | None:
        """All that the key is made from, or None while an input is not built."""
        inputs = {}
        for name, source in self._inputs.items():
            if not (entry := source.stage.entry()):
                return None
            inputs[name] = source.digest(entry)
        return {
            "version": self.version,
            "settings": self.key_settings(),
            "inputs": inputs,
            "sources": self.invocation.once((self.name, "sources"), self.sources),
        }

    def entry(self) -> Entry | None:
        """The stored result for the present inputs and settings."""
        if not self._entry and (recipe := self.recipe()):
            self._entry = self.invocation.store.find(self.folder, _key(recipe))
        return self._entry

    def result(self) -> Path:
        if not (entry := self.entry()):
            raise InputError(f"The result of {self.name} changed during the run. Run again.")
        return entry.path

    def is_current(self) -> bool:
        entry = self.entry()
        link = self.choices.artifacts / self.folder
        return bool(entry and link.is_symlink() and link.resolve() == entry.path)

    def is_done(self) -> bool:
        if self.force:
            return super().is_done()
        if not self._done and all(need.is_done() for need in self.needs()) and self.is_current():
            self._done = True
            self.invocation.record(self.name, "reused")
        return self._done

    def notes(self) -> str:
        entry = self.invocation.store.current(self.folder)
        has_notes = entry and NOTES in entry.files and (entry.path / NOTES).exists()
        return (entry.path / NOTES).read_text(encoding="utf-8") if entry and has_notes else ""

    def act(self) -> str:
        store = self.invocation.store
        inputs = {name: i.stage.result() / i.file for name, i in self._inputs.items()}
        recipe = self.recipe()
        assert recipe  # every input has a result
        key = _key(recipe)
        with store.lock(self.folder):
            for kept in store.rescue(self.folder, key):
                print(
                    f"{self.folder} was edited or damaged after {self.name} wrote it. "
                    f"That copy is kept in {kept}, and is not used.",
                    file=sys.stderr,
                )
            found = None if self.force else store.find(self.folder, key)
            self._entry = found or self._build(key, recipe, inputs)
            store.point(self.folder, self._entry)
        return "reused" if found else "built"

    def _build(self, key: str, recipe: dict[str, Any], inputs: dict[str, Path]) -> Entry:
        store, started = self.invocation.store, time.monotonic()
        work = store.work(self.folder, key)
        for abandoned in work.glob("out-*/"):
            shutil.rmtree(abandoned)
        work.mkdir(parents=True, exist_ok=True)
        job = Job(Path(tempfile.mkdtemp(prefix="out-", dir=work)), work / "resume", inputs)
        job.out.chmod(work.stat().st_mode)  # mkdtemp would shut out the rest of the team
        if self.runs_model:
            build_on_device(self, job)
        else:
            self.build(job)
        seconds = round(time.monotonic() - started, 2)
        entry = store.commit(job.out, store.path(self.folder, key), recipe, seconds)
        shutil.rmtree(work)
        return entry

    def model_identity(self, model: str) -> str:
        if not (folder := Path(model)).is_dir():
            return model
        digests = self.invocation.store.digests
        return self.invocation.once(
            folder, lambda: digest_of(digests.under(folder, visible_files(folder)))
        )


def _key(recipe: dict[str, Any]) -> str:
    return digest_of(recipe)[:20]
