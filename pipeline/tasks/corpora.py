"""From a corpus to triples, and to the examples that the generators use."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import luigi

from annotation.corpora.files import corpus_files
from generation.settings import ExampleSettings, PlusSettings
from pipeline.choices import NONE, corpus_path
from pipeline.command import Command
from pipeline.stage import Input, Job, Stage
from runtime.errors import InputError


class ExtractTriples(Stage):
    """Dialogues and (history, response, future) triples of one corpus."""

    extra = luigi.BoolParameter(description="Extract the extra corpus")
    checks_input = True

    @property
    def folder(self) -> str:
        return "extra_triples" if self.extra else "triples"

    def path(self) -> Path:
        source = self.choices.extra_corpus if self.extra else self.choices.corpus
        if source == NONE:
            raise InputError("There is no extra corpus. Give one with --extra-corpus.")
        return corpus_path(source)

    def sources(self) -> dict[str, str]:
        return self.invocation.store.digests.under(self.path(), corpus_files(self.path()))

    def build(self, job: Job) -> None:
        from annotation.corpora.reading import read_dialogues
        from annotation.corpora.triples import extract_triples

        dialogues = read_dialogues(self.path())
        if self.sources() != self.invocation.once((self.name, "sources"), self.sources):
            raise InputError(f"{self.path()} changed during the run. Run again.")
        job.write("dialogues.parquet", dialogues)
        job.write("triples.parquet", extract_triples(dialogues))


def all_triples(task: Command) -> dict[str, Input]:
    """The inputs `triples` and, if there is an extra corpus, `extra_triples`."""
    extras = [False] if task.choices.extra_corpus == NONE else [False, True]
    stages = [task.use(ExtractTriples, extra=extra) for extra in extras]
    return {stage.folder: stage / "triples.parquet" for stage in stages}


class SelectTriples(Stage):
    """The generators' training, validation and test examples, a file each."""

    plus = luigi.BoolParameter(description="Give them the longer history of `[plus]`")
    uses = (ExampleSettings,)
    checks_input = True

    @property
    def folder(self) -> str:
        return "examples_plus" if self.plus else "examples"

    @property
    def settings(self) -> ExampleSettings:
        settings = self.invocation.settings(ExampleSettings)
        turns = self.invocation.settings(PlusSettings).history_turns
        return replace(settings, history_turns=turns) if self.plus else settings

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() | {"examples.history_turns": self.settings.history_turns}

    def inputs(self) -> dict[str, Input]:
        extracted = self.use(ExtractTriples)
        return {name: extracted / f"{name}.parquet" for name in ("triples", "dialogues")}

    def build(self, job: Job) -> None:
        from generation.examples import select_examples

        selected = select_examples(job.table("triples"), job.table("dialogues"), self.settings)
        for split, examples in selected.items():
            job.write(f"{split}.parquet", examples)
