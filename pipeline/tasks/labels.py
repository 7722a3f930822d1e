"""From label files or Label Studio to one resolved label a triple, joined to its text."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from annotation.labels.files import label_files
from annotation.studio.address import join_project, split_project, task_link
from pipeline.cache.digests import file_digest
from pipeline.choices import NONE, is_url, labels_path
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.corpora import all_triples
from runtime.errors import InputError
from runtime.stored import write_json

if TYPE_CHECKING:
    from annotation.labels.reading import Finding


class ImportLabels(Stage):
    """Every annotation that counts, and how well the labellers agree."""

    folder = "annotations"
    checks_input = True

    def files(self, role: str) -> dict[Path, str]:
        """This command's copy of each file of `labels` or `corrections`, and where it came from."""
        sources = self.choices.labels if role == "labels" else {self.choices.corrections} - {NONE}
        return self.invocation.once(
            (self.name, role),
            lambda: {
                self.invocation.snapshot(file): str(file)
                for source in sources
                for file in _fetch(source)
            },
        )

    def sources(self) -> dict[str, str]:
        digests = {
            f"{role} {number} ({file.name})": file_digest(file)
            for role in ("labels", "corrections")
            for number, file in enumerate(self.files(role), 1)
        }
        return digests | ({"project": self.choices.project} if self.choices.project else {})

    def build(self, job: Job) -> None:
        from annotation.labels.agreement import agreement
        from annotation.labels.reading import read_labels

        labels, corrections = self.files("labels"), self.files("corrections")
        imported = read_labels(list(labels), list(corrections), labels | corrections)
        job.write("annotations.parquet", imported.annotations)
        write_json(job.out / "agreement.json", agreement(imported.annotations))
        write_json(job.out / "findings.json", [asdict(found) for found in imported.findings])
        job.note([self._describe(found) for found in imported.findings])

    def _describe(self, found: Finding) -> str:
        place = f"project {found.project}, task {found.task}" if found.task else ""
        if self.choices.project and found.project.isdigit() and found.task:
            server, _ = split_project(self.choices.project)
            place = task_link(join_project(server, int(found.project)), found.task)
        return f"{found.kind.capitalize()}: {found.detail} {place}".strip()


def _fetch(source: str) -> list[Path]:
    if not is_url(source):
        return label_files(labels_path(source))
    from annotation.studio.fetching import fetch_export

    return fetch_export(source)


class ResolveLabels(Stage):
    """One row a triple. Nothing in its result depends on how the labels were exported."""

    folder = "labels"
    checks_input = True

    def inputs(self) -> dict[str, Input]:
        return {"annotations": self.use(ImportLabels) / "annotations.parquet"}

    def build(self, job: Job) -> None:
        from annotation.labels.agreement import label_summary
        from annotation.labels.resolving import resolve_labels

        if not len(annotations := job.table("annotations")):
            source = ", ".join(self.choices.labels)
            raise InputError(f"{source} holds no annotation that counts. Label some triples first.")
        job.write("labels.parquet", resolve_labels(annotations))
        write_json(job.out / "summary.json", label_summary(annotations))


class MatchLabels(Stage):
    """Labels with their text, in three files: to train on, to fit the ensemble on, to score."""

    folder = "labelled"
    checks_input = True

    def inputs(self) -> dict[str, Input]:
        return {"labels": self.use(ResolveLabels) / "labels.parquet", **all_triples(self)}

    def build(self, job: Job) -> None:
        from annotation.classifiers.parts import match_labels

        extra = job.optional_table("extra_triples")
        matched = match_labels(job.table("labels"), job.table("triples"), extra)
        for part, table in matched.parts.items():
            job.write(f"{part}.parquet", table)
        write_json(job.out / "summary.json", matched.counts())
        write_json(job.out / "unmatched.json", matched.unmatched)
        job.note([matched.describe()])
