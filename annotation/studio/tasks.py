"""The tasks of a project: listing them, adding them, and marking them for a second annotator."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from tqdm import tqdm

from annotation.labels.votes import Subject
from annotation.studio.archive import Task
from annotation.studio.connection import Client
from annotation.studio.projects import Project
from runtime.errors import InputError

_PAGE = 10_000
_FIELDS = "id,data,meta,overlap,is_labeled,total_annotations"


@dataclass(frozen=True)
class Listed:
    """A task on the server, without its annotations."""

    number: int
    triple_id: str
    overlap: int  # annotators that the server will give it to
    double: bool  # whether it is meant to have two
    annotations: int
    closed: bool  # whether the server has stopped offering it
    meta: dict[str, Any]


def list_tasks(client: Client, project: Project) -> list[Listed]:
    """In the order in which annotators get them."""
    tasks: list[Any] = []
    for page in count(1):
        found = client.tasks.list(
            project=project.number, include=_FIELDS, resolve_uri=False, page=page, page_size=_PAGE
        ).response
        tasks += found.tasks
        if len(tasks) >= found.total:
            break
    return [
        Listed(
            number=task.id,
            triple_id=triple_of(task.data),
            overlap=task.overlap,
            double=task.overlap > 1 or is_double(task.meta),
            annotations=task.total_annotations,
            closed=task.is_labeled,
            meta=task.meta or {},
        )
        for task in tasks
    ]


def triple_of(data: dict[str, Any]) -> str:
    """The triple that a task was published as, even if its text has been edited since."""
    subject = Subject.of(data)
    return subject.stated_id or subject.id


def is_double(meta: dict[str, Any] | None) -> bool:
    """Exports leave out `overlap`, so the mark is repeated in `meta`, which they keep."""
    return bool(meta and meta.get("double"))


def add_tasks(client: Client, project: Project, tasks: Sequence[Task]) -> None:
    """One request, which the server carries out whole or not at all."""
    if not tasks:
        return
    request: Any = tasks
    added = client.projects.import_tasks(project.number, request=request).task_count
    if added != len(tasks):
        raise InputError(
            f"{project.url} has not confirmed the {len(tasks):,} new tasks; it may be importing "
            "them in the background. When they show in the project, run the command again."
        )


def set_overlap(
    client: Client, project: Project, tasks: Sequence[Listed], doubles: Collection[int] = ()
) -> None:
    """Have the server offer each task until it has its annotators; two for those in `doubles`.

    Annotators can work meanwhile: marks are set in the order that tasks are served in, and a task
    that closed too early is opened again.
    """
    for _ in range(2):  # a submit at the same instant can overwrite a mark: look once more
        needs = [(task, 2 if task.double or task.number in doubles else 1) for task in tasks]
        unset = [(task, needed) for task, needed in needs if not _is_set(task, needed)]
        if not unset:
            return
        for task, needed in tqdm(unset, "Marking double labelling", unit="task", disable=None):
            client.tasks.update(
                str(task.number),
                overlap=max(task.overlap, needed),
                is_labeled=task.annotations >= needed,
                meta=task.meta | {"double": needed > 1},
            )
        tasks = list_tasks(client, project)


def _is_set(task: Listed, needed: int) -> bool:
    on_offer = task.overlap >= needed and not task.closed
    return is_double(task.meta) == (needed > 1) and (on_offer or task.annotations >= needed)
