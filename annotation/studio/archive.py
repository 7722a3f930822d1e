"""Every distinct export of a project, kept outside the artifacts cache and never deleted."""

import gzip
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from annotation.studio.address import join_project, split_project
from annotation.studio.home import private_folder, write_private
from runtime.errors import InputError

Task = dict[str, Any]  # as Label Studio exports it

_UNCOMPRESSED = 2  # the latest export, and the one that another run may still be reading


@dataclass(frozen=True)
class Record:
    """What is known of the project at one address."""

    born: str = ""  # its creation time: a server that was set up afresh repeats project numbers
    title: str = ""
    queue: int | None = None  # the number of its review queue
    fingerprint: str = ""  # of the project just before its latest export
    annotations: int = 0  # in that export, without skips


class Archive:
    """The folder `archive/<server>/project-<number>` of the home."""

    def __init__(self, project_url: str) -> None:
        self.url = project_url
        self.server, self.number = split_project(project_url)
        server = re.sub(r"[^\w.-]+", "_", self.server.split("://")[1])
        self.folder = private_folder("archive") / server / f"project-{self.number}"

    @property
    def record(self) -> Record:
        path = self.folder / "project.json"
        return Record(**json.loads(path.read_bytes())) if path.exists() else Record()

    def note(self, **changes: Any) -> None:
        record = replace(self.record, **changes)
        if record != self.record:
            write_private(self.folder / "project.json", json.dumps(asdict(record)).encode())

    def queue(self) -> Archive | None:
        """The archive of the project's review queue."""
        number = self.record.queue
        return Archive(join_project(self.server, number)) if number else None

    def exports(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.folder.glob("export-*.json*"))

    def latest(self) -> Path | None:
        return exports[-1] if (exports := self.exports()) else None

    def store(self, tasks: list[Task], time: str) -> Path:
        """Add an export unless it equals the latest. Earlier ones are compressed."""
        content = encode(tasks)
        latest = self.latest()
        if latest and latest.suffix == ".json" and latest.read_bytes() == content:
            return latest
        serial = int(latest.name.split("-")[1]) + 1 if latest else 1
        path = self.folder / f"export-{serial:05}-{time}.json"
        write_private(path, content)
        for earlier in sorted(self.folder.glob("export-*.json"))[:-_UNCOMPRESSED]:
            write_private(earlier.with_suffix(".json.gz"), gzip.compress(earlier.read_bytes(), 5))
            earlier.unlink()
        return path


@contextmanager
def exclusive(job: str) -> Iterator[None]:
    """Wait for any other process of this user that is doing `job`."""
    with FileLock(private_folder("archive") / f".{job}.lock"):
        yield


def encode(tasks: list[Task]) -> bytes:
    return json.dumps(tasks, separators=(",", ":")).encode()


def read_export(path: Path) -> list[Task]:
    """An export from the archive, compressed or not."""
    try:
        content = path.read_bytes()
        tasks = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
        if all(task["data"] and isinstance(task["annotations"], list) for task in tasks):
            return tasks
        cause = "a task has no data"
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        cause = f"{type(error).__name__}: {error}"
    raise InputError(
        f"{path} cannot be read as an archived export ({cause}). "
        f"Choose one of the export files under {private_folder('archive')}."
    )


def submitted(task: Task) -> list[dict[str, Any]]:
    """A task's annotations, without its skips."""
    return [each for each in task["annotations"] if not each["was_cancelled"]]
