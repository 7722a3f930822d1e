"""The tables of generation scores. With several seeds, a score is the mean over them."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from generation.metrics.bootstrap import CONTROLS
from pipeline.report import published
from pipeline.report.tables import Cell, Fine, Table, span
from pipeline.summary import SCORES, SUBSETS
from pipeline.tasks.generators import CEILINGS
from pipeline.tasks.replies import SYSTEMS
from runtime.stored import read_json

JUDGED = ("bleu2", "bleu4", "chrf")
_BLEU = [f"bleu{n}" for n in (1, 2, 3, 4)]
_FURTHER = {"words": "Words", "brevity_penalty": "Brevity penalty"}
_ABLATIONS = {
    4: ("the three generators", ("bart", "g_f", "g_b", "adaptive")),
    5: ("the three generators by relation, BLEU-4", ("g_f", "g_b", "adaptive")),
    6: ("where the weights come from", ("fixed", "learned", "shuffled", "adaptive")),
    7: ("BART and the model by relation, BLEU-4", ("bart", "adaptive")),
    8: ("ceilings", ("bart", *CEILINGS, "adaptive")),
}


@dataclass(frozen=True)
class Results:
    """Each field has an entry per seed: the content of the file of that name."""

    metrics: list[Any]
    by_relation: list[Any]
    significance: list[Any]
    signatures: list[Any]

    @classmethod
    def read(cls, folders: list[Path]) -> Results:
        return cls(*([read_json(f / f"{n}.json") for f in folders] for n in cls.__annotations__))

    def score(self, system: str, subset: str, name: str, relation: str = "") -> float | None:
        runs = [run[system][subset] for run in (self.by_relation if relation else self.metrics)]
        values = [(run[relation] if relation else run).get(name) for run in runs]
        return None if None in values else fmean(values)

    def size(self, subset: str) -> int:
        return int(self.metrics[0]["bart"][subset]["n"])

    @property
    def has_ablations(self) -> bool:
        return "shuffled" in self.metrics[0]


def main_tables(results: Results) -> list[Table]:
    names = SCORES | _FURTHER
    if "multi_reference_bleu" in results.metrics[0]["bart"]["all"]:
        names["multi_reference_bleu"] = "Multi-reference BLEU"
    tables = []
    for subset in filter(results.size, SUBSETS):
        rows: list[list[Cell]] = [
            [s, *(results.score(s, subset, n) for n in names)] for s in SYSTEMS
        ]
        if subset == "all":
            rest = [None] * (len(names) - len(published.MAIN))
            rows.append(["the paper", *published.MAIN, *rest])
        title = f"{subset.title()} test triples ({results.size(subset):,})"
        note = "The paper's figures are for DailyDialog's whole test split." * (subset == "all")
        tables.append(Table(f"scores-{subset}", title, ["System", *names.values()], rows, note))
    return tables


def significance_table(results: Results, subset: str) -> Table:
    rows: list[list[Cell]] = []
    for seed, (run, metrics) in enumerate(zip(results.significance, results.metrics, strict=True)):
        for system, scores in run[subset].items():
            for name in JUDGED:
                found, own = scores[name], metrics[system][subset][name]
                lead: list[Cell] = [span(found["lead_interval"]), Fine(found["p"])]
                rows.append([_named(system), seed + 1, SCORES[name], own, span(found["interval"])])
                rows[-1] += [None, None] if system == "bart" else lead
    columns = ["System", "Run", "Score", "Value", "95% interval", "Lead over bart", "p"]
    note = "Whole dialogues are resampled, the same ones for every system. p is two-sided."
    return Table("significance", f"Intervals on {subset} triples", columns, rows, note)


def control_table(results: Results, subset: str) -> Table:
    rows: list[list[Cell]] = [
        [system, control, seed + 1, SCORES[name], span(lead["lead_interval"]), Fine(lead["p"])]
        for seed, run in enumerate(results.significance)
        for system, control in CONTROLS.items()
        for name in JUDGED
        if (lead := run[subset][system][name].get("over_control"))
    ]
    columns = ["System", "Control", "Run", "Score", "Lead over the control", "p"]
    note = "A control is the same system without true labels."
    return Table("controls", f"What the labels add on {subset} triples", columns, rows, note)


def ablation_tables(results: Results) -> list[Table]:
    tables = []
    for number, (title, systems) in _ABLATIONS.items():
        if number == 7 or results.has_ablations:
            by_relation = number in (5, 7)
            parts = [("bleu4", r) for r in "123"] if by_relation else [(n, "") for n in _BLEU]
            paper = published.BY_RELATION if by_relation else published.BLEU
            rows: list[list[Cell]] = [
                [_named(system), subset, *(results.score(system, subset, *p) for p in parts)]
                for subset in filter(results.size, SUBSETS)
                for system in (*systems, "lookup")
            ]
            rows += [[_named(s), "the paper", *paper[s]] for s in systems if s in paper]
            columns = [f"Relation {r}" if r else SCORES[name] for name, r in parts]
            heading = f"The paper's Table {number}: {title}"
            tables.append(Table(f"table{number}", heading, ["System", "Triples", *columns], rows))
    return tables


def _named(system: str) -> str:
    return f"{system} (reads the true future)" if system in CEILINGS else system
