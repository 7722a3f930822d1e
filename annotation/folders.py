"""Which files a path on the command line stands for. Light enough to run before every task."""

from collections.abc import Iterator
from pathlib import Path, PurePath

from runtime.errors import InputError

_BY_PRODUCTS = (".", "~$", "__macosx")  # hidden files, Excel's lock files, macOS's zip metadata
_PAPERWORK = ("readme", "license", "licence")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def is_clutter(name: PurePath) -> bool:
    """Whether a name inside a folder or an archive is a by-product and not data."""
    hidden = any(part.lower().startswith(_BY_PRODUCTS) for part in name.parts)
    return hidden or name.name.lower().startswith(_PAPERWORK)


def data_files(path: Path, suffixes: tuple[str, ...], what: str) -> list[Path]:
    """The file itself, or the sorted files below the folder that end in one of `suffixes`."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a file or folder of {what}.")
    try:
        present = sorted(_walk(path)) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"{error.filename} cannot be listed: {error.strerror}.") from error
    found = [file for file in present if file.name.lower().endswith(suffixes)]
    saved = {file.with_suffix("") for file in found}
    for file in present:
        if file.suffix.lower() in _WORKBOOKS and file.with_suffix("") not in saved:
            raise InputError(
                f"{file} is a workbook, which is not read. Save it as CSV UTF-8 under the same "
                "name, or move it away."
            )
    if not found:
        raise InputError(f"{path} holds no {what}: files must end in {', '.join(suffixes)}.")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if is_clutter(PurePath(entry.name)):
            continue
        if entry.is_dir():
            yield from _walk(entry)
        else:
            yield entry
