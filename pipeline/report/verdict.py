"""What the numbers say, in plain words."""

from generation.metrics.bootstrap import CONTROLS
from pipeline.report.generation_tables import JUDGED, Results
from pipeline.summary import SCORES

_LEVEL = 0.05 / len(JUDGED)  # three scores are three chances of a fluke


def judged_subset(results: Results) -> str:
    return "unseen" if results.size("unseen") else "all"


def verdict(results: Results) -> list[str]:
    """A headline, then the paragraphs behind it."""
    subset = judged_subset(results)
    lines = [
        f"The paper's model {_outcome(results, 'adaptive', 'plain BART')}.",
        f"On {results.size(subset):,} {subset} test triples it scores "
        f"{_figures(results, 'adaptive', 'bart', 'perplexity')}. A difference counts when "
        f"p is below {_LEVEL:.3f}, with every seed.",
        f"Beyond the paper, reranked {_outcome(results, 'reranked', 'plain BART')}: "
        f"{_figures(results, 'reranked', 'bart', 'dist2')}.",
        _on_labels(results),
    ]
    if results.size("seen") and results.size("unseen"):
        seen, unseen = (results.score("lookup", s, "bleu4") for s in ("seen", "unseen"))
        lines.append(
            f"{results.size('seen') / results.size('all'):.0%} of the test triples repeat "
            f"training text. Copying training replies scores BLEU-4 {seen:.1f} on those and "
            f"{unseen:.1f} on the rest, so scores on all triples reward memory."
        )
    return lines


def _on_labels(results: Results) -> str:
    """Only a lead over the same system without true labels is theirs."""
    tested = {s: control for s, control in CONTROLS.items() if control in results.metrics[0]}
    helped = any(_significant(results, system, 1, over_control=True) for system in tested)
    answer = "The labels helped" if helped else "There is no sign that the labels helped"
    tests = (f"{s} {_outcome(results, s, c, over_control=True)}" for s, c in tested.items())
    text = f"{answer}. Against the same system without true labels, {'; '.join(tests)}."
    return text if results.has_ablations else f"{text} Ablations tests the paper's model too."


def _figures(results: Results, one: str, other: str, *further: str) -> str:
    def pair(name: str) -> str:
        scores = (results.score(s, judged_subset(results), name) for s in (one, other))
        return " against ".join(f"{score:.2f}" for score in scores)

    return ", ".join(f"{SCORES[name]} {pair(name)}" for name in (*JUDGED, *further))


def _outcome(results: Results, system: str, rival: str, over_control: bool = False) -> str:
    ahead, behind = (_significant(results, system, sign, over_control) for sign in (1, -1))
    if ahead and behind:
        return f"beats {rival} on {ahead}, and loses on {behind}"
    if ahead or behind:
        return f"{'beats' if ahead else 'loses to'} {rival} on {ahead or behind}"
    return f"cannot be told apart from {rival}"


def _significant(results: Results, system: str, sign: int, over_control: bool) -> str:
    """The scores on which `system` is ahead (1) or behind (-1)."""

    def holds(name: str) -> bool:
        runs = (run[judged_subset(results)][system][name] for run in results.significance)
        leads = (run["over_control"] if over_control else run for run in runs)
        return all(lead["p"] < _LEVEL and sign * sum(lead["lead_interval"]) > 0 for lead in leads)

    return " and ".join(SCORES[name] for name in JUDGED if holds(name))
