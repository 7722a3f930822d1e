"""Replies, their scores, and the report."""

from typing import Any

import luigi

from generation.settings import (
    DecodingSettings,
    EvaluationSettings,
    ExampleSettings,
    FusionSettings,
)
from pipeline.command import Command
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel, FitEnsemble
from pipeline.tasks.corpora import ExtractTriples, SelectTriples
from pipeline.tasks.generators import SimulateContext, TrainBaseline, TrainGenerator
from pipeline.tasks.labels import MatchLabels, ResolveLabels
from runtime.stored import write_json

SYSTEMS = ("adaptive", "bart", "lookup", "constant")


class Generate(Stage):
    """One system's replies to the test histories."""

    system = luigi.ChoiceParameter(default="adaptive", choices=SYSTEMS)

    @property
    def name(self) -> str:
        return f"Generate[{self.system}]"

    @property
    def folder(self) -> str:  # type: ignore[override]
        return f"generations/{self.system}"

    @property
    def runs_model(self) -> bool:  # type: ignore[override]
        return self.system in ("adaptive", "bart")

    uses = (DecodingSettings,)

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() if self.runs_model else {}

    def inputs(self) -> dict[str, Input]:
        inputs = {"test": self.use(SelectTriples) / "test.parquet"}
        if not self.runs_model:
            return inputs | {"dialogues": self.use(ExtractTriples) / "dialogues.parquet"}
        if self.system == "bart":
            return inputs | {"model": Input(self.use(TrainBaseline))}
        if not self.invocation.settings(FusionSettings).joint_epochs:
            # Frozen generators are already final, so their simulations outlast a label fix.
            inputs["simulations"] = self.use(SimulateContext, test=True) / "simulations.parquet"
        return inputs | {"model": Input(self.use(TrainGenerator))}

    def build(self, job: Job) -> None:
        from generation import baselines, replies

        test, decoding = job.table("test"), self.invocation.settings(DecodingSettings)
        if self.system == "adaptive":
            stored = job.table("simulations") if "simulations" in job.inputs else None
            table = replies.adaptive(
                job["model"], test, stored, decoding, self.hardware(), job.work
            )
        elif self.system == "bart":
            table = replies.bart(job["model"], test, decoding, self.hardware(), job.work)
        else:
            answer = baselines.lookup if self.system == "lookup" else baselines.constant
            table = answer(job.table("dialogues"), test)
        job.write("replies.parquet", table)


def _replies(task: Command) -> dict[str, Input]:
    return {system: task.use(Generate, system=system) / "replies.parquet" for system in SYSTEMS}


class Evaluate(Stage):
    """Every system's scores on all, seen and unseen test triples."""

    folder = "evaluation"
    uses = (EvaluationSettings,)
    shows_scores = True

    def inputs(self) -> dict[str, Input]:
        return _replies(self) | {
            "test": self.use(SelectTriples) / "test.parquet",
            "labels": self.use(AutoLabel) / "labels.parquet",
        }

    def build(self, job: Job) -> None:
        from generation.metrics.evaluation import evaluate

        replies = {system: job.table(system) for system in SYSTEMS}
        settings = self.invocation.settings(EvaluationSettings)
        results = evaluate(job.table("test"), replies, job.table("labels"), settings)
        for name, content in results.items():
            write_json(job.out / f"{name}.json", content)


class Report(Stage):
    """One page that opens offline."""

    folder = "report"
    uses = (ExampleSettings, FusionSettings)
    shows_scores = True

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() | {"demonstration": self.choices.corpus == "demo"}

    def inputs(self) -> dict[str, Input]:
        return _replies(self) | {
            "evaluation": Input(self.use(Evaluate)),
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

        write_report(job, self.key_settings())


class FullRun(Command):
    """Everything, from dialogues to the report. It never writes to a server."""

    shows_scores = True

    def needs(self) -> list[Command]:
        return [self.use(Report)]

    def act(self) -> str:
        outcomes = self.invocation.outcomes().values()
        return "built" if any(outcome["status"] == "built" for outcome in outcomes) else "reused"
