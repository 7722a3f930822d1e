"""Near copies: dialogues that share many of their word 4-grams."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotation.corpora.ids import fold, folded_id

NEAR_COPY_PERCENT = 30

_WORD = re.compile(r"[^\W_]+")
_BLOCK = 20_000_000  # pairs of dialogues compared at once, which bounds memory

Turns = Sequence[str]
Integers = NDArray[np.int64]


def copied_from(dialogues: Sequence[Turns], is_original: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each dialogue that is no original: is it a near copy of one that is?"""
    grams = _four_grams(dialogues)
    others = np.flatnonzero(~is_original)
    queries = grams[others]
    copied = np.zeros(len(dialogues), dtype=bool)
    for copy, _, _ in _near_copies(queries, grams[is_original], np.diff(queries.indptr)):
        copied[others[copy]] = True
    return copied


def groups(dialogues: Sequence[Turns]) -> list[str]:
    """A name for each dialogue that its near copies share, whatever the order of the input.

    Two dialogues are joined when each is a near copy of the other. An excerpt is joined only to
    its closest match, so that a short stock exchange does not tie together all that contain it.
    """
    ids = [folded_id(map(fold, turns)) for turns in dialogues]
    distinct: dict[str, Turns] = {}
    for name, turns in zip(ids, dialogues, strict=True):
        distinct[name] = min(turns, distinct.get(name, turns), key=tuple)
    names = sorted(distinct)
    _, component = connected_components(_links([distinct[n] for n in names]), directed=False)
    _, first_member = np.unique(component, return_index=True)
    group = {name: names[first_member[c]] for name, c in zip(names, component, strict=True)}
    return [group[name] for name in ids]


def _links(dialogues: Sequence[Turns]) -> sparse.coo_array:
    grams = _four_grams(dialogues)
    count, sizes = len(dialogues), np.diff(grams.indptr)
    # A phrase in very many dialogues is boilerplate, such as a call centre's greeting.
    grams.data[np.bincount(grams.indices)[grams.indices] > np.clip(count // 20, 20, 200)] = 0
    grams.eliminate_zeros()
    links = []
    for copy, match, shared in _near_copies(grams, grams, sizes):
        order = np.lexsort((match, -shared, copy))
        order = order[copy[order] != match[order]]
        copy, match, shared = copy[order], match[order], shared[order]
        closest = np.diff(copy, prepend=-1) != 0
        links.append(np.stack([copy, match])[:, closest | _is_near(shared, sizes[match])])
    copies, matches = np.hstack(links)
    return sparse.coo_array((np.ones(len(copies)), (copies, matches)), shape=(count, count))


def _is_near(shared: Integers, size: Integers) -> NDArray[np.bool_]:
    return 100 * shared >= NEAR_COPY_PERCENT * size


def _near_copies(
    queries: sparse.csr_array, index: sparse.csr_array, sizes: Integers
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Blocks of (query, indexed dialogue that it nearly copies, 4-grams that they share)."""
    holders = index.T.tocsr()
    work = np.minimum(queries @ np.diff(holders.indptr).astype(np.int64), index.shape[0])
    starts = np.flatnonzero(np.diff(np.cumsum(work) // _BLOCK, prepend=-1))
    for start, end in zip(starts, np.append(starts, len(work))[1:], strict=True):
        shared = (queries[start:end] @ holders).tocoo()
        near = _is_near(shared.data, sizes[shared.row + start])
        yield shared.row[near] + start, shared.col[near], shared.data[near]


def _four_grams(dialogues: Sequence[Turns]) -> sparse.csr_array:
    """Dialogues by distinct 4-grams, 1 where the dialogue holds the 4-gram."""
    words = pa.array(
        (_WORD.findall(" ".join(turns).casefold()) for turns in dialogues),
        pa.large_list(pa.large_string()),
    )
    owner = words.value_parent_indices().to_numpy()
    unigrams = _numbered(words.flatten())
    bigrams = _numbered(pa.array(unigrams[:-1] << 32 | unigrams[1:]))
    within = owner[:-3] == owner[3:]
    grams = _numbered(pa.array((bigrams[:-2] << 32 | bigrams[2:])[within]))
    matrix = sparse.csr_array(
        (np.ones(len(grams), dtype=np.int32), (owner[:-3][within], grams)),
        shape=(len(dialogues), grams.max(initial=0) + 1),
    )
    matrix.data[:] = 1
    return matrix


def _numbered(values: pa.Array) -> Integers:
    return values.dictionary_encode().indices.to_numpy().astype(np.int64)
