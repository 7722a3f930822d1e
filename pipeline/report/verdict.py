"""What the numbers say, in plain words."""

from pipeline.report.generation_tables import JUDGED, Results
from pipeline.summary import SCORES

_LEVEL = 0.05 / len(JUDGED)  # three scores are three chances of a fluke


def judged_subset(results: Results) -> str:
    return "unseen" if results.size("unseen") else "all"


def verdict(results: Results) -> list[str]:
    """A headline, then the sentences behind it."""
    subset = judged_subset(results)
    ahead, behind = (_significant(results, "adaptive", sign) for sign in (1, -1))
    if ahead and behind:
        headline = f"Mixed: the model beats plain BART on {ahead}, and loses on {behind}."
    elif ahead or behind:
        headline = f"The model {'beats' if ahead else 'loses to'} plain BART on {ahead or behind}."
    else:
        headline = "The model and plain BART cannot be told apart."

    def pair(name: str, one: str, other: str, on: str = subset) -> str:
        return " against ".join(f"{results.score(s, on, name):.2f}" for s in (one, other))

    figures = ", ".join(f"{SCORES[n]} {pair(n, 'adaptive', 'bart')}" for n in JUDGED)
    lines = [
        headline,
        f"On {results.size(subset):,} {subset} test triples it scores {figures}, and its "
        f"perplexity is {pair('perplexity', 'adaptive', 'bart')}. A difference counts when "
        f"p is below {_LEVEL:.3f}, with every seed.",
    ]
    if results.has_ablations:
        control = ", ".join(f"{SCORES[n]} {pair(n, 'adaptive', 'shuffled')}" for n in JUDGED)
        unaided = _significant(results, "shuffled", 1)
        if not ahead:
            lines.append("So there is no sign that the relation labels helped.")
        elif unaided:
            lines.append(f"Shuffled labels also beat BART on {unaided}: do not credit the labels.")
        else:
            lines.append("Shuffled labels do not beat BART, which points to the labels.")
        lines[-1] += f" True labels against shuffled ones: {control}."
    elif ahead:
        lines.append("Whether the labels are the cause is open: Ablations trains a control.")
    if results.size("seen") and results.size("unseen"):
        seen, unseen = (results.score("lookup", s, "bleu4") for s in ("seen", "unseen"))
        lines.append(
            f"{results.size('seen') / results.size('all'):.0%} of the test triples repeat "
            f"training text. Copying training replies scores BLEU-4 {seen:.1f} on those and "
            f"{unseen:.1f} on the rest, so scores on all triples reward memory."
        )
    return lines


def _significant(results: Results, system: str, sign: int) -> str:
    """The scores on which `system` is ahead of `bart` (1) or behind it (-1)."""
    runs = [run[judged_subset(results)][system] for run in results.significance]
    return " and ".join(
        SCORES[name]
        for name in JUDGED
        if all(r[name]["p"] < _LEVEL and sign * sum(r[name]["lead_interval"]) > 0 for r in runs)
    )
