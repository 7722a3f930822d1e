"""How far a campaign has got, how well its annotators agree, and what needs the lead's eye."""

from pathlib import Path

from annotation.labels.agreement import agreement, format_agreement
from annotation.labels.reading import Finding, read_labels
from annotation.labels.resolving import resolve_labels
from annotation.studio.address import join_project, task_link
from annotation.studio.archive import Archive, Task, read_export, submitted
from annotation.studio.fetching import fetch_export
from annotation.studio.tasks import is_double
from runtime.errors import InputError

_MOST_FINDINGS = 50


def describe_campaign(project_url: str) -> str:
    """The campaign as it is now; if it cannot be read, the reason and its last archived state."""
    archive = Archive(project_url)
    try:
        exports, problem = fetch_export(project_url), []
    except InputError as error:
        exports = [path for each in (archive, archive.queue()) if each and (path := each.latest())]
        if not exports:
            return str(error)
        problem = [str(error), f"What follows is from {exports[0]}.", ""]
    tasks, *queue = map(read_export, exports)
    heading = f"Campaign {archive.record.title!r} at {project_url}"
    lines = [*problem, heading, _progress(tasks)]
    if queue and (queue_archive := archive.queue()):
        lines.append(_review_progress(queue[0], queue_archive.url))
    everything = [task for each in (tasks, *queue) for task in each]
    if any(map(submitted, everything)):
        lines += _quality(exports, _addresses(everything), archive.server)
    return "\n".join(lines)


def _progress(tasks: list[Task]) -> str:
    authors = [len({str(each["completed_by"]) for each in submitted(task)}) for task in tasks]
    doubles = [n for n, task in zip(authors, tasks, strict=True) if is_double(task["meta"])]
    skipped = sum(bool(task["annotations"]) and not submitted(task) for task in tasks)
    return (
        f"Labelled: {sum(n > 0 for n in authors):,} of {len(tasks):,} triples. "
        f"Labelled twice: {sum(n > 1 for n in doubles):,} of {len(doubles):,}. "
        f"Only skipped: {skipped:,}."
    )


def _review_progress(tasks: list[Task], url: str) -> str:
    return f"Reviewed: {sum(bool(submitted(task)) for task in tasks):,} of {len(tasks):,} at {url}"


def _addresses(tasks: list[Task]) -> dict[str, str]:
    """Imports know annotators by number, which is all that some export formats give."""
    users = [each["completed_by"] for task in tasks for each in task["annotations"]]
    return {f"user-{user['id']}": f"{user['email']} (user-{user['id']})" for user in users if user}


def _quality(exports: list[Path], addresses: dict[str, str], server: str) -> list[str]:
    imported = read_labels(exports)
    figures = agreement(imported.annotations)
    figures["labellers"] = {addresses.get(k, k): row for k, row in figures["labellers"].items()}
    disputed = sum(resolve_labels(imported.annotations)["disputed"].to_pylist())
    lines = [f"Disputed: {disputed:,}.", "", format_agreement(figures)]
    if findings := imported.findings:
        lines += ["", f"To look at: {len(findings):,}"]
        lines += [_finding(each, server) for each in findings[:_MOST_FINDINGS]]
    return lines


def _finding(finding: Finding, server: str) -> str:
    link = task_link(join_project(server, int(finding.project)), finding.task)
    return f"  {finding.kind}: {finding.detail} {link}"
