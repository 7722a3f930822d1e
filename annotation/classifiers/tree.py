"""The paper's decision tree: from the six attributes to the relation."""

from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

from annotation.classifiers.answers import (
    ATTRIBUTES,
    PAIRS_OF,
    RELATED,
    answer_matrix,
    relations,
)
from annotation.classifiers.settings import TreeSettings
from annotation.schema import ANSWERS
from runtime.errors import InputError
from runtime.stored import read_versioned, write_versioned

_CASES = np.array(list(product((0, 1), repeat=len(ATTRIBUTES))))  # [64, 6]


@dataclass(frozen=True)
class Tree:
    """Six yes/no inputs allow 64 cases, so the fitted tree is kept as plain data."""

    cases: list[list[float]]  # [64, 4]: the chances of relations 0 to 3
    rules: str

    def related(self, answers: np.ndarray) -> np.ndarray:
        """[n, 2] chances that the pairs are related, averaged over uncertain attributes."""
        weights = np.ones((len(answers), len(_CASES)))
        for chance, values in zip(answers[:, ATTRIBUTES].T, _CASES.T, strict=True):
            weights *= np.where(values, chance[:, None], 1 - chance[:, None])
        return weights @ np.array(self.cases) @ PAIRS_OF

    def save(self, folder: Path) -> None:
        write_versioned(folder / "tree.json", asdict(self))
        (folder / "rules.txt").write_text(self.rules + "\n")

    @classmethod
    def load(cls, folder: Path) -> Tree:
        return cls(**read_versioned(folder / "tree.json"))


def train_tree(labelled: pa.Table, settings: TreeSettings) -> Tree:
    from sklearn.tree import DecisionTreeClassifier

    answers = answer_matrix(labelled)
    answers = answers[~np.isnan(answers).any(axis=1)]
    if not len(answers):
        raise InputError("Every training triple has a tied or blank answer. Settle some first.")
    model = DecisionTreeClassifier(
        max_depth=settings.max_depth, min_samples_leaf=settings.min_leaf, random_state=0
    ).fit(answers[:, ATTRIBUTES], relations(answers[:, RELATED]))

    nodes = model.tree_
    counts = np.zeros((nodes.node_count, len(PAIRS_OF)))
    counts[:, model.classes_] = nodes.value[:, 0] * nodes.n_node_samples[:, None]
    # One more triple in each leaf, spread like all of them, so that no leaf is certain.
    smoothed = (counts + counts[0] / counts[0].sum()) / (counts.sum(axis=1, keepdims=True) + 1)

    def rules(node: int, indent: str) -> list[str]:
        if nodes.children_left[node] < 0:
            best, total = counts[node].argmax(), counts[node].sum()
            return [f"{indent}relation {best} ({counts[node, best] / total:.0%} of {total:.0f})"]
        return [
            f"{indent}if {ANSWERS[ATTRIBUTES[nodes.feature[node]]]}:",
            *rules(nodes.children_right[node], indent + "    "),
            f"{indent}else:",
            *rules(nodes.children_left[node], indent + "    "),
        ]

    return Tree(smoothed[model.apply(_CASES)].tolist(), "\n".join(rules(0, "")))
