"""Every three consecutive turns of a corpus, marked where training already contains them."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from annotation.corpora.ids import fold, folded_id
from annotation.corpora.overlap import copied_from
from annotation.schema import TRIPLES, TURNS


def extract_triples(dialogues: pa.Table) -> pa.Table:
    """DIALOGUES to TRIPLES, in the same order.

    A validation or test triple is `seen` when its dialogue is a near copy of a training dialogue,
    or its folded history and response are adjacent turns anywhere in training.
    """
    texts = dialogues["turns"].to_pylist()
    folded = [[fold(turn) for turn in turns] for turns in texts]
    in_training = np.array([split == "train" for split in dialogues["split"].to_pylist()], bool)
    copied = copied_from(texts, in_training)
    training_pairs = {pair for row in np.flatnonzero(in_training) for pair in pairwise(folded[row])}

    rows, positions, ids, seen = [], [], [], []
    for row, turns in enumerate(folded):
        for turn in range(1, len(turns) - 1):
            rows.append(row)
            positions.append(turn)
            ids.append(folded_id(turns[turn - 1 : turn + 2]))
            repeated = not in_training[row] and (turns[turn - 1], turns[turn]) in training_pairs
            seen.append(bool(repeated or copied[row]))

    columns = {"triple_id": ids, "turn": positions, "seen": seen}
    for offset, name in enumerate(TURNS, -1):
        columns[name] = [texts[r][turn + offset] for r, turn in zip(rows, positions, strict=True)]
    for name in ("corpus", "split", "dialogue_id", "group"):
        columns[name] = dialogues[name].take(pa.array(rows, pa.int64()))
    return pa.table(columns, schema=TRIPLES)
