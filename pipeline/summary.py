"""What a run prints at its end."""

import textwrap
from typing import TYPE_CHECKING, Any

from runtime.stored import read_json

if TYPE_CHECKING:
    from pipeline.command import Command

SCORES = {
    **{f"bleu{n}": f"BLEU-{n}" for n in (1, 2, 3, 4)},
    **{f"dist{n}": f"Dist-{n}" for n in (1, 2)},
    "sacrebleu": "sacreBLEU",
    "chrf": "chrF",
    "perplexity": "Perplexity",
}
SUBSETS = ("unseen", "seen", "all")
DEMONSTRATION = (
    "This is a demonstration on a small model-written corpus: its scores mean little.\n"
    "For a real run on DailyDialog: luigi --module pipeline FullRun --profile cpu"
)
_PLACES = {
    "Report": ("Report", "index.html"),
    "Evaluate": ("Scores", "metrics.json"),
    "AutoLabel": ("Auto-labels", "labels.parquet"),
    "Generate": ("Replies", "replies.parquet"),
    "TrainGenerator": ("Model", ""),
}


def print_summary(root: Command) -> None:
    outcomes, artifacts = root.invocation.outcomes(), root.choices.artifacts
    done = {name: o for name, o in outcomes.items() if o["status"] != "failed"}
    parts = [task.notes() for task in root.lineage if task.name in done]
    for status in ("built", "reused", "failed"):
        names = [
            name if status == "reused" else f"{name} ({duration(outcome['seconds'])})"
            for name, outcome in outcomes.items()
            if outcome["status"] == status
        ]
        if names or status != "failed":
            line = ", ".join(name.replace(" ", "\0") for name in names) or "nothing"
            line = textwrap.fill(f"{status.title() + ':':<8}{line}", 100, subsequent_indent=" " * 8)
            parts.append(line.replace("\0", " "))
    if root.name in done and root.shows_scores:
        first: dict[str, Any] = {type(task).__name__: task for task in reversed(root.lineage)}
        places = {
            title: artifacts / first[kind].folder / file
            for kind, (title, file) in _PLACES.items()
            if kind in first
        }
        parts += ["\n" + score_table(read_json(places["Scores"])) + "\n"]
        parts += [f"{title:<13}{path}" for title, path in places.items()]
        if root.choices.corpus == "demo":
            parts.append("\n" + DEMONSTRATION)
    elif root.name in done and hasattr(root, "folder"):
        parts.append(f"Result: {artifacts / root.folder}")
    print("", *filter(None, parts), sep="\n", flush=True)


def score_table(metrics: dict[str, Any]) -> str:
    lines = []
    for subset in SUBSETS:
        title = f"{subset} ({next(iter(metrics.values()))[subset]['n']:,})"
        lines.append(
            f"{title:<16}" + "".join(f"{name:>{max(8, len(name) + 2)}}" for name in SCORES.values())
        )
        for system, scores in metrics.items():
            cells = (number(scores[subset][s]).rjust(max(8, len(n) + 2)) for s, n in SCORES.items())
            lines.append(f"  {system:<14}" + "".join(cells))
    return "\n".join(lines)


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 90 else f"{seconds / 60:.1f} min"
