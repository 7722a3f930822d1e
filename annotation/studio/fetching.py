"""Brings the archive up to date with a live project, exporting only when something changed."""

import hashlib
import json
import logging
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
    """Every task with its drafts, by requests that only read."""
    pattern = f"export/project-{project.number}-at-*"
    before = set(server_folder().glob(pattern))
    parts = client.projects.exports.download_sync(
        project.number, export_type="JSON", download_all_tasks=True, download_resources=False
    )
    tasks = json.loads(b"".join(parts))
    # The server keeps a copy of each export, which on the local one would fill our disk.
    for copy in set(server_folder().glob(pattern)) - before:
        copy.unlink()
    # A restore needs the authors' addresses: on another server their numbers differ.
    emails = {user.id: user.email for user in client.users.list()}
    for task in tasks:
        for annotation in task["annotations"]:
            if author := annotation["completed_by"]:
                email = emails.get(author, f"former-user-{author}@example.com")
                annotation["completed_by"] = {"id": author, "email": email}
        for draft in task["drafts"]:
            draft.pop("created_ago", None)  # "2 minutes" would make every export distinct
    return sorted(tasks, key=lambda task: task["id"])
