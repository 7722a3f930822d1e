"""Which annotations of an export count, and what the lead should be told about the others."""

from collections.abc import Iterator

from annotation.labels.exports import Export, Task
from annotation.labels.screen import InvalidChoices, answers_from
from annotation.labels.votes import Finding, Rank, Vote, sampled_by
from annotation.sheets import cell_text


def count_export(export: Export) -> tuple[list[Vote], list[Finding]]:
    """The latest vote of each labeller on each triple, with reviews kept apart from the rest."""
    found = [each for task in export.tasks if task.annotations for each in _count(export, task)]
    votes = sorted((each for each in found if isinstance(each, Vote)), key=precedence)
    latest = {(vote.triple_id, vote.labeller, vote.rank == Rank.REVIEW): vote for vote in votes}
    return list(latest.values()), [each for each in found if isinstance(each, Finding)]


def precedence(vote: Vote) -> tuple[object, ...]:
    """Sorts the vote that stands last. The answers only make equal times sort alike."""
    return vote.rank, vote.time, vote.answers, vote.labeller


def _count(export: Export, task: Task) -> Iterator[Vote | Finding]:
    def finding(kind: str, detail: str) -> Finding:
        return Finding(kind, export.project, task.id, detail)

    subject, triple = task.subject, task.subject.id
    if subject.text is None:
        yield finding("invalid task", "Its history, response or future is empty: nothing counts.")
        return
    if subject.text_was_changed:
        # Nothing says which of the two texts each labeller read.
        yield finding(
            "edited text",
            f"The text is no longer that of triple {subject.stated_id}, so its annotations do not "
            f"count. Restore the text, or set triple_id to {triple} if they hold for the new text.",
        )
        return
    is_review = bool(cell_text(task.data.get("review")))
    for annotation in task.annotations:
        who = annotation.labeller
        if any(n == annotation.id and draft != annotation.choices for n, draft in task.drafts):
            detail = f"A change to {who}'s annotation was not saved. Open it and press Update."
            yield finding("unsaved fix", detail)
        try:
            answers = answers_from(annotation.choices)
        except InvalidChoices as error:
            yield finding("invalid annotation", f"{who}'s annotation does not count: {error}.")
            continue
        marked = Rank.GROUND_TRUTH if annotation.ground_truth else Rank.VOTE
        rank = Rank.REVIEW if is_review else marked
        yield Vote(
            triple_id=triple,
            labeller=who,
            answers=answers,
            rank=rank,
            sampled_by=sampled_by(task.data, rank),
            text=subject.text,
            where=f"{export.shown}, task {task.id}",
            project=export.project or None,
            seconds=annotation.seconds,
            time=annotation.updated,
        )
