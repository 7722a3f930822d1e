"""The rule that joins the text classifier and the tree, fitted on labels that neither saw."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from annotation.classifiers.answers import RELATED, relations
from annotation.classifiers.scores import macro_f1
from annotation.classifiers.tree import Tree
from runtime.stored import read_versioned, write_versioned

# Twentieths, from the even mix outwards: a tie goes to the mix, not to a member alone.
_TREE_WEIGHTS = [n / 20 for n in sorted(range(21), key=lambda n: abs(n - 10))]
_FEWEST_FOR_THRESHOLD = 5


@dataclass(frozen=True)
class Ensemble:
    """Mixes the members' log-odds that a pair is related, then calibrates and decides."""

    tree: Tree
    tree_weight: float
    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.5

    def chances(self, answers: np.ndarray) -> np.ndarray:
        """The text classifier's [n, 8] answers -> [n, 2] chances that the pairs are related."""
        return expit(self.slope * self.log_odds(answers) + self.offset)

    def decide(self, answers: np.ndarray) -> np.ndarray:
        return self.chances(answers) >= self.threshold

    def log_odds(self, answers: np.ndarray) -> np.ndarray:
        members = np.stack([answers[:, RELATED], self.tree.related(answers)])
        text, tree = logit(members.clip(1e-6, 1 - 1e-6))
        return (1 - self.tree_weight) * text + self.tree_weight * tree

    def save(self, folder: Path) -> None:
        write_versioned(folder / "ensemble.json", asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Ensemble:
        stored = read_versioned(folder / "ensemble.json")
        return cls(Tree(**stored.pop("tree")), **stored)


def fit_ensemble(tree: Tree, answers: np.ndarray, related: np.ndarray) -> Ensemble:
    """The mix with the best macro-F1, which is thus never below that of either member."""
    mixes = [calibrate(Ensemble(tree, weight), answers, related) for weight in _TREE_WEIGHTS]
    return max(mixes, key=lambda mix: macro_f1(relations(related), relations(mix.decide(answers))))


def calibrate(mix: Ensemble, answers: np.ndarray, related: np.ndarray) -> Ensemble:
    """Platt scaling, then the threshold that makes as many pairs unrelated as the labels do."""
    from scipy.optimize import minimize

    odds, truth = mix.log_odds(answers).ravel(), related.ravel()

    def loss(line: np.ndarray) -> float:
        z = line[0] * odds + line[1]
        prior = ((line - (1, 0)) ** 2).sum() / 2  # a handful of labels changes little
        return float((np.logaddexp(0, z) - truth * z).sum() + prior)

    slope, offset = minimize(loss, (1.0, 0.0), bounds=((0.01, None), (None, None))).x
    ranked, unrelated = np.sort(expit(slope * odds + offset)), int((truth == 0).sum())
    enough = min(unrelated, len(truth) - unrelated) >= _FEWEST_FOR_THRESHOLD
    threshold = ranked[unrelated - 1 : unrelated + 1].mean() if enough else 0.5
    return Ensemble(mix.tree, mix.tree_weight, float(slope), float(offset), float(threshold))
