"""A label for every triple: the resolved one where there is one, or else the ensemble's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annotation.classifiers.answers import RELATED, answer_matrix, relations
from annotation.classifiers.ensemble import Ensemble
from annotation.schema import AUTO_LABELS, LABELS


def auto_label(
    triples: pa.Table, answers: np.ndarray, ensemble: Ensemble, labels: pa.Table | None = None
) -> pa.Table:
    labels = LABELS.empty_table() if labels is None else labels
    own = labels.take(pc.index_in(triples["triple_id"], labels["triple_id"]))  # null rows if none
    given = answer_matrix(own)[:, RELATED]
    unknown = np.isnan(given)
    chances = ensemble.chances(answers)
    related = np.where(unknown, chances >= ensemble.threshold, given).astype(np.int8)
    source = np.where(unknown.any(axis=1), "tie_predicted", "label")
    columns = {
        **{name: triples[name] for name in ("triple_id", "split", "dialogue_id", "turn")},
        "w_hr": related[:, 0],
        "w_rf": related[:, 1],
        "relation": relations(related),
        "p_hr": chances[:, 0],
        "p_rf": chances[:, 1],
        "source": np.where(own["triple_id"].is_null().to_numpy(), "predicted", source),
    }
    return pa.table(columns).cast(AUTO_LABELS)
