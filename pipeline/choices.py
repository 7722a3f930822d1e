"""The profile, corpora and label source of a run, and how an artifacts folder remembers them."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from annotation.corpora.download import DOWNLOADS, download_corpus
from annotation.studio.address import project_url
from pipeline.cache.store import STORE, replace_json
from pipeline.profiles import PROFILES
from runtime.errors import InputError
from runtime.stored import FORMAT, read_versioned

NONE = "none"
_FILE = "choices.json"
_DATA = Path(str(files("annotation"))) / "data"
_CORPORA = {"demo": _DATA / "demo/everyday", "demo-knowledge": _DATA / "demo/knowledge"}
_LABELS = {
    "demo": _DATA / "demo/labels",
    "starter": _DATA / "starter",
    "supplement": _DATA / "supplement",
}


@dataclass(frozen=True)
class Choices:
    """Each source is a built-in name, an absolute path, a project's URL or `none`."""

    profile: str
    artifacts: Path
    corpus: str
    extra_corpus: str
    labels: tuple[str, ...]
    corrections: str
    origins: Mapping[str, str]  # flag -> "given", "remembered" or "profile"

    @property
    def project(self) -> str | None:
        """The Label Studio project among the label sources."""
        return next((source for source in self.labels if is_url(source)), None)

    def flags(self) -> dict[str, str]:
        return {
            "profile": self.profile,
            "artifacts": str(self.artifacts),
            "corpus": self.corpus,
            "extra_corpus": self.extra_corpus,
            "labels": ",".join(self.labels),
            "corrections": self.corrections,
        }

    def describe(self) -> str:
        notes = {"remembered": "  (remembered)", "profile": "  (default)"}
        return "\n".join(
            f"{flag.replace('_', ' '):<13}{value}{notes.get(self.origins.get(flag, ''), '')}"
            for flag, value in self.flags().items()
        )

    def remember(self, **changes: str | list[str]) -> None:
        """Record what was given for later commands, or else just `changes`."""
        values = {k: getattr(self, k) for k, origin in self.origins.items() if origin == "given"}
        path = self.artifacts / _FILE
        old = _remembered(self.artifacts)
        replace_json(
            path, {"format": FORMAT, **old, "profile": self.profile, **(changes or values)}
        )


def choose(given: Mapping[str, str]) -> Choices:
    """What was given beats what is remembered, which beats the profile."""
    folder = given.get("artifacts") or f"artifacts/{given.get('profile', 'demo')}"
    artifacts = Path(folder).expanduser().resolve()
    if artifacts.exists() and not artifacts.is_dir():
        raise InputError(f"--artifacts {folder} is a file. Give a folder.")
    remembered = _remembered(artifacts)
    name = given.get("profile") or remembered.get("profile", "demo")
    if name not in PROFILES:
        raise InputError(f"There is no profile `{name}`. Use one of {', '.join(PROFILES)}.")
    profile = PROFILES[name]
    values = {
        "profile": name,
        "corpus": profile.corpus,
        "extra_corpus": profile.extra_corpus,
        "labels": profile.labels,
        "corrections": NONE,
    }
    new: dict[str, str | list[str]] = {"profile": name} if "profile" in given else {}
    for flag, names in (
        ("corpus", (*_CORPORA, *DOWNLOADS)),
        ("extra_corpus", (*_CORPORA, *DOWNLOADS, NONE)),
        ("corrections", (NONE,)),
    ):
        if flag in given:
            new[flag] = _source(flag, given[flag], names)
    if text := given.get("labels"):
        parts = [text] if Path(text).exists() else [part.strip() for part in text.split(",")]
        new["labels"] = [
            project_url(part) if is_url(part) else _source("labels", part, tuple(_LABELS))
            for part in dict.fromkeys(parts)
        ]
    origins = dict.fromkeys(values, "profile") | dict.fromkeys(remembered, "remembered")
    chosen: dict[str, Any] = values | remembered | new
    chosen["labels"] = tuple(chosen["labels"])
    return Choices(artifacts=artifacts, origins=origins | dict.fromkeys(new, "given"), **chosen)


def is_url(source: str) -> bool:
    return "://" in source


def corpus_path(source: str) -> Path:
    return download_corpus(source) if source in DOWNLOADS else _CORPORA.get(source, Path(source))


def labels_path(source: str) -> Path:
    return _LABELS.get(source, Path(source))


def _source(flag: str, text: str, names: tuple[str, ...]) -> str:
    path, option = Path(text).expanduser(), f"--{flag.replace('_', '-')}"
    if text in names and not path.exists():
        return text
    if not text or not path.exists():
        raise InputError(
            f"{option} {text}: there is no such file or folder in {Path.cwd()}. "
            f"Give a path, or one of {', '.join(names)}."
        )
    if STORE in path.resolve().parts:
        raise InputError(f"{option} {text} lies in a cache, which runs replace. Move it out first.")
    return str(path.resolve())


def _remembered(artifacts: Path) -> dict:
    return read_versioned(artifacts / _FILE) if (artifacts / _FILE).exists() else {}
