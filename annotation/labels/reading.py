"""Label files, Label Studio exports and corrections, read into one table of annotations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import pyarrow as pa

from annotation.labels.counting import count_export, precedence
from annotation.labels.exports import Export, is_export_header, read_flat_export, read_json_export
from annotation.labels.label_file import COLUMNS, is_label_header, read_label_rows, without_repeats
from annotation.labels.newest import newest_exports
from annotation.labels.votes import Finding, Rank, Vote
from annotation.schema import ANNOTATIONS, ANSWERS, TURNS
from annotation.sheets import read_rows
from annotation.sources import open_source

__all__ = ["Finding", "Imported", "read_labels"]


@dataclass(frozen=True)
class Imported:
    annotations: pa.Table  # ANNOTATIONS, in an order that depends only on the content
    findings: list[Finding]


def read_labels(
    files: Sequence[Path],
    corrections: Sequence[Path] = (),
    shown_as: Mapping[Path, str] | None = None,
) -> Imported:
    """Every annotation that counts. `shown_as` names files in messages, where they are copies."""
    shown = {file: (shown_as or {}).get(file, str(file)) for file in (*files, *corrections)}
    # A corrections file may lie in the folder of labels.
    corrected = {Path(shown[file]).absolute() for file in corrections}
    files = [file for file in files if Path(shown[file]).absolute() not in corrected]
    votes, findings = _read(files, Rank.VOTE, shown)
    fixes, more_findings = _read(corrections, Rank.CORRECTION, shown)
    by_triple = defaultdict(list)
    for vote in votes + [replace(fix, rank=Rank.CORRECTION) for fix in fixes]:
        by_triple[vote.triple_id].append(vote)
    rows = [_row(vote) for triple in by_triple.values() for vote in _overrule(triple)]
    table = pa.Table.from_pylist(rows, schema=ANNOTATIONS)
    table = table.sort_by([(name, "ascending") for name in ANNOTATIONS.names])
    return Imported(table, sorted({*findings, *more_findings}))


def _read(
    files: Sequence[Path], rank: Rank, shown: Mapping[Path, str]
) -> tuple[list[Vote], list[Finding]]:
    exports: list[Export] = []
    label_rows = []
    for file in files:
        with open_source(file, PurePath(file.name), shown[file]) as source:
            if source.suffix == ".json":
                exports += read_json_export(source)
                continue
            rows = list(
                read_rows(
                    source,
                    lambda names: is_label_header(names) or is_export_header(names),
                    f"the columns {COLUMNS}, or those of a Label Studio export",
                )
            )
            if rows and is_label_header(rows[0].cells.keys()):
                label_rows += rows
            else:
                exports += read_flat_export(source, rows)
    votes, findings = read_label_rows(label_rows, rank)
    votes = without_repeats(votes)
    exports, replaced = newest_exports(exports)
    for counted, found in map(count_export, exports):
        votes += counted
        findings += found
    return votes, findings + replaced


def _overrule(votes: list[Vote]) -> Iterator[Vote]:
    """Leave one rank of ground truth on each question of a triple, as the table has no ranks.

    Only the latest review stays. Other ground truth loses the answers that a higher rank gives.
    """
    earlier = sorted((vote for vote in votes if vote.rank == Rank.REVIEW), key=precedence)[:-1]
    for vote in votes:
        if any(vote is review for review in earlier):
            continue
        above = [other for other in votes if other.rank > vote.rank > Rank.VOTE]
        left = tuple(
            answer if all(other.answers[index] is None for other in above) else None
            for index, answer in enumerate(vote.answers)
        )
        yield replace(vote, answers=left)


def _row(vote: Vote) -> dict[str, object]:
    return {
        "triple_id": vote.triple_id,
        "labeller": vote.labeller,
        **dict(zip(ANSWERS, vote.answers, strict=True)),
        "ground_truth": vote.rank > Rank.VOTE,
        "sampled_by": vote.sampled_by,
        **dict(zip(TURNS, vote.text or (), strict=False)),
        "project": vote.project,
        "seconds": vote.seconds,
    }
