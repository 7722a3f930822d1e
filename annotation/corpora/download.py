"""The public corpora, downloaded once into a cache that all profiles share."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from runtime.errors import InputError


@dataclass(frozen=True)
class Mirror:
    """One place that serves a whole corpus."""

    archives: Mapping[str, str | None]  # address -> SHA-256, or None where the packing may vary
    texts: Mapping[str, str] = field(default_factory=dict)  # unpacked file -> SHA-256


@dataclass(frozen=True)
class Download:
    title: str
    flag: str  # the one that takes a local copy instead
    mirrors: tuple[Mirror, ...]  # tried in order


_HUB = "https://huggingface.co/datasets/roskoN/dailydialog/resolve/main"
_PARLAI = "https://dl.fbaipublicfiles.com/parlai"

_ORIGINAL_DAILYDIALOG = Mirror(
    {f"{_HUB}/{split}.zip": None for split in ("train", "validation", "test")},
    {
        "dialogues_train.txt": "2128f3b82140b7d72d8d5bb989e5982a0394e4e40655995270d84c7eeee373b1",
        "dialogues_validation.txt": (
            "2ad64701fe3a4449e7a6ee7cdc6c2a71c80f77b8a34f708ac0532395f499081c"
        ),
        "dialogues_test.txt": "3c323651cdfb09f7b529f850eddf96a638fc6cc9b43330b77956ab248484a1a8",
    },
)
_PARLAI_DAILYDIALOG = Mirror(
    {
        f"{_PARLAI}/dailydialog/dailydialog.tar.gz": (
            "c3adb09bd715b9fa5cd1ac41613b7de61eb5afbe477826a6146abefef573e6bb"
        )
    }
)
_PARLAI_WOW = Mirror(
    {
        f"{_PARLAI}/wizard_of_wikipedia/wizard_of_wikipedia.tgz": (
            "2a549627a83fea745efa2076a41d1c0078ad002ab2b54eae6a4e3d3d66ae24b7"
        )
    }
)

DOWNLOADS = {
    "dailydialog": Download(
        "DailyDialog", "--corpus", (_ORIGINAL_DAILYDIALOG, _PARLAI_DAILYDIALOG)
    ),
    "wow": Download("Wizard of Wikipedia", "--extra-corpus", (_PARLAI_WOW,)),
}

_RECEIPT = ".sizes.json"


def download_corpus(name: str) -> Path:
    """The folder that holds this corpus, downloading it unless it is already there."""
    if name not in DOWNLOADS:
        raise InputError(f"No corpus is called {name!r}. Use one of {', '.join(DOWNLOADS)}.")
    cache = Path(os.environ.get("TERCET_CACHE") or user_cache_path("tercet")).expanduser()
    folder = cache.absolute() / "corpora" / name
    if not _is_whole(folder):
        try:
            _download(DOWNLOADS[name], folder)
        except OSError as error:
            raise InputError(
                f"{DOWNLOADS[name].title} cannot be stored in {folder}: {error}. Make room "
                "there, or set TERCET_CACHE to another folder."
            ) from error
    return folder


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob("[!.]*")}


def _is_whole(folder: Path) -> bool:
    try:
        return json.loads((folder / _RECEIPT).read_bytes()) == _sizes(folder)
    except OSError, ValueError:
        return False


def _download(download: Download, folder: Path) -> None:
    """Under a lock, build the folder to one side and then move it into place."""
    from filelock import FileLock

    from annotation.corpora.fetching import fetch

    folder.parent.mkdir(parents=True, exist_ok=True)
    work = folder.with_suffix(".partial")
    failures = []
    with FileLock(folder.with_suffix(".lock")):
        if _is_whole(folder):  # another process got there first
            return
        for mirror in download.mirrors:
            shutil.rmtree(work, ignore_errors=True)
            try:
                unpacked = fetch(mirror.archives, mirror.texts, work)
                (unpacked / _RECEIPT).write_text(json.dumps(_sizes(unpacked)))
                shutil.rmtree(folder, ignore_errors=True)
                unpacked.rename(folder)
                return
            except InputError as failure:
                failures.append(f"  {failure}\n")
            finally:
                shutil.rmtree(work, ignore_errors=True)
    raise InputError(
        f"{download.title} could not be downloaded.\n{''.join(failures)}"
        f"Try again later, or get a copy and pass its file or folder with {download.flag}."
    )
