"""Scores, the report, and the two commands that end in them."""

from pathlib import Path
from typing import Any

import luigi

from generation.settings import AblationSettings, EvaluationSettings, FusionSettings
from pipeline.command import Command
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel, FitEnsemble
from pipeline.tasks.corpora import ExtractTriples, SelectTriples
from pipeline.tasks.generators import (
    Repeatable,
    SimulateContext,
    TrainBackward,
    TrainBaseline,
    TrainForward,
    TrainFuture,
    TrainGenerator,
    TrainPlus,
)
from pipeline.tasks.labels import MatchLabels, ResolveLabels
from pipeline.tasks.replies import ABLATIONS, SYSTEMS, replies_of
from runtime.errors import InputError
from runtime.stored import write_json

_CURVES = {
    "G_F": TrainForward,
    "G_F2": TrainFuture,
    "G_B": TrainBackward,
    "bart": TrainBaseline,
    "adaptive": TrainGenerator,
    "bart_plus": TrainPlus,
}


class ImportReferences(Stage):
    """The further references of `[evaluation] references`, by triple."""

    folder = "references"
    checks_input = True

    def path(self) -> Path:
        path = Path(self.invocation.settings(EvaluationSettings).references).expanduser()
        if not path.is_file():
            raise InputError(f"[evaluation] references is {path}, which is no file.")
        return path

    def sources(self) -> dict[str, str]:
        return {"references": self.invocation.store.digests.of(self.path())}

    def inputs(self) -> dict[str, Input]:
        return {"test": self.use(SelectTriples) / "test.parquet"}

    def build(self, job: Job) -> None:
        from annotation.corpora.references import read_references

        references = read_references(self.path())
        if references.keys().isdisjoint(job.table("test")["triple_id"].to_pylist()):
            raise InputError(f"{self.path()} has references for none of the test triples.")
        write_json(job.out / "references.json", references)


class Evaluate(Repeatable):
    """Every system's scores on all, seen and unseen test triples."""

    ablations = luigi.BoolParameter(description="Score the ablations too")
    place = "evaluation"
    shows_scores = True

    @property
    def systems(self) -> tuple[str, ...]:
        return SYSTEMS + ABLATIONS * self.ablations

    def key_settings(self) -> dict[str, Any]:
        settings = self.invocation.settings(EvaluationSettings)
        return {"evaluation.resamples": settings.resamples, "evaluation.seed": settings.seed}

    def inputs(self) -> dict[str, Input]:
        inputs = replies_of(self, self.systems, self.repeat) | {
            "test": self.use(SelectTriples) / "test.parquet",
            "labels": self.use(AutoLabel) / "labels.parquet",
        }
        if self.invocation.settings(EvaluationSettings).references:
            inputs["references"] = self.use(ImportReferences) / "references.json"
        return inputs

    def build(self, job: Job) -> None:
        from generation.metrics.evaluation import evaluate

        results = evaluate(
            job.table("test"),
            {system: job.table(system) for system in self.systems},
            job.table("labels"),
            self.invocation.settings(EvaluationSettings),
            job.json("references") if "references" in job.inputs else None,
        )
        for name, content in results.items():
            write_json(job.out / f"{name}.json", content)


class Report(Stage):
    """One page that opens offline, and its tables as CSV and LaTeX."""

    ablations = luigi.BoolParameter(description="Add the paper's Tables 4 to 8")
    shows_scores = True

    @property
    def folder(self) -> str:
        return "ablations" if self.ablations else "report"

    def key_settings(self) -> dict[str, Any]:
        return {
            "frozen": not self.invocation.settings(FusionSettings).joint_epochs,
            "demonstration": self.choices.corpus == "demo",
        }

    def inputs(self) -> dict[str, Input]:
        seeds = self.invocation.settings(AblationSettings).seeds if self.ablations else 1
        evaluations = [self.use(Evaluate, ablations=self.ablations, repeat=n) for n in range(seeds)]
        return replies_of(self, SYSTEMS) | {
            **{f"evaluation {n}": Input(stage) for n, stage in enumerate(evaluations)},
            **{f"curves {name}": Input(self.use(kind)) for name, kind in _CURVES.items()},
            "test": self.use(SelectTriples) / "test.parquet",
            "train": self.use(SelectTriples) / "train.parquet",
            "triples": self.use(ExtractTriples) / "triples.parquet",
            "provenance": self.use(ResolveLabels) / "summary.json",
            "matching": self.use(MatchLabels) / "summary.json",
            "classifiers": self.use(FitEnsemble) / "scores.json",
            "labels": self.use(AutoLabel) / "labels.parquet",
            "closeness": self.use(SimulateContext) / "closeness.json",
        }

    def build(self, job: Job) -> None:
        from pipeline.report.page import write_report

        write_report(job, **self.key_settings())


class FullRun(Command):
    """Everything, from dialogues to the report. It never writes to a server."""

    shows_scores = True

    def inputs(self) -> dict[str, Input]:
        return {"report": Input(self.use(Report))}

    def act(self) -> str:
        outcomes = self.invocation.outcomes().values()
        return "built" if any(outcome["status"] == "built" for outcome in outcomes) else "reused"


class Ablations(FullRun):
    """The report with the paper's Tables 4 to 8, and a control trained on shuffled labels."""

    def inputs(self) -> dict[str, Input]:
        return {"report": Input(self.use(Report, ablations=True))}
