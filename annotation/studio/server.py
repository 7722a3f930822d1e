"""Runs the local Label Studio server, closed to strangers and sending nothing home."""

import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from annotation.studio.address import server_url
from annotation.studio.credentials import Credentials, credentials_file, register_local_server
from annotation.studio.fetching import archive_campaigns
from annotation.studio.home import server_folder
from annotation.studio.installing import install_server
from annotation.studio.settings import StudioSettings
from runtime.errors import InputError

_START_SECONDS = 600  # the first start builds the database
_OPTIONS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "DEBUG": "false",
    "EDITOR_KEYMAP": '{"annotation:submit":{"key":"enter","mac":"enter"}}',
    # Its name for SQLite's write-ahead log. Without that, an export blocks annotators' submits.
    "AZURE_MOUNT_FIX": "1",
}


@dataclass(frozen=True)
class RunningServer:
    url: str
    email: str
    invite: str = field(repr=False)
    log: Path
    process: subprocess.Popen[bytes]


def serve(settings: StudioSettings) -> None:
    """Run the server until Ctrl-C or SIGTERM, archiving its campaigns as they change."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running_server(settings) as server:
        print(f"Label Studio is at {settings.public_url or server.url}")
        print(f"Log in as {server.email}; the password is in {credentials_file()}")
        print(f"Invite annotators with {server.invite}")
        print("Ctrl-C stops it.", flush=True)
        while server.process.poll() is None:
            try:
                server.process.wait(60 * settings.archive_minutes or None)
            except subprocess.TimeoutExpired:  # any member can delete a project at any time
                archive_campaigns(server.url)
        raise InputError(f"Label Studio stopped by itself. See {server.log}, and start it again.")


@contextmanager
def running_server(settings: StudioSettings) -> Iterator[RunningServer]:
    """Install the server if need be, start it, and stop it on leaving."""
    reachable = "127.0.0.1" if settings.host == "0.0.0.0" else settings.host
    url = server_url(f"http://{reachable}:{settings.port}")
    public = settings.public_url.rstrip("/")
    addresses = [url, server_url(public)] if public else [url]
    data = server_folder()
    log = data / "server.log"
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(data / "server.lock", timeout=0))
        except Timeout:
            raise InputError(f"Label Studio already runs on {data}. Use it, or stop it.") from None
        program = install_server()
        _require_free_port(settings)
        credentials = register_local_server(addresses)
        command = [
            *(str(program), "start", "--no-browser", "--enable-legacy-api-token"),
            *("--internal-host", settings.host, "--port", str(settings.port)),
        ]
        process = stack.enter_context(
            subprocess.Popen(
                command,
                env=_environment(credentials, public, data),
                cwd=data,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        )
        stack.enter_context(ThreadPoolExecutor(1)).submit(_write_log, process, log)
        stack.callback(process.terminate)
        _wait_until_ready(url, process, log)
        invite = f"{public or url}/user/signup/?token={_invite_token(url, credentials)}"
        yield RunningServer(url, credentials.email, invite, log, process)


def _environment(credentials: Credentials, public_url: str, data: Path) -> dict[str, str]:
    options = _OPTIONS | {
        "USERNAME": credentials.email,
        "PASSWORD": credentials.password,
        "USER_TOKEN": credentials.token,
        "BASE_DATA_DIR": str(data),  # `--data-dir` is read too late to keep it out of ~/.local
        "HOST": public_url,
        "CSRF_TRUSTED_ORIGINS": public_url,
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    own = {f"LABEL_STUDIO_{name}": value for name, value in options.items()}
    return inherited | own | {"XDG_CONFIG_HOME": str(data), "PYTHONUNBUFFERED": "1"}


def _write_log(process: subprocess.Popen[bytes], log: Path) -> None:
    """The server logs every address it is asked for, the invite link among them."""
    with log.open("wb", buffering=0) as file:
        for line in process.stdout or ():
            file.write(re.sub(rb"(?i)(token(?:=|%3D))[\w-]+", rb"\1...", line))


def _require_free_port(settings: StudioSettings) -> None:
    """Left to itself the server moves to the next port, and every saved address goes wrong."""
    try:
        socket.create_server((settings.host, settings.port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Stop the program that uses it, or choose another with --studio-port."
        ) from None


def _wait_until_ready(url: str, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(f"{url}/health").is_success:
                    return
            time.sleep(0.25)
    raise InputError(f"Label Studio did not start. The end of {log} says why.")


def _invite_token(url: str, credentials: Credentials) -> str:
    """The SDK can only replace the invite link, which would cancel those already sent."""
    headers = {"Authorization": f"Token {credentials.token}"}
    response = httpx.get(f"{url}/api/invite", headers=headers, trust_env=False, timeout=60)
    if not response.is_success:
        raise InputError(
            f"Label Studio refuses the token in {credentials_file()}. If the token was reset or "
            "that file was lost, put the current legacy token there and start again."
        )
    return response.json()["token"]
