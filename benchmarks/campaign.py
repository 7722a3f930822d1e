"""Times a campaign of the paper's size through the real commands, on a server of its own.

python -m benchmarks.campaign --corpus DAILYDIALOG --extra-corpus WOW

Set TERCET_STUDIO_ENV to reuse an installed server. Nothing is written to your own TERCET_HOME.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from annotation.studio.archive import Archive, Task, encode, read_export
from annotation.studio.server import running_server
from annotation.studio.settings import StudioSettings
from annotation.studio.tasks import is_double
from pipeline.choices import choose
from tests.annotation.studio.live import Member, free_port, lead_of, result, sign_up

ANNOTATORS = 11
PAUSE = 5  # seconds that the annotator who works during the marking spends on a triple


def timed(title: str, *command: str) -> None:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    print(f"{title:<44}{time.monotonic() - started:7.1f} s   load {os.getloadavg()[0]:.1f}")


def label_next(annotator: Member, url: str) -> bool:
    """Whether the server took the annotation."""
    try:
        annotator.label(annotator.next_task(url))
    except httpx.HTTPStatusError:
        return False
    return True


def finished(tasks: list[Task], emails: list[str]) -> list[Task]:
    """The same tasks with all their annotations, of arbitrary answers."""
    for number, task in enumerate(tasks):
        task["annotations"] = [
            {
                "completed_by": {"email": emails[(number + turn) % len(emails)]},
                "result": result(int(number % 7 > 0), int((number + turn) % 9 > 0)),
                "was_cancelled": False,
                "ground_truth": False,
                "lead_time": 9.0,
                "updated_at": "2026-01-01T00:00:00Z",
            }
            for turn in range(1 + is_double(task["meta"]))
        ]
    return tasks


def measure(arguments: argparse.Namespace, folder: Path) -> None:
    artifacts = {"artifacts": str(folder / "artifacts")}
    where = ["--artifacts", artifacts["artifacts"]]

    def luigi(title: str, task: str, *flags: str) -> None:
        timed(title, "luigi", "--module", "pipeline", task, *where, *flags)

    def project() -> str:
        return choose(artifacts).project or ""

    counts = [
        *("--corpus", arguments.corpus, "--extra-corpus", arguments.extra_corpus),
        *("--publish-count", arguments.count, "--publish-extra-count", arguments.extra_count),
        *("--publish-double", arguments.double),
    ]
    with running_server(StudioSettings(port=free_port())) as server, ThreadPoolExecutor() as pool:
        team = [sign_up(server, f"annotator{n}@example.com") for n in range(1, ANNOTATORS + 1)]
        started = time.monotonic()
        publishing = pool.submit(luigi, "Publish, from the corpus files", "PublishTasks", *counts)
        while not project() and not publishing.done():
            time.sleep(0.2)
        print(f"{'Annotators can start after':<44}{time.monotonic() - started:7.1f} s")
        taken = []
        while not publishing.done():
            taken.append(label_next(team[0], project()))
            time.sleep(PAUSE)
        publishing.result()
        tasks = read_export(Archive(project()).exports()[-1])
        doubles = sum(is_double(task["meta"]) for task in tasks)
        print(f"{len(tasks):,} tasks, {doubles:,} for two annotators.")
        print(f"Meanwhile the server took {sum(taken)} of {len(taken)} annotations.")
        luigi("Publish again", "PublishTasks", *counts)

        export = folder / "finished.json"
        export.write_bytes(encode(finished(tasks, [member.email for member in team])))
        luigi("Restore with every annotation", "RestoreProject", "--restore-export", str(export))
        lead = lead_of(server)
        lead.label({"id": read_export(Archive(project()).exports()[-1])[0]["id"]})
        luigi("Import after a change", "ImportLabels")
        luigi("Import when nothing changed", "ImportLabels")
        timed("Status when nothing changed", "pipeline", "status", *where)
        size = Archive(project()).exports()[-1].stat().st_size
        print(f"One export takes {size / 1e6:.1f} MB before compression.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="dailydialog")
    parser.add_argument("--extra-corpus", default="wow")
    parser.add_argument("--count", default="3300")
    parser.add_argument("--extra-count", default="3000")
    parser.add_argument("--double", default="2300")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["TERCET_HOME"] = folder
        os.environ.pop("LABEL_STUDIO_URL", None)
        measure(arguments, Path(folder))


if __name__ == "__main__":
    main()
