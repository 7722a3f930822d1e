"""Brings the archive up to date with a live project, exporting only when something changed."""

import hashlib
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from annotation.studio.address import split_project
from annotation.studio.archive import Task, exclusive, submitted
from annotation.studio.connection import Client, connect
from annotation.studio.home import server_folder
from annotation.studio.projects import (
    Project,
    campaigns,
    find_queue,
    list_projects,
    lost,
    open_campaign,
)
from runtime.errors import InputError

logger = logging.getLogger(__name__)

_EXPORT_SECONDS = 600
_HAS_DRAFT = {
    "filter": "filter:tasks:draft_exists",
    "operator": "equal",
    "type": "Boolean",
    "value": True,
}


def fetch_export(project_url: str) -> list[Path]:
    """Archived exports of the project as it is now: its own, then its review queue's if any."""
    server, _ = split_project(project_url)
    with connect(server) as client:
        projects = list_projects(client, server)
        campaign = open_campaign(projects, project_url)
        exports = [fetch_project(client, campaign)]
        if exports[0] is None:
            raise InputError(f"{campaign.url} has no tasks. Run PublishTasks to add some.")
        if queue := find_queue(projects, campaign):
            exports.append(fetch_project(client, queue))
    return [export for export in exports if export]


def archive_campaigns(server: str) -> None:
    """Bring the archive of every campaign on a server up to date. Failures are only logged."""
    urls = []
    with _logging_failure(), connect(server) as client:
        urls = [project.url for project in campaigns(list_projects(client, server))]
    for url in urls:
        with _logging_failure():
            fetch_export(url)


def fetch_project(client: Client, project: Project) -> Path | None:
    """One project's export; None if it has no task and never had an annotation."""
    archive = project.archive
    with exclusive("fetch"):
        record, latest = archive.record, archive.latest()
        # Taken first: a change made during the export then causes another export next time.
        fingerprint = _fingerprint(client, project.number)
        if latest and latest.suffix == ".json" and fingerprint == record.fingerprint:
            return latest
        tasks = _export(client, project)
        annotations = sum(len(submitted(task)) for task in tasks)
        if record.annotations and not annotations:
            raise lost(archive, "was emptied: it has no annotation left")
        if not tasks:
            return None
        if annotations < record.annotations:
            logger.warning(
                f"{project.url} has {annotations:,} annotations, down from "
                f"{record.annotations:,}. If that is a mistake, run RestoreProject with "
                f"--restore-export {latest} (its name gains .gz as newer exports arrive)."
            )
        export = archive.store(tasks, f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
        archive.note(fingerprint=fingerprint, annotations=annotations)
        return export


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        logger.warning(f"Not archived: {error}")


def _fingerprint(client: Client, number: int) -> str:
    """Changes with any edit or deletion, and when a task gains or loses a draft.

    Adding, editing or deleting an annotation moves its task's `updated_at`. Deleting a task shows
    only in the totals, and a draft in neither.
    """

    def look(query: dict[str, Any], size: int) -> list[object]:
        page = client.tasks.list(
            project=number, query=json.dumps(query), include="id,updated_at", page_size=size
        ).response
        tasks = [(task.id, task.updated_at) for task in page.tasks]
        return [page.total, page.total_annotations, tasks]

    newest = look({"ordering": ["tasks:-updated_at"]}, 1)
    drafted = look({"filters": {"conjunction": "and", "items": [_HAS_DRAFT]}}, 100)
    return hashlib.sha256(json.dumps([newest, drafted], default=str).encode()).hexdigest()


def _export(client: Client, project: Project) -> list[Task]:
    """A snapshot: the one format with every task, the annotators' addresses and their drafts."""
    exports, whole = client.projects.exports, {"only_id": False}
    options: Any = {"drafts": whole, "annotations__completed_by": whole}
    snapshot = exports.create(project.number, title="Tercet", serialization_options=options)
    number: Any = snapshot.id
    deadline = time.monotonic() + _EXPORT_SECONDS
    while snapshot.status in ("created", "in_progress") and time.monotonic() < deadline:
        time.sleep(0.5)  # only a server with background workers gets here
        snapshot = exports.get(project.number, number)
    if snapshot.status != "completed":
        raise InputError(
            f"Label Studio could not export {project.url} (status: {snapshot.status}). "
            "See the server's log and its free disk space, then run the command again."
        )
    tasks = json.loads(b"".join(exports.download(project.number, number)))
    exports.delete(project.number, number)
    # That leaves the snapshot's file behind, which on the local server would fill our disk.
    for file in server_folder().glob(f"media/export/{project.number}/*-{str(snapshot.md5)[:8]}*"):
        file.unlink()
    for task in tasks:
        for draft in task["drafts"]:
            draft.pop("created_ago", None)  # "2 minutes" would make every export distinct
    return sorted(tasks, key=lambda task: task["id"])
