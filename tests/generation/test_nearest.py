import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from generation.nearest import nearest


@pytest.mark.parametrize("seed", range(3))
def test_the_pruned_search_finds_the_first_best_row(seed):
    rng = np.random.default_rng(seed)
    texts = [
        " ".join(f"w{n}" for n in rng.zipf(1.4, rng.integers(0, 12)) % 900) for _ in range(4500)
    ]
    words = TfidfVectorizer(ngram_range=(1, 2), dtype=np.float32)
    rows = csr_array(words.fit_transform(texts[:3000] + texts[:500]))
    queries = csr_array(words.transform([*texts[3000:], *texts[:50], "unknown"]))
    scores = (queries @ rows.T).toarray()
    found = nearest(queries, rows)
    np.testing.assert_allclose(scores[np.arange(len(found)), found], scores.max(axis=1), atol=1e-6)
    assert found.max() < 3000  # never the later of two copies
    assert found[-1] == 0
