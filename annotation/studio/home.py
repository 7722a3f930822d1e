"""Where the things that must outlive the artifacts cache are kept."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path


def home() -> Path:
    """$TERCET_HOME, or the user's data folder."""
    return Path(os.environ.get("TERCET_HOME") or user_data_path("tercet")).expanduser().absolute()


def private_folder(name: str) -> Path:
    """A folder of the home that only this user can enter, made if need be."""
    folder = home() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def server_folder() -> Path:
    """The local server's database and log."""
    return private_folder("server")


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only this user can read, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as scratch:
        scratch.write(content)
        scratch.flush()
        os.fsync(scratch.fileno())
    Path(scratch.name).replace(path)
