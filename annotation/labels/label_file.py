"""The label file format: a row a vote, with a column for each answer."""

from collections.abc import Iterable, Set
from dataclasses import replace

from annotation.labels.votes import ID, Finding, Rank, Subject, Vote, sampled_by
from annotation.schema import ANSWERS, TURNS
from annotation.sheets import Row, cell_number, cell_text
from runtime.errors import InputError

COLUMNS = f"triple_id (or {', '.join(TURNS)}), labeller, {', '.join(ANSWERS)}"

_YES_NO: dict[str | float, int | None] = {
    **dict.fromkeys((1, "yes", "y", "true", "t"), 1),
    **dict.fromkeys((0, "no", "n", "false", "f"), 0),
    "": None,
}


def is_label_header(names: Set[str]) -> bool:
    return ("triple_id" in names or names >= set(TURNS)) and not names.isdisjoint(ANSWERS)


def read_label_rows(rows: Iterable[Row], rank: Rank) -> tuple[list[Vote], list[Finding]]:
    """Votes of at least this rank. Only ground truth may leave some answers blank."""
    votes, findings = [], []
    for row in rows:
        answers = tuple(_yes_no(row, answer) for answer in ANSWERS)
        if all(answer is None for answer in answers):
            findings.append(Finding("unanswered row", "", "", f"{row.where} has no answers."))
            continue
        row_rank = max(rank, Rank.GROUND_TRUTH if _yes_no(row, "ground_truth") else Rank.VOTE)
        if None in answers and row_rank == Rank.VOTE:
            raise InputError(
                f"{row.where}: {ANSWERS[answers.index(None)]} is blank or has no column. Write 1 "
                "or 0: only corrections and ground truth may leave answers out."
            )
        subject = _subject(row)
        if subject.id_became_number:
            detail = f"{row.where}: a spreadsheet made {subject.stated_id} of {subject.id}."
            findings.append(Finding("damaged id", "", "", f"{detail} The row's text was used."))
        labeller, chosen = _labeller(row, rank), sampled_by(row.cells, row_rank)
        votes.append(Vote(subject.id, labeller, answers, row_rank, chosen, subject.text, row.where))
    return votes, findings


def without_repeats(votes: Iterable[Vote]) -> list[Vote]:
    """One vote a labeller and triple. Rows have no dates, so two that conflict are refused."""
    kept: dict[tuple[str, str], Vote] = {}
    for vote in sorted(votes, key=lambda v: (-v.rank, v.text is None, v.text, v.sampled_by)):
        key = vote.triple_id, vote.labeller
        other = kept.setdefault(key, vote)
        both = list(zip(other.answers, vote.answers, strict=True))
        if other.rank == vote.rank and any({*pair} == {0, 1} for pair in both):
            raise InputError(
                f"{vote.where}: {vote.labeller} gave triple {vote.triple_id} other answers in "
                f"{other.where}. Keep one row."
            )
        answers = tuple(second if first is None else first for first, second in both)
        kept[key] = replace(other, answers=answers, text=other.text or vote.text)
    return list(kept.values())


def _yes_no(row: Row, column: str) -> int | None:
    value = cell_text(row.cells.get(column))
    number = cell_number(value)
    said = value.casefold() if number is None else number
    if said not in _YES_NO:
        raise InputError(f"{row.where}: {column} is {value!r}. Write 1 or 0, or yes or no.")
    return _YES_NO[said]


def _labeller(row: Row, rank: Rank) -> str:
    name = cell_text(row.cells.get("labeller", row.cells.get("labeler")))
    if not name and rank != Rank.CORRECTION:
        raise InputError(f"{row.where}: labeller is blank or has no column. Say who labelled it.")
    return name or "correction"


def _subject(row: Row) -> Subject:
    subject = Subject.of(row.cells)
    if subject.text_was_changed:
        raise InputError(
            f"{row.where}: triple_id is {subject.stated_id}, but the row's text has the id "
            f"{subject.id}. Clear whichever of the two is wrong."
        )
    if subject.id_became_number and not subject.text:
        raise InputError(
            f"{row.where}: triple_id is {subject.stated_id}: a spreadsheet turned the id into a "
            "number. Copy the id in again from the original, with the column formatted as text."
        )
    if not ID.fullmatch(subject.id):
        raise InputError(
            f"{row.where}: triple_id is {subject.stated_id!r}. Give the id's 16 hex digits, or "
            f"all of {', '.join(TURNS)}."
        )
    return subject
