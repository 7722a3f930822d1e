"""Where results live: one folder per stage and key, and a link to the current one."""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pipeline.cache.digests import Digests, visible_files
from runtime.errors import InputError
from runtime.stored import FORMAT, read_json, write_json, write_versioned

STORE = ".store"
MANIFEST = ".manifest.json"


@dataclass(frozen=True)
class Entry:
    """One finished result."""

    path: Path
    recipe: dict[str, Any]  # all that its key was made from
    files: dict[str, str]  # name -> digest
    seconds: float

    @classmethod
    def read(cls, path: Path) -> Entry | None:
        try:
            manifest = read_json(path / MANIFEST)
            found = manifest.pop("format")
            return cls(path.resolve(), **manifest) if found == FORMAT else None
        except OSError, ValueError, KeyError, TypeError:
            return None


class Store:
    def __init__(self, artifacts: Path) -> None:
        self.artifacts, self.root = artifacts, artifacts / STORE
        self.digests = Digests(self.root / "digests")

    def path(self, folder: str, key: str) -> Path:
        return self.root / "results" / folder.replace("/", ".") / key

    def work(self, folder: str, key: str) -> Path:
        """Checkpoints of an unfinished build. They outlive a crash."""
        return self.root / "work" / f"{folder.replace('/', '.')}-{key}"

    def find(self, folder: str, key: str) -> Entry | None:
        """The result with this key, if it is there and as it was written."""
        entry = Entry.read(self.path(folder, key))
        return entry if entry and not self.altered(entry) else None

    def current(self, folder: str) -> Entry | None:
        return Entry.read(self.artifacts / folder)

    def altered(self, entry: Entry) -> list[str]:
        return [
            name
            for name, digest in entry.files.items()
            if not (entry.path / name).is_file() or self.digests.of(entry.path / name) != digest
        ]

    def is_untouched(self, path: Path) -> bool:
        """Whether the folder holds just what a stage wrote, so that nobody's work goes with it."""
        entry = Entry.read(path)
        return bool(entry and self.digests.under(path, visible_files(path)) == entry.files)

    def commit(self, scratch: Path, path: Path, recipe: dict[str, Any], seconds: float) -> Entry:
        for weights in scratch.rglob("*.safetensors"):  # written for their owner alone
            if weights.stat().st_nlink == 1:
                weights.chmod(scratch.stat().st_mode & 0o666)
        files = self.digests.under(scratch, visible_files(scratch))
        write_versioned(scratch / MANIFEST, {"recipe": recipe, "files": files, "seconds": seconds})
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():  # a forced build: the old result goes when the work folder does
            path.rename(scratch.with_name(f"{scratch.name}-replaced"))
        scratch.rename(path)
        return Entry(path, recipe, files, seconds)

    def point(self, folder: str, entry: Entry) -> None:
        link = self.artifacts / folder
        link.parent.mkdir(parents=True, exist_ok=True)
        fresh = link.with_name(f".{uuid.uuid4().hex}")
        fresh.symlink_to(os.path.relpath(entry.path, link.parent), target_is_directory=True)
        fresh.replace(link)

    def rescue(self, folder: str, key: str) -> list[Path]:
        """Move to `edited/` whatever a new result would hide or replace and no stage wrote."""
        link, rescued = self.artifacts / folder, []
        if link.exists() and not link.is_symlink():
            if not (link / MANIFEST).exists():
                raise InputError(
                    f"{link} is yours, and a stage needs that name. "
                    "Move it, or give --artifacts a folder of its own."
                )
            if self.is_untouched(link):  # a copy that followed the links
                shutil.rmtree(link)
        for path in dict.fromkeys((link.resolve(), self.path(folder, key))):
            ours = path.is_relative_to(self.artifacts)
            if ours and path.exists() and not self.is_untouched(path):
                (self.artifacts / "edited").mkdir(exist_ok=True)
                name = f"{folder.replace('/', '.')}-{time.strftime('%Y%m%d-%H%M%S')}-"
                kept = Path(tempfile.mkdtemp(prefix=name, dir=self.artifacts / "edited"))
                rescued.append(path.replace(kept))
        return rescued

    def lock_file(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name.replace("/", "."))

    @contextmanager
    def lock(self, folder: str) -> Iterator[None]:
        lock = self.lock_file(folder)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run, which is building {folder}.", flush=True)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def replace_json(path: Path, content: Any) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(f".{uuid.uuid4().hex}")
    try:
        write_json(fresh, content)
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
