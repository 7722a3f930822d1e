"""Label Studio's export formats, nested and flat, read into one form."""

import json
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from annotation.labels.screen import CONTROLS, Choices
from annotation.labels.votes import UNDATED, Subject
from annotation.schema import ANSWERS, TURNS
from annotation.sheets import Row, cell_number, cell_text
from annotation.sources import Source
from runtime.errors import InputError

# The name under which Label Studio offers a download: project-14-at-2026-03-02-14-46-5f3a9c1e.csv
_DOWNLOAD_NAME = re.compile(r"project-(\d+)-at-(\d{4}(?:-\d\d){4})")


@dataclass(frozen=True)
class Annotation:
    id: str
    labeller: str
    choices: Choices
    created: datetime
    updated: datetime
    seconds: float | None
    ground_truth: bool = False


@dataclass(frozen=True)
class Task:
    id: str
    data: dict[str, Any]
    subject: Subject
    updated: datetime = UNDATED
    annotations: list[Annotation] = field(default_factory=list)  # without skips
    drafts: list[tuple[str, Choices]] = field(default_factory=list)  # by the annotation edited


@dataclass(frozen=True)
class Export:
    """One project at one moment."""

    shown: str
    project: str  # empty for a flat export that was renamed
    tasks: list[Task]
    nested: bool  # only nested exports carry ground truth, drafts and the time of a deletion
    named_time: str  # from the file's name, in a form that sorts; empty if it has none


def is_export_header(names: Set[str]) -> bool:
    return names >= {*TURNS, "id", "annotator", "annotation_id"}


def read_json_export(source: Source) -> list[Export]:
    """A JSON, snapshot, task list or JSON-MIN export: one `Export` for each project in it."""
    content = source.parse_json(source.text())
    items = content.get("tasks") if isinstance(content, dict) else content
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(
            f"{source.shown} is not a Label Studio export, which is a list of tasks. Export the "
            "project as JSON, or move this file away."
        )
    if isinstance(content, dict) and content.get("total", len(items)) != len(items):
        raise InputError(
            f"{source.shown} is one page of a task list, with {len(items)} of "
            f"{content['total']} tasks. Export the whole project as JSON."
        )
    rows = [Row(f"{source.shown}, item {number}", item) for number, item in enumerate(items, 1)]
    if not any("data" in item for item in items):
        return read_flat_export(source, rows)
    projects: dict[str, list[Task]] = {}
    for row in rows:
        projects.setdefault(cell_text(row.cells.get("project")), []).append(_nested_task(row))
    return [_export(source, project, tasks, nested=True) for project, tasks in projects.items()]


def read_flat_export(source: Source, rows: Iterable[Row]) -> list[Export]:
    """A CSV, TSV or JSON-MIN export: a row an annotation, or a row for a task without one."""
    tasks: dict[tuple[str, Subject], Task] = {}
    for where, cells in rows:
        if "id" not in cells or cells.keys().isdisjoint(TURNS) or cells.keys() & set(ANSWERS):
            raise _not_a_task(where)
        task = Task(_key(cells["id"]), cells, Subject.of(cells))
        task = tasks.setdefault((task.id, task.subject), task)
        choices = {control: _flat_choices(cells.get(control)) for control in CONTROLS}
        number = cell_text(cells.get("annotation_id"))
        if number or any(choices.values()):
            task.annotations.append(
                _annotation(where, cells, number, cells.get("annotator"), choices)
            )
    return [_export(source, "", list(tasks.values()), nested=False)] if tasks else []


def _export(source: Source, project: str, tasks: list[Task], *, nested: bool) -> Export:
    name = _DOWNLOAD_NAME.search(source.name.name)
    named_project, named_time = name.groups() if name else ("", "")
    return Export(source.shown, project or named_project, tasks, nested, named_time)


def _nested_task(row: Row) -> Task:
    where, task = row
    try:
        annotations = [
            _annotation(where, a, a.get("id"), a.get("completed_by"), _choices(a.get("result")))
            for a in task.get("annotations") or ()
            if not a.get("was_cancelled")
        ]
        drafts = [
            (cell_text(draft["annotation"]), _choices(draft.get("result")))
            for draft in task.get("drafts") or ()
            if isinstance(draft, dict) and draft.get("annotation")  # a snapshot may give only ids
        ]
        data, updated = task["data"], _time(where, task.get("updated_at"))
        return Task(cell_text(task.get("id")), data, Subject.of(data), updated, annotations, drafts)
    except (AttributeError, KeyError, TypeError) as error:
        raise _not_a_task(where) from error


def _not_a_task(where: str) -> InputError:
    return InputError(
        f"{where} is not a Label Studio task with {', '.join(TURNS)} and its annotations. "
        "Export the project again as JSON, or move this file away."
    )


def _annotation(
    where: str, fields: dict[str, Any], number: Any, user: Any, choices: Choices
) -> Annotation:
    # Only the user's number is in every format.
    name = _key(user.get("id", user.get("email")) if isinstance(user, dict) else user)
    created = _time(where, fields.get("created_at"))
    return Annotation(
        id=_key(number),
        labeller=f"user-{name}" if name.isdecimal() else name or "unknown",
        choices=choices,
        created=created,
        updated=max(created, _time(where, fields.get("updated_at"))),
        seconds=cell_number(fields.get("lead_time")),
        ground_truth=fields.get("ground_truth") is True,
    )


def _key(value: Any) -> str:
    """A number that identifies something: pandas saves 3 as 3.0 in a column with blanks."""
    number = cell_number(value)
    return cell_text(value if number is None else number)


def _choices(result: Any) -> Choices:
    choices: dict[str, list[str]] = {control: [] for control in CONTROLS}
    for region in result if isinstance(result, list) else ():
        if isinstance(region, dict) and region.get("from_name") in CONTROLS:
            choices[region["from_name"]] += _ticked(region.get("value"))
    return {control: sorted(set(ticked)) for control, ticked in choices.items()}


def _flat_choices(cell: Any) -> list[str]:
    """A flat export gives nothing, one choice, or `{"choices": [...]}`, in CSV as text."""
    if isinstance(cell, str) and cell.strip().startswith(("{", "[")):
        try:
            cell = json.loads(cell)
        except json.JSONDecodeError:
            return [cell]  # listed later as an unknown choice
    return sorted(set(_ticked(cell)))


def _ticked(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = value.get("choices", str(value))
    ticked = value if isinstance(value, list) else [value]
    return [text.casefold() for text in map(cell_text, ticked) if text]


def _time(where: str, value: Any) -> datetime:
    if not (text := cell_text(value)):
        return UNDATED
    try:
        time = datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(
            f"{where}: the time {text!r} is not as Label Studio writes it, so the latest answer "
            "cannot be told. Use the export as it was downloaded."
        ) from error
    return time if time.tzinfo else time.replace(tzinfo=UTC)
