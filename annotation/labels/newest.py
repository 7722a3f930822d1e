"""Of several exports of one project, the newest. File dates do not survive copying: not used."""

from collections.abc import Sequence
from datetime import datetime
from itertools import combinations

from annotation.labels.exports import Annotation, Export, Task
from annotation.labels.votes import UNDATED, Finding
from runtime.errors import InputError


def newest_exports(exports: Sequence[Export]) -> tuple[list[Export], list[Finding]]:
    """One export a project, and a finding for each one whose annotations were replaced."""
    replaced: dict[int, list[Finding]] = {}
    unclear = []
    # Of exports with the same annotations, the first in this order tells the most.
    ranked = sorted(exports, key=_detail, reverse=True)
    for (i, one), (j, other) in combinations(enumerate(ranked), 2):
        if not _same_project(one, other):
            continue
        if _same_annotations(one, other):
            replaced.setdefault(j, [])
            continue
        one_later, other_later = _shown_later(one, other), _shown_later(other, one)
        if not one_later and not other_later and one.named_time and other.named_time:
            one_later = one.named_time > other.named_time
            other_later = other.named_time > one.named_time
        if one_later == other_later or not _share_a_task(one, other):
            unclear.append((i, j))
        else:
            older, newer = (j, one) if one_later else (i, other)
            detail = f"{ranked[older].shown} is not used: {newer.shown} is a newer export."
            replaced[older] = [Finding("replaced export", newer.project, "", detail)]
    if len(replaced) == len(ranked) > 0:  # each claims to be newer than another
        unclear, replaced = [(0, 1)], {}
    for i, j in unclear:
        if i not in replaced and j not in replaced:
            raise InputError(
                f"{ranked[i].shown} and {ranked[j].shown} are different exports of one project, "
                "and nothing in them shows which is newer. Keep only the newer one."
            )
    kept = [export for index, export in enumerate(ranked) if index not in replaced]
    return kept, [finding for findings in replaced.values() for finding in findings]


def _detail(export: Export) -> tuple[object, ...]:
    drafts = sum(len(task.drafts) for task in export.tasks)
    changed = max(task.updated for task in export.tasks)
    return export.nested, changed, export.named_time, drafts, export.project, export.shown


def _same_project(one: Export, other: Export) -> bool:
    if one.project and other.project:
        return one.project == other.project
    return _share_a_task(one, other)


def _share_a_task(one: Export, other: Export) -> bool:
    """Task numbers are unique on a server; the text tells servers apart."""
    subjects = {task.id: task.subject for task in one.tasks}
    return any(
        mine.id == task.subject.id or (mine.stated_id and mine.stated_id == task.subject.stated_id)
        for task in other.tasks
        if (mine := subjects.get(task.id))
    )


def _annotations(export: Export) -> dict[tuple[str, str], Annotation]:
    return {(task.id, each.id): each for task in export.tasks for each in task.annotations}


def _same_annotations(one: Export, other: Export) -> bool:
    def content(export: Export) -> dict[tuple[str, str], object]:
        return {
            (task.id, a.id): (task.subject.id, a.choices, a.ground_truth and both_nested)
            for task in export.tasks
            for a in task.annotations
        }

    both_nested = one.nested and other.nested
    return content(one) == content(other)


def _last_change(task: Task) -> datetime:
    return max([task.updated, *(each.updated for each in task.annotations)])


def _shown_later(one: Export, other: Export) -> bool:
    """Whether `one` holds a change that was made after `other` was exported.

    Further annotations are no proof unless `other` dates their task: it may be the later export,
    made after deleting them.
    """
    my_times = {task.id: _last_change(task) for task in one.tasks}
    for task in other.tasks:
        if task.updated != UNDATED and my_times.get(task.id, UNDATED) > _last_change(task):
            return True
    mine, exported_after = _annotations(one), max(my_times.values())
    return any(
        mine[key].updated > theirs.updated if key in mine else theirs.created < exported_after
        for key, theirs in _annotations(other).items()
    )
