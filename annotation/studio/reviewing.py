"""Sends doubts to a campaign's review queue: a second project, whose answers are ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.review import Doubt
from annotation.studio.address import split_project
from annotation.studio.archive import exclusive, read_export
from annotation.studio.connection import connect
from annotation.studio.fetching import fetch_project
from annotation.studio.projects import create_queue, find_queue, list_projects, open_campaign
from annotation.studio.screen import task_data
from annotation.studio.settings import ReviewSettings
from annotation.studio.tasks import add_tasks, triple_of


@dataclass(frozen=True)
class Queued:
    url: str | None  # None while there has been nothing to review
    added: int
    waiting: int
    left_out: int  # doubts that were not queued: there is no room yet, or their text is unknown


def send_for_review(project_url: str, doubts: Sequence[Doubt], settings: ReviewSettings) -> Queued:
    """Top the queue up from `doubts`, in their order.

    A triple enters the queue once, so all its reviews stand on one task. No task is ever taken
    out: a reviewer may be answering it.
    """
    server, _ = split_project(project_url)
    with exclusive("publish"), connect(server) as client:
        projects = list_projects(client, server)
        campaign = open_campaign(projects, project_url)
        queue = find_queue(projects, campaign)
        export = fetch_project(client, queue) if queue else None
        tasks = read_export(export) if export else []
        queued = {triple_of(task["data"]) for task in tasks}
        waiting = sum(not task["annotations"] for task in tasks)
        unsent = [doubt for doubt in doubts if doubt.triple_id not in queued]
        sendable = [
            {"data": task_data(doubt.triple_id, doubt.text) | {"review": doubt.reason}}
            for doubt in unsent
            if doubt.text
        ]
        new = sendable[: max(settings.count - waiting, 0)]
        if new:
            queue = queue or create_queue(client, campaign)
            add_tasks(client, queue, new)
            fetch_project(client, queue)  # from now on it can be restored
    return Queued(
        queue.url if queue else None, len(new), waiting + len(new), len(unsent) - len(new)
    )
