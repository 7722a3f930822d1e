"""Publishes a sample of triples. The server is the only record, so a rerun finishes the job."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from annotation.classifiers.uncertainty import by_uncertainty
from annotation.labels.votes import RANDOM
from annotation.schema import PAIRS
from annotation.studio.address import split_project
from annotation.studio.archive import Task, exclusive
from annotation.studio.connection import connect
from annotation.studio.credentials import default_server
from annotation.studio.fetching import fetch_project
from annotation.studio.projects import (
    CAMPAIGN,
    Project,
    campaigns,
    create_project,
    fitted_title,
    list_projects,
    open_campaign,
)
from annotation.studio.sampling import draw, draw_doubles
from annotation.studio.screen import relevance_result, task_data
from annotation.studio.settings import PublishSettings
from annotation.studio.tasks import add_tasks, list_tasks, set_overlap
from runtime.errors import InputError


@dataclass(frozen=True)
class Published:
    url: str
    tasks: int
    added: int
    doubles: int


def publish(
    settings: PublishSettings,
    main: pa.Table,
    extra: pa.Table | None = None,
    *,
    url: str | None = None,
    auto_labels: pa.Table | None = None,
    on_open: Callable[[str], None] = lambda url: None,
) -> Published:
    """Bring a project up to the counts in `settings`, from tables of TRIPLES. Nothing is removed.

    The project is the one at `url`, or else the one with the settings' title, created if need be.
    `on_open` gets its address as soon as annotators can start, before the slow marking.
    """
    server = split_project(url)[0] if url else default_server()
    with exclusive("publish"), connect(server) as client:
        projects = list_projects(client, server)
        url = url or _titled(projects, settings.title)
        project = open_campaign(projects, url) if url else None
        tasks = list_tasks(client, project) if project else []
        if project and project.archive.record.annotations:
            fetch_project(client, project)  # refuses to paper over a project that was emptied

        published = {task.triple_id for task in tasks}
        doubtful = by_uncertainty(main, auto_labels) if settings.uncertain_share else ()
        new = draw(main, extra, published, settings, doubtful)
        if not published and not new:
            raise InputError("There is nothing to publish. Raise --publish-count above 0.")
        doubles = {task.triple_id for task in tasks if task.double}
        more_doubles = set(draw_doubles(published.union(new), doubles, settings))

        project = project or create_project(client, server, settings.title or "Tercet", CAMPAIGN)
        client.projects.update(project.number, show_collab_predictions=settings.show_predictions)
        guesses = _predictions(auto_labels) if settings.show_predictions else {}
        add_tasks(
            client,
            project,
            [
                {
                    "data": task_data(triple, text)
                    | {"sampled_by": text.get("sampled_by", RANDOM)},
                    "meta": {"double": True} if triple in more_doubles else {},
                    "predictions": guesses.get(triple, []),
                }
                for triple, text in new.items()
            ],
        )
        on_open(project.url)
        tasks = list_tasks(client, project) if new else tasks
        numbers = {task.triple_id: task.number for task in tasks}
        set_overlap(client, project, tasks, {numbers[triple] for triple in more_doubles})
        fetch_project(client, project)  # from now on it can be restored
    return Published(project.url, len(tasks), len(new), len(doubles) + len(more_doubles))


def _titled(projects: list[Project], title: str) -> str | None:
    """Finds the project of a run that crashed, or whose artifacts folder has been deleted."""
    title = fitted_title(title or "Tercet")
    urls = [project.url for project in campaigns(projects) if project.title == title]
    if len(urls) > 1:
        raise InputError(
            f"Several projects are called {title!r}: {', '.join(urls)}. Name one with --labels, "
            "or start another with --publish-title."
        )
    return urls[0] if urls else None


def _predictions(auto_labels: pa.Table | None) -> dict[str, list[Task]]:
    """Only what the ensemble predicted: one annotator is never shown another's label."""
    return {
        row["triple_id"]: [
            {
                "model_version": "Tercet ensemble",
                "result": relevance_result({pair: row[f"w_{pair}"] for pair in PAIRS}),
            }
        ]
        for row in (auto_labels.to_pylist() if auto_labels is not None else [])
        if row["source"] != "label"
    }
