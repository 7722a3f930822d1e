"""Rebuilds a lost campaign from the archive as a new project, leaving the old one as it is."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from annotation.studio.archive import Archive, Task, encode, exclusive, read_export
from annotation.studio.connection import Client, connect
from annotation.studio.credentials import default_server
from annotation.studio.fetching import fetch_project
from annotation.studio.projects import (
    CAMPAIGN,
    Project,
    ProjectLost,
    create_project,
    list_projects,
    open_project,
)
from annotation.studio.settings import RestoreSettings
from annotation.studio.tasks import add_tasks, list_tasks, set_overlap
from runtime.errors import InputError

_DELETED_USER = {"email": "deleted-user@example.com"}


@dataclass(frozen=True)
class Restored:
    url: str  # the campaign's address from now on
    sources: list[Path]  # empty if nothing was lost


def restore(
    project_url: str, settings: RestoreSettings, on_open: Callable[[str], None] = lambda url: None
) -> Restored:
    """Rebuild whichever of a campaign and its review queue is lost, on the default server.

    A rerun, also after a crash, finds what it has made. `on_open` gets the campaign's address
    once its labels are back, before the slow marking for double labelling.
    """
    old = Archive(project_url)
    server = default_server(preferred=old.server)
    with exclusive("publish"), connect(server) as client:
        site = _Site(client, server, list_projects(client, server), settings.create_accounts)
        chosen = Path(settings.export).expanduser().resolve() if settings.export else None
        old_queue = old.queue()
        for_queue = chosen and old_queue and chosen.parent == old_queue.folder.resolve()
        campaign = site.locate(old, None if for_queue else chosen)
        queue = site.locate(old_queue, chosen if for_queue else None) if old_queue else None
        if campaign is None:
            raise InputError(
                f"There is no export of {old.url} in {old.folder}: its labels were never imported "
                "here. Name one with --restore-export, or publish to a new --artifacts folder."
            )
        sources = [each for each in (campaign, queue) if isinstance(each, Path)]
        site.require_accounts([task for source in sources for task in read_export(source)])

        if isinstance(campaign, Path):
            title = f"{old.record.title.removesuffix(' (restored)')[:39]} (restored)"
            campaign = site.rebuild(campaign, title, CAMPAIGN)
        if isinstance(queue, Path):
            queue = site.rebuild(queue, campaign.queue_title, campaign.queue_description)
        elif queue and sources:
            client.projects.update(queue.number, description=campaign.queue_description)
        campaign.archive.note(queue=queue.number if queue else None)
        on_open(campaign.url)
        set_overlap(client, campaign, list_tasks(client, campaign))
    return Restored(campaign.url, sources)


@dataclass(frozen=True)
class _Site:
    """The server to restore on."""

    client: Client
    server: str
    projects: list[Project]
    create_accounts: bool

    def locate(self, archive: Archive, chosen: Path | None) -> Project | Path | None:
        """The project if it is intact, or else the export to rebuild it from, if there is one."""
        if chosen:
            return chosen
        if archive.server != self.server:
            for project in self.projects:
                if (project.number, project.born) == (archive.number, archive.record.born):
                    raise InputError(
                        f"{archive.url} is not lost: its server has moved. "
                        f"Run with --labels {project.url}."
                    )
            return archive.latest()
        try:
            project = open_project(self.projects, archive.url)
            fetch_project(self.client, project)
        except ProjectLost:
            return archive.latest()
        return project

    def require_accounts(self, tasks: list[Task]) -> None:
        """Every annotation goes back to its author, by address: user numbers differ by server."""
        authors = {_author(each)["email"] for task in tasks for each in task["annotations"]}
        missing = sorted(authors - {user.email for user in self.client.users.list()})
        if missing and not self.create_accounts:
            raise InputError(
                f"These annotators have no account on {self.server}: {', '.join(missing)}. Have "
                "them sign up by the invite link with the same addresses, and run this again. For "
                "those who have left, --restore-create-accounts adds accounts that cannot log in."
            )
        for email in missing:
            self.client.users.create(email=email, username=email)

    def rebuild(self, source: Path, title: str, description: str) -> Project:
        tasks = read_export(source)
        description += f" Restored from export {hashlib.sha256(encode(tasks)).hexdigest()[:12]}."
        begun = [each for each in self.projects if each.description == description]
        project = (
            open_project(self.projects, begun[0].url)
            if begun
            else create_project(self.client, self.server, title, description)
        )
        if fetch_project(self.client, project):
            return project
        add_tasks(self.client, project, [_importable(task) for task in tasks])
        rebuilt = fetch_project(self.client, project)
        if not rebuilt or _resolved(read_export(rebuilt)) != _resolved(tasks):
            self.client.projects.update(project.number, description="A restore that failed.")
            raise InputError(
                f"{project.url} was rebuilt from {source} but does not give the same labels, so "
                "it is not used. The export is intact: read it directly with --labels."
            )
        return project


def _importable(task: Task) -> Task:
    """The server stamps annotations afresh, so they go in oldest first: the latest still wins."""
    annotations = sorted(task["annotations"], key=lambda each: each["updated_at"])
    kept = ("result", "was_cancelled", "ground_truth", "lead_time")
    return {
        "data": task["data"],
        "meta": task.get("meta") or {},
        "annotations": [
            {name: each[name] for name in kept} | {"completed_by": _author(each)}
            for each in annotations
        ],
    }


def _author(annotation: dict[str, Any]) -> dict[str, str]:
    user = annotation["completed_by"] or _DELETED_USER
    if not isinstance(user, dict):
        raise InputError(
            "That export names annotators only by number, which may be someone else's now. "
            "Restore from a file in the archive, or read this one directly with --labels."
        )
    return {"email": user["email"]}


def _resolved(tasks: list[Task]) -> pa.Table:
    with TemporaryDirectory() as folder:
        path = Path(folder, "export.json")
        path.write_bytes(encode(tasks))
        return resolve_labels(read_labels([path]).annotations)
