"""The eight answers of each triple as a matrix, and the relations that follow from them.

A matrix has a row per triple and a column per name in `ANSWERS`. NaN is an unknown answer.
"""

import numpy as np
import pyarrow as pa

from annotation.schema import ANSWERS, RELATIONS

RELATED = [i for i, answer in enumerate(ANSWERS) if answer.endswith("_related")]
ATTRIBUTES = [i for i in range(len(ANSWERS)) if i not in RELATED]
PAIRS_OF = np.array(sorted(RELATIONS, key=RELATIONS.__getitem__))  # [relation] -> (w_hr, w_rf)


def answer_matrix(table: pa.Table, suffix: str = "") -> np.ndarray:
    columns = [table[answer + suffix].cast(pa.float64()).to_numpy() for answer in ANSWERS]
    return np.stack(columns, axis=1)


def answer_table(triples: pa.Table, answers: np.ndarray) -> pa.Table:
    columns = dict(zip(ANSWERS, answers.astype(np.float32).T, strict=True))
    return pa.table({"triple_id": triples["triple_id"], **columns})


def relation_shares(related: np.ndarray) -> np.ndarray:
    """[n, 2] chances that each pair is related -> [n, 4] chances of relations 0 to 3."""
    return np.where(PAIRS_OF, related[:, None], 1 - related[:, None]).prod(axis=2)


def relations(related: np.ndarray) -> np.ndarray:
    """[n, 2] decisions -> [n] relations."""
    return relation_shares(related.astype(float)).argmax(axis=1)
