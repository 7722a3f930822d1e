"""The learning curve, which runs only when asked for."""

import luigi

from annotation.classifiers.settings import ClassifierSettings, TreeSettings
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import FitEnsemble, Learns, Predicts
from pipeline.tasks.labels import MatchLabels
from runtime.stored import write_json

_PARTS = ("train", "fit", "score")


class CurvePoint(Learns, Predicts):
    """The scores of an ensemble that is trained on part of the training labels."""

    percent = luigi.IntParameter(default=50)
    version = 3
    uses = (ClassifierSettings, TreeSettings)

    @property
    def folder(self) -> str:
        return f"variants/curve-{self.percent}"

    def key_settings(self) -> dict[str, object]:
        return super().key_settings() | {"percent": self.percent}

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {
            part: self.use(MatchLabels) / f"{part}.parquet" for part in _PARTS
        }

    def build(self, job: Job) -> None:
        from annotation.classifiers.curve import curve_point

        parts = {part: job.table(part) for part in _PARTS}
        members = self.course(job), self.invocation.settings(TreeSettings)
        scores = curve_point(parts, self.percent, *members, self.int8, self.hardware(), job.work)
        write_json(job.out / "scores.json", scores)


class LearningCurve(Stage):
    """Tell whether more labels would pay, from ensembles trained on a quarter, half and all."""

    folder = "learning_curve"

    def inputs(self) -> dict[str, Input]:
        points = {str(p): self.use(CurvePoint, percent=p) / "scores.json" for p in (25, 50)}
        return points | {"100": self.use(FitEnsemble) / "scores.json"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.scores import describe_curve

        points = {p: job.json(p)["corpora"]["all"]["classifiers"]["ensemble"] for p in job.inputs}
        write_json(job.out / "curve.json", points)
        job.note(describe_curve(points))
