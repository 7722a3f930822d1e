"""The exact nearest neighbour among sparse unit vectors, without scoring every pair.

Common words make nearly every pair overlap, and add little. If the words skipped in a query have
norm r, they add at most r to a score. So only rows that come within r of the best score so far
are scored in full.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count

import numpy as np
from scipy.sparse import csr_array

_QUERIES = 1024  # at once
_FIRST_BLOCK, _LARGEST_BLOCK = 64, 32_768  # rows: few until there are scores to beat
_SKIPPED = 0.7  # r, as a share of the best score so far
_ROUNDING = 1e-5

Block = tuple[int, csr_array]  # its first row, and its rows by word


def nearest(queries: csr_array, rows: csr_array, threads: int = 0) -> np.ndarray:
    """For each query, the first row with the highest dot product. No weight may be negative."""
    common_first = np.argsort(-np.bincount(rows.indices, minlength=rows.shape[1]), kind="stable")
    queries, rows = (x[:, common_first].sorted_indices() for x in (queries, rows))
    blocks, start = [], 0
    while start < rows.shape[0]:
        end = start + min(max(start, _FIRST_BLOCK), _LARGEST_BLOCK)
        blocks.append((start, rows[start:end].T.tocsr()))
        start = end
    batches = (queries[i : i + _QUERIES] for i in range(0, queries.shape[0], _QUERIES))
    with ThreadPoolExecutor(threads or cpu_count()) as pool:
        return np.concatenate(list(pool.map(partial(_search, rows, blocks), batches)))


def _search(rows: csr_array, blocks: list[Block], queries: csr_array) -> np.ndarray:
    count, (owner, word) = queries.shape[0], queries.tocoo().coords
    total = np.cumsum(np.r_[0.0, queries.data.astype(float) ** 2])
    norm_so_far = np.sqrt(total[1:] - total[queries.indptr[owner]])
    best, found = np.zeros(count, np.float32), np.zeros(count, int)
    for start, by_word in blocks:
        kept = norm_so_far > _SKIPPED * best[owner]
        skipped = np.sqrt(np.bincount(owner, queries.data**2 * ~kept, count))
        rare = csr_array((queries.data[kept], (owner[kept], word[kept])), queries.shape)
        overlap = rare @ by_word
        needed = (best - skipped - _ROUNDING).astype(np.float32)
        close = np.flatnonzero(overlap.data >= needed.repeat(np.diff(overlap.indptr)))
        query, row = overlap.indptr.searchsorted(close, "right") - 1, start + overlap.indices[close]
        scores = queries[query].multiply(rows[row]).sum(axis=1)
        better = np.flatnonzero(scores > best[query])
        better = better[np.lexsort((-row[better], scores[better]))]  # the last one assigned stays
        best[query[better]], found[query[better]] = scores[better], row[better]
    return found
