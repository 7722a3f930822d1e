"""Which triples to publish, in what order, and which of them to label twice.

Every choice sorts by a seeded hash of the triple's id. So it depends on no row order, a repeated
run makes the same choice, and a larger count extends a smaller one.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from annotation.schema import TURNS
from annotation.studio.settings import PublishSettings
from runtime.errors import InputError

Text = dict[str, str]  # history, response and future
UNCERTAINTY = "uncertainty"  # a task's `sampled_by`, when it was not drawn at random


def draw(
    main: pa.Table,
    extra: pa.Table | None,
    published: Collection[str],
    settings: PublishSettings,
    doubtful: Sequence[str] = (),
) -> dict[str, Text]:
    """The triples, shuffled, that bring `published` up to the count of each corpus.

    Up to `uncertain_share` of them come from the start of `doubtful`, marked by `sampled_by`.
    """
    if extra is None and settings.extra_count:
        raise InputError(
            f"extra_count is {settings.extra_count}, but there is no extra corpus. "
            "Give one with --extra-corpus, or set --publish-extra-count 0."
        )
    training = _by_id(row for row in main.to_pylist() if row["split"] == "train")
    in_main = set(main["triple_id"].to_pylist())
    others = extra.to_pylist() if extra is not None else []
    pools = [
        ("count", settings.count, "distinct training triples in the main corpus", training),
        (
            "extra_count",
            settings.extra_count,
            "distinct triples of its own in the extra corpus",
            _by_id(row for row in others if row["triple_id"] not in in_main),
        ),
    ]
    drawn: dict[str, Text] = {}
    for name, wanted, what, pool in pools:
        if wanted > len(pool):
            raise InputError(
                f"{name} is {wanted:,}, but there are only {len(pool):,} {what}. "
                f"Lower --publish-{name.replace('_', '-')}."
            )
        chosen = _top_up(pool, published, wanted, f"sample {settings.seed}")
        share = int(settings.uncertain_share * len(chosen))
        taken = {*published, *chosen[: len(chosen) - share]}
        picked = [triple for triple in doubtful if triple in pool and triple not in taken][:share]
        drawn |= {triple: pool[triple] | {"sampled_by": UNCERTAINTY} for triple in picked}
        rest = [triple for triple in chosen if triple not in drawn][: len(chosen) - len(picked)]
        drawn |= {triple: pool[triple] for triple in rest}
    return {triple: drawn[triple] for triple in _shuffled(drawn, f"order {settings.seed}")}


def draw_doubles(
    triples: Collection[str], doubles: Collection[str], settings: PublishSettings
) -> list[str]:
    """The triples that bring `doubles` up to the count for double labelling."""
    if settings.double > len(triples):
        raise InputError(
            f"double is {settings.double:,}, but the project would have only {len(triples):,} "
            "triples. Lower --publish-double, or raise --publish-count."
        )
    return _top_up(triples, doubles, settings.double, f"double {settings.seed}")


def _top_up(pool: Collection[str], taken: Collection[str], wanted: int, salt: str) -> list[str]:
    free = set(pool).difference(taken)
    missing = wanted - (len(pool) - len(free))
    return _shuffled(free, salt)[: max(missing, 0)]


def _shuffled(triples: Iterable[str], salt: str) -> list[str]:
    return sorted(triples, key=lambda triple: hashlib.sha256(f"{salt} {triple}".encode()).digest())


def _by_id(rows: Iterable[dict[str, str]]) -> dict[str, Text]:
    """A triple with a blank turn cannot be labelled."""
    texts = ((row["triple_id"], {turn: row[turn] for turn in TURNS}) for row in rows)
    return {triple: text for triple, text in texts if all(map(str.strip, text.values()))}
