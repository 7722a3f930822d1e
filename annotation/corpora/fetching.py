"""Downloading, checking and unpacking the archives of one mirror."""

import json
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pooch
import requests

from annotation.corpora.archives import read_each
from annotation.corpora.json_files import json_values
from annotation.sources import Source
from runtime.errors import InputError

RETRIES = 2
TIMEOUT_SECONDS = 30

_NOT_THE_CORPUS = "is not the published corpus: it may be a parking page, or cut off"


def fetch(archives: Mapping[str, str | None], texts: Mapping[str, str], work: Path) -> Path:
    """A new folder under `work` with the dialogue files. Both mappings give SHA-256 sums."""
    unpacked = work / "unpacked"
    unpacked.mkdir(parents=True)
    for address, checksum in archives.items():
        archive = _retrieve(address, checksum, work)
        try:
            list(read_each(archive, partial(_save, unpacked)))
        except InputError as error:
            raise InputError(f"{address} {_NOT_THE_CORPUS}.") from error
    for name, checksum in texts.items():
        if not (unpacked / name).is_file() or pooch.file_hash(str(unpacked / name)) != checksum:
            raise InputError(f"{name} from {', '.join(archives)} {_NOT_THE_CORPUS}.")
    return unpacked


def _retrieve(address: str, checksum: str | None, work: Path) -> Path:
    name = address.rpartition("/")[2]
    store = pooch.create(
        work, "", registry={name: checksum}, urls={name: address}, retry_if_failed=RETRIES
    )
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
    try:
        return Path(store.fetch(name, downloader=downloader))
    except requests.HTTPError as error:
        raise InputError(f"{address} answered {error}.") from error
    except requests.RequestException as error:
        cause = type(error).__name__
        raise InputError(f"{address} was out of reach, or cut off ({cause}).") from error
    except ValueError as error:  # pooch's word for a wrong checksum
        raise InputError(f"{address} {_NOT_THE_CORPUS}.") from error


def _save(folder: Path, source: Source) -> None:
    with (folder / source.name.name).open("wb") as saved:
        if source.suffix != ".json":
            shutil.copyfileobj(source.stream, saved)
            return
        for _, record in json_values(source):
            if "chosen_topic" in record:  # drop the passages, nearly all of Wizard of Wikipedia
                turns = [{"speaker": t["speaker"], "text": t["text"]} for t in record["dialog"]]
                record = {"chosen_topic": record["chosen_topic"], "dialog": turns}
            saved.write(f"{json.dumps(record)}\n".encode())
