"""Content digests of files and of plain data."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_files(folder: Path) -> list[Path]:
    """Every file below `folder`, less hidden ones such as a file manager leaves."""
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


class Digests:
    """Hashes a large file again only when its size, time or inode has changed."""

    LARGE = 1 << 22

    def __init__(self, memory: Path) -> None:
        self.memory = memory

    def of(self, path: Path) -> str:
        stat = path.stat()
        if stat.st_size < self.LARGE:
            return file_digest(path)
        note = self.memory / f"{stat.st_ino}-{stat.st_size}-{stat.st_mtime_ns}"
        if note.exists() and len(digest := note.read_text()) == 64:
            return digest
        digest = file_digest(path)
        self.memory.mkdir(parents=True, exist_ok=True)
        note.write_text(digest)
        return digest

    def under(self, root: Path, files: Iterable[Path]) -> dict[str, str]:
        """By name relative to `root`, so that moving the whole changes nothing."""
        base = root if root.is_dir() else root.parent
        return {file.relative_to(base).as_posix(): self.of(file) for file in files}
