"""The generators. All but `TrainGenerator` are label-free: no label fix reruns them."""

from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from generation.settings import DecodingSettings, FusionSettings, GeneratorSettings
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel
from pipeline.tasks.corpora import SelectTriples
from runtime.stored import write_json

if TYPE_CHECKING:
    from generation.training import Course


class _Trains(Stage):
    uses: ClassVar[tuple[type, ...]] = (GeneratorSettings,)
    runs_model = trains = True

    def inputs(self) -> dict[str, Input]:
        return {s: self.use(SelectTriples) / f"{s}.parquet" for s in ("train", "validation")}

    def course(self, job: Job) -> "Course":
        from generation.training import Course

        settings = self.invocation.settings(GeneratorSettings)
        return Course(
            job.table("train"),
            job.table("validation"),
            settings,
            self.hardware(),
            job.work,
            job.out,
        )


class TrainForward(_Trains):
    """G_F: from the history to the response."""

    folder = "forward"

    def build(self, job: Job) -> None:
        self.course(job).train_from_history("response")


class TrainFuture(_Trains):
    """G_F2: from the history to the future."""

    folder = "future"

    def build(self, job: Job) -> None:
        self.course(job).train_from_history("future")


class SimulateContext(Stage):
    """R* and F*, decoded greedily from each history."""

    test = luigi.BoolParameter(description="Simulate for the test split instead")
    runs_model = True

    @property
    def name(self) -> str:
        return "SimulateContext[test]" if self.test else "SimulateContext"

    @property
    def folder(self) -> str:  # type: ignore[override]
        return "test_simulations" if self.test else "simulations"

    @property
    def splits(self) -> tuple[str, ...]:
        return ("test",) if self.test else ("train", "validation")

    def key_settings(self) -> dict[str, Any]:
        return {"decoding.int8": self.invocation.settings(DecodingSettings).int8}

    def inputs(self) -> dict[str, Input]:
        return {
            "forward": Input(self.use(TrainForward)),
            "future": Input(self.use(TrainFuture)),
            **{split: self.use(SelectTriples) / f"{split}.parquet" for split in self.splits},
        }

    def build(self, job: Job) -> None:
        from generation.simulation import simulate_splits

        examples = {split: job.table(split) for split in self.splits}
        int8 = self.invocation.settings(DecodingSettings).int8
        simulations, closeness = simulate_splits(
            job["forward"], job["future"], examples, int8, self.hardware(), job.work
        )
        job.write("simulations.parquet", simulations)
        write_json(job.out / "closeness.json", closeness)


class TrainBackward(_Trains):
    """G_B: from the simulated future's hidden states to the response."""

    folder = "backward"

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {
            "future": Input(self.use(TrainFuture)),
            "simulations": self.use(SimulateContext) / "simulations.parquet",
        }

    def build(self, job: Job) -> None:
        self.course(job).train_backward(job["future"], job.table("simulations"))


class TrainBaseline(_Trains):
    """`bart`: G_F alone, given as many further steps as `TrainGenerator` takes."""

    folder = "baseline"
    uses = (GeneratorSettings, FusionSettings)

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {"forward": Input(self.use(TrainForward))}

    def build(self, job: Job) -> None:
        self.course(job).train_baseline(job["forward"], self.invocation.settings(FusionSettings))


class TrainGenerator(_Trains):
    """`adaptive`: the relevance encoder, the weights and Dec, then all parts together."""

    folder = "generator"
    uses = (GeneratorSettings, FusionSettings)

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {
            "forward": Input(self.use(TrainForward)),
            "future": Input(self.use(TrainFuture)),
            "backward": Input(self.use(TrainBackward)),
            "simulations": self.use(SimulateContext) / "simulations.parquet",
            "labels": self.use(AutoLabel) / "labels.parquet",
        }

    def build(self, job: Job) -> None:
        self.course(job).train_adaptive(
            {part: job[part] for part in ("forward", "future", "backward")},
            job.table("simulations"),
            job.table("labels"),
            self.invocation.settings(FusionSettings),
        )
