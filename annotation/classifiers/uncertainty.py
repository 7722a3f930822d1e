"""Active learning: which unlabelled triples the ensemble would learn most from."""

from collections import Counter

import numpy as np
import pyarrow as pa
from scipy.special import entr

from annotation.classifiers.parts import part_of


def by_uncertainty(triples: pa.Table, auto_labels: pa.Table) -> list[str]:
    """Triple ids, least certain first, every dialogue's first before any dialogue's second.

    The two tables have the same rows. Only dialogues that train the classifiers take part: a
    triple chosen on purpose can neither fit nor score them, so elsewhere it would be wasted.
    """
    chances = np.stack([auto_labels[name].to_numpy() for name in ("p_hr", "p_rf")])
    entropy = (entr(chances) + entr(1 - chances)).sum(axis=0)
    ids, groups = (triples[name].to_pylist() for name in ("triple_id", "group"))
    sources = auto_labels["source"].to_pylist()
    taken: Counter[str] = Counter()
    rounds: dict[str, int] = {}
    for row in np.argsort(-entropy, kind="stable"):
        group = groups[row]
        if sources[row] == "predicted" and ids[row] not in rounds and part_of(group) == "train":
            rounds[ids[row]] = taken[group]
            taken[group] += 1
    return sorted(rounds, key=rounds.__getitem__)
