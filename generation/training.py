"""The training stages, each from tables to a saved model."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import torch
from torch import nn

from generation.bart.layers import Stack
from generation.bart.network import Bart
from generation.bart.stock import pretrained_bart
from generation.bart.vocabulary import Vocabulary
from generation.ceilings import with_room
from generation.model import AdaptiveModel
from generation.objectives import Adaptive, Example, FromFuture, FromHistory
from generation.schema import rows_for
from generation.settings import FusionSettings, GeneratorSettings
from generation.storage import GENERATORS, save_adaptive
from runtime.hardware import Hardware
from runtime.objective import Objective
from runtime.stored import write_json
from runtime.training import Schedule, train

_TITLES = {"response": "Training G_F", "future": "Training G_F2"}


@dataclass(frozen=True)
class Course:
    """The data, settings and folders of one training stage."""

    train: pa.Table
    validation: pa.Table
    settings: GeneratorSettings
    hardware: Hardware
    work: Path
    out: Path

    def train_from_history(self, target: str) -> None:
        bart = self._pretrained(self.settings)
        self._fit(FromHistory(bart, target), self._examples(bart), _TITLES[target])
        bart.save(self.out)

    def train_backward(self, future: Path, simulations: pa.Table) -> None:
        """G_B starts from G_F2's weights, whose decoder already speaks like the corpus."""
        g_b = Bart.load(future)
        objective = FromFuture(g_b, Bart.load(future))
        self._fit(objective, self._examples(g_b, simulations), "Training G_B")
        g_b.save(self.out)

    def train_baseline(self, forward: Path, fusion: FusionSettings) -> None:
        self._continue(Bart.load(forward), self._phases(fusion), "Baseline")

    def train_ceiling(self, fusion: FusionSettings) -> None:
        """As G_F and then the baseline are trained, on examples from `ceilings.reveal`."""
        phases = {"alone": self.schedule} | self._phases(fusion)
        self._continue(self._pretrained(with_room(self.settings)), phases, "Ceiling")

    def train_adaptive(
        self,
        generators: Mapping[str, Path],
        simulations: pa.Table,
        labels: pa.Table | None,
        fusion: FusionSettings,
        weighting: str = "supervised",
    ) -> None:
        """`weighting` is one of the model's, or `shuffled`: supervised by other triples' labels."""
        torch.manual_seed(self.settings.seed)
        g_f, g_f2, g_b = (Bart.load(generators[name]) for name in GENERATORS)
        model = AdaptiveModel(g_f, g_f2, g_b, weighting.replace("shuffled", "supervised"))
        examples = self._examples(g_f, simulations, labels)
        if weighting == "shuffled":
            examples = [_shuffle_labels(split, self.settings.seed) for split in examples]
        for phase in (phases := self._phases(fusion)):
            objective = Adaptive(model, joint=phase == "joint")
            self._fit(objective, examples, f"Training the model, {phase}", phases, phase)
        history_turns = max(map(len, self.train["context"].to_pylist()))
        save_adaptive(model, self.out, history_turns, {} if fusion.joint_epochs else generators)

    @property
    def schedule(self) -> Schedule:
        s = self.settings
        return Schedule(s.epochs, s.batch_size, s.learning_rate, s.seed, s.evaluations, s.patience)

    def _pretrained(self, settings: GeneratorSettings) -> Bart:
        rows = self.train.to_pylist()
        turns = [turn for r in rows for turn in (*r["context"], r["response"], r["future"])]
        return pretrained_bart(settings, turns)

    def _phases(self, fusion: FusionSettings) -> dict[str, Schedule]:
        """The same for the adaptive model and its baseline, down to the batches."""
        lengths = {"frozen": fusion.epochs, "joint": fusion.joint_epochs}
        return {
            phase: replace(
                self.schedule,
                epochs=epochs,
                learning_rate=fusion.learning_rate,
                seed=self.settings.seed + number,
            )
            for number, (phase, epochs) in enumerate(lengths.items(), 1)
            if epochs
        }

    def _continue(self, bart: Bart, phases: dict[str, Schedule], title: str) -> None:
        objective, examples = FromHistory(bart, "response"), self._examples(bart)
        for number, phase in enumerate(phases, 1):
            self._fit(objective, examples, f"{title}, phase {number}", phases, phase)
        bart.save(self.out)

    def _examples(self, bart: Bart, *beside: pa.Table | None) -> list[list[Example]]:
        return [tokenise(rows, bart.vocabulary, *beside) for rows in (self.train, self.validation)]

    def _fit(
        self,
        objective: Objective,
        examples: list[list[Example]],
        title: str,
        phases: dict[str, Schedule] | None = None,
        phase: str = "alone",
    ) -> None:
        training, validation = examples
        phases = phases or {phase: self.schedule}
        configure(objective, self.settings)
        validate = partial(objective.mean_loss, validation, self.settings.batch_size)
        where, later = (self.hardware, self.work / phase, title), phase != list(phases)[-1]
        curve = train(objective, training, phases[phase], *where, validate, more_follows=later)
        write_json(self.out / f"curve-{phase}.json", curve)


def tokenise(
    rows: pa.Table,
    vocabulary: Vocabulary,
    simulations: pa.Table | None = None,
    labels: pa.Table | None = None,
) -> list[Example]:
    columns = [vocabulary.histories(rows["context"].to_pylist())]
    columns += [vocabulary.turns(rows[turn].to_pylist()) for turn in ("response", "future")]
    for table, names in (
        (simulations, ["response_tokens", "future_tokens"]),
        (labels, ["w_hr", "w_rf"]),
    ):
        if table is not None:
            columns += rows_for(rows, table).select(names).to_pydict().values()
    return list(map(Example, *columns, strict=True))


def _shuffle_labels(examples: list[Example], seed: int) -> list[Example]:
    others = random.Random(seed).sample(examples, len(examples))
    return [replace(e, w_hr=o.w_hr, w_rf=o.w_rf) for e, o in zip(examples, others, strict=True)]


def configure(model: nn.Module, settings: GeneratorSettings) -> None:
    """For training. A frozen part gets no dropout: it runs as it will when replying."""
    for part in model.modules():
        if isinstance(part, Bart):
            part.exact_tokens = settings.exact_tokens
        elif isinstance(part, Stack):
            for dropout in (module for module in part.modules() if isinstance(module, nn.Dropout)):
                dropout.p = settings.dropout if part.norm.weight.requires_grad else 0.0
