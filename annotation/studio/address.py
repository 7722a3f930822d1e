"""The one spelling of a project's address, and links into the project."""

import re
from urllib.parse import urlsplit

from runtime.errors import InputError

_PROJECT_PATH = re.compile(r"(?P<prefix>.*?)(?:/api)?/projects/(?P<number>[0-9]+)(?:/.*)?")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_EXAMPLE = "http://127.0.0.1:8080"


def server_url(text: str) -> str:
    """`scheme://host:port[/prefix]`. A query is dropped, and no error repeats the text."""
    try:
        parts = urlsplit(text.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in _DEFAULT_PORTS:
        raise InputError(f"That is not a Label Studio address. Give one like {_EXAMPLE}.")
    if "@" in parts.netloc:
        raise InputError(
            f"The Label Studio address for {host} holds a user name or password. "
            "Take them out, and put your token in LABEL_STUDIO_API_KEY."
        )
    if (parts.scheme, host) == ("http", "localhost"):
        host = "127.0.0.1"
    elif ":" in host:
        host = f"[{host}]"
    return f"{parts.scheme}://{host}:{port or _DEFAULT_PORTS[parts.scheme]}{parts.path.rstrip('/')}"


def split_project(text: str) -> tuple[str, int]:
    """The server and the project's number, from the address of any page of a project."""
    address = server_url(text)
    path = urlsplit(address).path
    found = _PROJECT_PATH.fullmatch(path)
    if not found:
        raise InputError(
            f"The address on {urlsplit(address).netloc} names no project. Open the project in "
            f"Label Studio and copy its address, which looks like {_EXAMPLE}/projects/1."
        )
    return address.removesuffix(path) + found["prefix"], int(found["number"])


def join_project(server: str, number: int) -> str:
    return f"{server}/projects/{number}"


def project_url(text: str) -> str:
    """The canonical address of the project that `text` is a page of."""
    return join_project(*split_project(text))


def task_link(project_url: str, task: int | str) -> str:
    return f"{project_url}/data?task={task}"
