"""Each system's replies to the test histories."""

from typing import Any

import luigi

from generation.settings import DecodingSettings, FusionSettings
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel
from pipeline.tasks.corpora import ExtractTriples, SelectTriples
from pipeline.tasks.generators import (
    CEILINGS,
    WEIGHTINGS,
    Repeatable,
    SimulateContext,
    TrainBaseline,
    TrainCeiling,
    TrainGenerator,
)

SYSTEMS = ("adaptive", "bart", "lookup", "constant")
ABLATIONS = ("g_f", "g_b", *WEIGHTINGS, *CEILINGS)
_UNTRAINED = ("lookup", "constant")
_SIMULATING = ("adaptive", "g_b", *WEIGHTINGS)


class Generate(Repeatable):
    """One system's replies."""

    system = luigi.ChoiceParameter(default="adaptive", choices=(*SYSTEMS, *ABLATIONS))
    uses = (DecodingSettings,)

    @property
    def folder(self) -> str:
        return f"generations/{'-'.join(reversed(self.variant))}"

    @property
    def runs_model(self) -> bool:
        return self.system not in _UNTRAINED

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() if self.runs_model else {}

    def inputs(self) -> dict[str, Input]:
        inputs = {"test": self.use(SelectTriples) / "test.parquet"}
        if not self.runs_model:
            return inputs | {"dialogues": self.use(ExtractTriples) / "dialogues.parquet"}
        if self.system in _SIMULATING and not self.invocation.settings(FusionSettings).joint_epochs:
            # Frozen generators are already final, so their simulations outlast a label fix.
            simulated = self.same_seed(SimulateContext, test=True)
            inputs["simulations"] = simulated / "simulations.parquet"
        if self.system == "bart_hf_rel":
            inputs["labels"] = self.use(AutoLabel) / "labels.parquet"
        return inputs | {"model": Input(self._trainer())}

    def _trainer(self) -> Stage:
        if self.system == "bart":
            return self.same_seed(TrainBaseline)
        if self.system in CEILINGS:
            return self.same_seed(TrainCeiling, ceiling=self.system)
        weighting = self.system if self.system in WEIGHTINGS else ""
        return self.same_seed(TrainGenerator, weighting=weighting)

    def build(self, job: Job) -> None:
        job.write("replies.parquet", self._trained(job) if self.runs_model else self._plain(job))

    def _plain(self, job: Job) -> Any:
        from generation.baselines import constant, lookup

        answer = lookup if self.system == "lookup" else constant
        return answer(job.table("dialogues"), job.table("test"))

    def _trained(self, job: Job) -> Any:
        from generation.ceilings import reveal
        from generation.replies import Exam

        test, decoding = job.table("test"), self.invocation.settings(DecodingSettings)
        if self.system in CEILINGS:
            test = reveal(test, self.system, job.optional_table("labels"))
        exam = Exam(test, decoding, self.hardware(), job.work, self.system)
        if self.system in _SIMULATING:
            answer = exam.backward if self.system == "g_b" else exam.adaptive
            return answer(job["model"], job.optional_table("simulations"))
        return exam.bart(job["model"] / "forward" if self.system == "g_f" else job["model"])


def replies_of(task: Stage, systems: tuple[str, ...], repeat: int = 0) -> dict[str, Input]:
    stages = {
        s: task.use(Generate, system=s, repeat=repeat * (s not in _UNTRAINED)) for s in systems
    }
    return {system: stage / "replies.parquet" for system, stage in stages.items()}
