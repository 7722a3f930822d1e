"""The projects on a server: finding ours, telling them from impostors, and creating them."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from annotation.studio.address import join_project
from annotation.studio.archive import Archive
from annotation.studio.connection import Client
from runtime.errors import InputError

CAMPAIGN = "Published by Tercet."
_QUEUE = "Tercet review queue of "
_TITLE_LENGTH = 50  # the server's limit
_FIELDS = "id,title,description,created_at"


class ProjectLost(InputError):
    """The server answers, but the project's labels are no longer there."""


@dataclass(frozen=True)
class Project:
    server: str
    number: int
    title: str
    description: str
    born: str

    @property
    def url(self) -> str:
        return join_project(self.server, self.number)

    @property
    def archive(self) -> Archive:
        return Archive(self.url)

    @property
    def queue_title(self) -> str:
        return f"Review: {self.title}"

    @property
    def queue_description(self) -> str:
        """Ties a queue to this project on the server itself, for leads with another archive."""
        return f"{_QUEUE}project {self.number}, created {self.born}. Keep this description."


def list_projects(client: Client, server: str) -> list[Project]:
    projects: list[Project] = []
    for page in count(1):  # the SDK's own pager runs past the last page, into a 404
        found = client.projects.list(include=_FIELDS, page=page, page_size=100).response
        projects += [_project(server, each) for each in found.results]
        if not found.next:
            break
    return projects


def campaigns(projects: list[Project]) -> list[Project]:
    """Those that Tercet published or restored."""
    return [project for project in projects if project.description.startswith(CAMPAIGN)]


def open_project(projects: list[Project], url: str) -> Project:
    """The project at `url`, if it is still the one that was first seen there."""
    archive = Archive(url)
    project = next((each for each in projects if each.number == archive.number), None)
    if project is None:
        raise lost(archive, "does not exist; it may have been deleted")
    if archive.record.born not in ("", project.born):
        raise lost(
            archive,
            f"is now another project ({project.title!r}), as happens when a server is set up "
            f"afresh. If you do mean the new one, rename the folder {archive.folder}",
        )
    archive.note(born=project.born, title=project.title)
    return project


def open_campaign(projects: list[Project], url: str) -> Project:
    campaign = open_project(projects, url)
    if campaign.description.startswith(_QUEUE):
        raise InputError(
            f"{url} is a review queue ({campaign.description.split(',')[0]}). Give the address "
            "of that project instead: its reviews are read with it."
        )
    return campaign


def find_queue(projects: list[Project], campaign: Project) -> Project | None:
    """The campaign's review queue, or None if it never had one."""
    mark, known = campaign.queue_description, campaign.archive.record.queue
    marked = [each.number for each in projects if each.description.startswith(mark)]
    number = known or max(marked, default=None)  # of two, the later one is the restored one
    if number is None:
        return None
    campaign.archive.note(queue=number)
    return open_project(projects, join_project(campaign.server, number))


def create_project(client: Client, server: str, title: str, description: str) -> Project:
    """An empty project, at an address that the archive has never known."""
    from annotation.studio.screen import instructions, label_config  # not on the path of a fetch

    while True:
        created = client.projects.create(
            title=fitted_title(title),
            description=description,
            label_config=label_config(review=description.startswith(_QUEUE)),
            expert_instruction=instructions(),
            show_instruction=False,
            show_collab_predictions=False,
            enable_empty_annotation=False,
            skip_queue="REQUEUE_FOR_OTHERS",
        )
        project = _project(server, created)
        if not project.archive.record.born:
            return open_project([project], project.url)
        # A fresh server repeated a number. Some artifacts folder may remember that address, and
        # must not take this project's labels for its own. The next project gets a higher number.
        client.projects.delete(project.number)


def create_queue(client: Client, campaign: Project) -> Project:
    queue = create_project(
        client, campaign.server, campaign.queue_title, campaign.queue_description
    )
    campaign.archive.note(queue=queue.number)
    return queue


def fitted_title(title: str) -> str:
    return title.strip()[:_TITLE_LENGTH].strip()


def lost(archive: Archive, what_happened: str) -> ProjectLost:
    record, latest = archive.record, archive.latest()
    name = f"{archive.url} ({record.title!r})" if record.title else archive.url
    advice = (
        f"Its {record.annotations:,} annotations are safe in {latest}: bring them back with "
        "`luigi --module pipeline RestoreProject`."
        if latest
        else "Nothing of it is in the archive: check the address, or give another with --labels."
    )
    return ProjectLost(f"The Label Studio project {name} {what_happened}. {advice}")


def _project(server: str, fields: Any) -> Project:
    born = fields.created_at.isoformat()
    return Project(server, fields.id, fields.title or "", fields.description or "", born)
