"""The generators. Those that read no labels are never rerun by a label fix."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from generation.settings import DecodingSettings, FusionSettings, GeneratorSettings
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel
from pipeline.tasks.corpora import SelectTriples
from runtime.stored import write_json

if TYPE_CHECKING:
    from generation.training import Course

WEIGHTINGS = ("fixed", "learned", "shuffled")
CEILINGS = ("bart_f", "bart_hf", "bart_hf_rel")


class Repeatable(Stage):
    """A stage that `Ablations` runs once for each seed."""

    repeat = luigi.IntParameter(default=0, description="Added to the generators' seed")
    place: ClassVar[str]  # the folder of the plain instance

    @property
    def folder(self) -> str:
        return f"variants/{'-'.join([self.place, *self.variant])}" if self.variant else self.place

    def same_seed(self, kind: type[Repeatable], **variant: Any) -> Repeatable:
        return self.use(kind, repeat=self.repeat, **variant)


class _Trains(Repeatable):
    uses: ClassVar[tuple[type, ...]] = (GeneratorSettings,)
    runs_model = trains = True
    plus: ClassVar[bool] = False  # whether its examples have the longer history

    @property
    def settings(self) -> GeneratorSettings:
        settings = self.invocation.settings(GeneratorSettings)
        return replace(settings, seed=settings.seed + self.repeat)

    @property
    def fusion(self) -> FusionSettings:
        return self.invocation.settings(FusionSettings)

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() | {"generator.seed": self.settings.seed}

    def inputs(self) -> dict[str, Input]:
        examples = self.use(SelectTriples, plus=self.plus)
        return {split: examples / f"{split}.parquet" for split in ("train", "validation")}

    def course(self, job: Job) -> Course:
        from generation.training import Course

        train, validation = job.table("train"), job.table("validation")
        return Course(train, validation, self.settings, self.hardware(), job.work, job.out)


class TrainForward(_Trains):
    """G_F: from the history to the response."""

    place = "forward"

    def build(self, job: Job) -> None:
        self.course(job).train_from_history("response")


class TrainPlus(TrainForward):
    """The generator of `bart_plus` and `reranked`: G_F with a longer history."""

    place = "plus"
    plus = True


class TrainFuture(_Trains):
    """G_F2: from the history to the future."""

    place = "future"

    def build(self, job: Job) -> None:
        self.course(job).train_from_history("future")


class SimulateContext(Repeatable):
    """R* and F*, decoded greedily from each history."""

    test = luigi.BoolParameter(description="Simulate for the test split instead")
    place = "simulations"
    runs_model = True

    @property
    def splits(self) -> tuple[str, ...]:
        return ("test",) if self.test else ("train", "validation")

    def key_settings(self) -> dict[str, Any]:
        decoding = self.invocation.settings(DecodingSettings)
        return {"decoding.int8": decoding.int8, "decoding.shortlist": decoding.shortlist}

    def inputs(self) -> dict[str, Input]:
        return {
            "forward": Input(self.same_seed(TrainForward)),
            "future": Input(self.same_seed(TrainFuture)),
            **{split: self.use(SelectTriples) / f"{split}.parquet" for split in self.splits},
        }

    def build(self, job: Job) -> None:
        from generation.simulation import simulate_splits

        examples = {split: job.table(split) for split in self.splits}
        decoding = self.invocation.settings(DecodingSettings)
        simulations, closeness = simulate_splits(
            job["forward"], job["future"], examples, decoding, self.hardware(), job.work
        )
        job.write("simulations.parquet", simulations)
        write_json(job.out / "closeness.json", closeness)


class TrainBackward(_Trains):
    """G_B: from the simulated future's hidden states to the response."""

    place = "backward"

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {
            "future": Input(self.same_seed(TrainFuture)),
            "simulations": self.same_seed(SimulateContext) / "simulations.parquet",
        }

    def build(self, job: Job) -> None:
        self.course(job).train_backward(job["future"], job.table("simulations"))


class TrainBaseline(_Trains):
    """`bart`: G_F alone, given as many further steps as `TrainGenerator` takes."""

    place = "baseline"
    uses = (GeneratorSettings, FusionSettings)

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {"forward": Input(self.same_seed(TrainForward))}

    def build(self, job: Job) -> None:
        self.course(job).train_baseline(job["forward"], self.fusion)


class TrainGenerator(_Trains):
    """`adaptive`: the relevance encoder, the weights and Dec, then all parts together."""

    weighting = luigi.ChoiceParameter(default="", choices=("", *WEIGHTINGS))
    place = "generator"
    uses = (GeneratorSettings, FusionSettings)

    def inputs(self) -> dict[str, Input]:
        inputs = super().inputs() | {
            "forward": Input(self.same_seed(TrainForward)),
            "future": Input(self.same_seed(TrainFuture)),
            "backward": Input(self.same_seed(TrainBackward)),
            "simulations": self.same_seed(SimulateContext) / "simulations.parquet",
        }
        if self.weighting in ("", "shuffled"):
            inputs["labels"] = self.use(AutoLabel) / "labels.parquet"
        return inputs

    def build(self, job: Job) -> None:
        self.course(job).train_adaptive(
            {part: job[part] for part in ("forward", "future", "backward")},
            job.table("simulations"),
            job.optional_table("labels"),
            self.fusion,
            self.weighting or "supervised",
        )


class TrainCeiling(_Trains):
    """A BART that reads the true future, trained as long as `bart`."""

    ceiling = luigi.ChoiceParameter(default="bart_hf", choices=CEILINGS)
    place = "ceiling"
    uses = (GeneratorSettings, FusionSettings)

    def inputs(self) -> dict[str, Input]:
        labels = {"labels": self.use(AutoLabel) / "labels.parquet"}
        return super().inputs() | (labels if self.ceiling == "bart_hf_rel" else {})

    def build(self, job: Job) -> None:
        from generation.ceilings import reveal

        labels = job.optional_table("labels")
        splits = {s: reveal(job.table(s), self.ceiling, labels) for s in ("train", "validation")}
        replace(self.course(job), **splits).train_ceiling(self.fusion)
