"""Each system's replies to the test histories."""

from functools import partial
from typing import Any

import luigi

from generation.settings import DecodingSettings, FusionSettings, PlusSettings, RerankingSettings
from pipeline.cache.digests import digest_of
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.classifiers import AutoLabel, LoadsClassifier, TrainTextClassifier
from pipeline.tasks.corpora import ExtractTriples, SelectTriples
from pipeline.tasks.generators import (
    CEILINGS,
    WEIGHTINGS,
    Repeatable,
    SimulateContext,
    TrainBaseline,
    TrainCeiling,
    TrainGenerator,
    TrainPlus,
)
from runtime.settings import HardwareSettings

SYSTEMS = ("adaptive", "bart", "reranked", "bart_plus", "lookup", "constant")
ABLATIONS = ("g_f", "g_b", *WEIGHTINGS, *CEILINGS)
_UNTRAINED = ("lookup", "constant")
_SIMULATING = ("adaptive", "g_b", *WEIGHTINGS)


class Generate(Repeatable, LoadsClassifier):
    """One system's replies."""

    system = luigi.ChoiceParameter(default="adaptive", choices=(*SYSTEMS, *ABLATIONS))

    @property
    def folder(self) -> str:
        return f"generations/{'-'.join(reversed(self.variant))}"

    @property
    def runs_model(self) -> bool:
        return self.system not in _UNTRAINED

    def key_settings(self) -> dict[str, Any]:
        if self.system == "reranked":
            return self.flattened(RerankingSettings) | self.classifier_settings()
        own = (PlusSettings,) if self.system == "bart_plus" else ()
        return self.flattened(DecodingSettings, *own) if self.runs_model else {}

    def inputs(self) -> dict[str, Input]:
        examples = self.use(SelectTriples, plus=self.system == "bart_plus")
        inputs = {"test": examples / "test.parquet"}
        if not self.runs_model:
            return inputs | {"dialogues": self.use(ExtractTriples) / "dialogues.parquet"}
        if self.system == "reranked":
            proposed = replies_of(self, ("bart_plus",), self.repeat)
            return inputs | proposed | {"classifier": Input(self.use(TrainTextClassifier))}
        if self.system == "bart_plus":
            inputs["train"] = examples / "train.parquet"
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
        if self.system == "bart_plus":
            return self.same_seed(TrainPlus)
        if self.system in CEILINGS:
            return self.same_seed(TrainCeiling, ceiling=self.system)
        weighting = self.system if self.system in WEIGHTINGS else ""
        return self.same_seed(TrainGenerator, weighting=weighting)

    def build(self, job: Job) -> None:
        answer = self._reranked if self.system == "reranked" else self._trained
        job.write("replies.parquet", answer(job) if self.runs_model else self._plain(job))

    def _plain(self, job: Job) -> Any:
        from generation.baselines import constant, lookup

        threads = self.invocation.settings(HardwareSettings).threads
        answer = partial(lookup, threads=threads) if self.system == "lookup" else constant
        return answer(job.table("dialogues"), job.table("test"))

    def _reranked(self, job: Job) -> Any:
        from generation.plus import rerank

        classifier = self.classifier(job)

        def judge(pairs: Any) -> Any:
            return classifier.related(pairs, "Reranking", job.work / digest_of(pairs))

        settings = self.invocation.settings(RerankingSettings)
        return rerank(job.table("test"), job.table("bart_plus"), judge, settings)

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
        if self.system == "bart_plus":
            settings = self.invocation.settings(PlusSettings)
            return exam.plus(job["model"], job.table("train"), settings)
        return exam.bart(job["model"] / "forward" if self.system == "g_f" else job["model"])


def replies_of(task: Stage, systems: tuple[str, ...], repeat: int = 0) -> dict[str, Input]:
    stages = {
        s: task.use(Generate, system=s, repeat=repeat * (s not in _UNTRAINED)) for s in systems
    }
    return {system: stage / "replies.parquet" for system, stage in stages.items()}
