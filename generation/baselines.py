"""Two systems that learn nothing. They show what memory and common words alone can score."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from generation.nearest import nearest
from generation.schema import REPLIES, beside


def lookup(dialogues: pa.Table, examples: pa.Table, threads: int = 0) -> pa.Table:
    """The reply that followed the nearest turn of the whole training split."""
    turns, replies = _training_pairs(dialogues)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32)
    memory = csr_array(words.fit_transform(turns))
    queries = words.transform([context[-1] for context in examples["context"].to_pylist()])
    found = nearest(csr_array(queries), memory, threads)
    return beside(examples, REPLIES, [replies[i] for i in found])


def constant(dialogues: pa.Table, examples: pa.Table) -> pa.Table:
    """Always the training reply with the best expected BLEU-2 against the other ones."""
    _, replies = _training_pairs(dialogues)
    lengths = np.array([len(reply.split()) for reply in replies])
    score = np.exp(np.minimum(0, 1 - lengths.mean() / lengths))  # the brevity penalty
    for n in (1, 2):
        if lengths.max() >= n:
            grams = CountVectorizer(token_pattern=r"\S+", ngram_range=(n, n), binary=True)
            holds = grams.fit_transform(replies)
            elsewhere = (np.asarray(holds.sum(axis=0)).ravel() - 1) / len(replies)
            score *= np.sqrt(holds @ elsewhere / np.maximum(1, lengths - n + 1))
    return beside(examples, REPLIES, [replies[score.argmax()]] * len(examples))


def _training_pairs(dialogues: pa.Table) -> tuple[list[str], list[str]]:
    training = dialogues.filter(pc.field("split") == "train")["turns"].to_pylist()
    pairs = [pair for turns in training for pair in pairwise(turns)]
    return [turn for turn, _ in pairs], [reply for _, reply in pairs]
