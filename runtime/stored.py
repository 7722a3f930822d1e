"""Stored files: JSON that carries a format version, and models that share their weights."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from runtime.errors import InputError

FORMAT = 1


def write_json(path: Path, content: Any) -> None:
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    write_json(path, {"format": FORMAT, **content})


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = read_json(path)
        found = content.pop("format")
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Check the path.") from error
    if found != FORMAT:
        raise InputError(f"{path} has format {found}; this release reads {FORMAT}. Upgrade Tercet.")
    return content


def link_folder(source: Path, target: Path) -> None:
    """Put a saved model inside another one's folder, taking no further space."""
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(source, target, ignore=hidden, copy_function=os.link)
