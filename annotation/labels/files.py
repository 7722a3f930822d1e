"""Which files hold labels. Imports only the standard library: it runs on every run."""

from pathlib import Path

from annotation.folders import data_files

SUFFIXES = (".csv", ".tsv", ".parquet", ".json")


def label_files(path: Path) -> list[Path]:
    """The sorted label files and Label Studio exports that this file or folder stands for."""
    return data_files(path, SUFFIXES, "labels")
