"""From a corpus to triples, and to the examples that the generators use."""

from pathlib import Path

import luigi

from annotation.corpora.files import corpus_files
from generation.settings import ExampleSettings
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

    folder = "examples"
    uses = (ExampleSettings,)
    checks_input = True

    def inputs(self) -> dict[str, Input]:
        extracted = self.use(ExtractTriples)
        return {name: extracted / f"{name}.parquet" for name in ("triples", "dialogues")}

    def build(self, job: Job) -> None:
        from generation.examples import select_examples

        settings = self.invocation.settings(ExampleSettings)
        selected = select_examples(job.table("triples"), job.table("dialogues"), settings)
        for split, examples in selected.items():
            job.write(f"{split}.parquet", examples)
