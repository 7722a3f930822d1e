"""Which server to talk to, and the token that belongs to it."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from annotation.studio.address import server_url
from annotation.studio.home import home, write_private
from runtime.errors import InputError

_OTHER_SERVER = "set LABEL_STUDIO_URL to its address and LABEL_STUDIO_API_KEY to your token"


@dataclass(frozen=True)
class Credentials:
    """The lead's account on the local server."""

    addresses: list[str]  # the first is the one to use from this machine
    email: str = "lead@example.com"
    password: str = field(default_factory=lambda: secrets.token_urlsafe(18), repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)


def credentials_file() -> Path:
    return home() / "credentials.json"


def local_credentials() -> Credentials | None:
    path = credentials_file()
    return Credentials(**json.loads(path.read_bytes())) if path.exists() else None


def register_local_server(addresses: list[str]) -> Credentials:
    """Record where the local server now is, generating its account on first use."""
    credentials = replace(local_credentials() or Credentials([]), addresses=addresses)
    write_private(credentials_file(), json.dumps(asdict(credentials), indent=2).encode())
    return credentials


def default_server(preferred: str = "") -> str:
    """Where new projects go: $LABEL_STUDIO_URL, or else the local server."""
    if named := _named_server():
        return named
    if local := local_credentials():
        return preferred if preferred in local.addresses else local.addresses[0]
    raise InputError(
        "There is no Label Studio server yet. Start one with `python -m pipeline studio`. "
        f"To use one that you have, {_OTHER_SERVER}."
    )


def token_for(server: str) -> str:
    """A token is only ever sent to the server that it was given for."""
    token = os.environ.get("LABEL_STUDIO_API_KEY", "").strip()
    if token and server == _named_server():
        return token
    local = local_credentials()
    if local and server in local.addresses:
        return local.token
    moved = f" The local server was last started at {local.addresses[0]}." if local else ""
    raise InputError(f"There is no token for Label Studio at {server}: {_OTHER_SERVER}.{moved}")


def _named_server() -> str | None:
    named = os.environ.get("LABEL_STUDIO_URL")
    try:
        return server_url(named) if named else None
    except InputError as error:
        raise InputError(f"LABEL_STUDIO_URL: {error}") from None
