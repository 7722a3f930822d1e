"""A real Label Studio server for tests, and annotators who use it as people would.

The server is installed in $TERCET_STUDIO_ENV, or else in pytest's cache, and started once a run.
"""

import os
import shutil
import socket
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
import pytest

from annotation.studio.address import split_project
from annotation.studio.credentials import credentials_file, token_for
from annotation.studio.screen import relevance_result
from annotation.studio.server import RunningServer, running_server
from annotation.studio.settings import StudioSettings

PASSWORD = "only-for-this-test-1"


class Member:
    """Someone who is logged in."""

    def __init__(self, http: httpx.Client, email: str):
        self.http, self.email = http, email

    def call(self, method, path, **options):
        response = self.http.request(method, path, **options).raise_for_status()
        return response.json() if response.content else None

    def tasks(self, url):
        query = {"project": split_project(url)[1], "fields": "all", "page_size": 1000}
        return self.call("GET", "/api/tasks/", params=query)["tasks"]

    def next_task(self, url):
        response = self.http.get(f"/api/projects/{split_project(url)[1]}/next/")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def label(self, task, hr=1, rf=1, **fields):
        body = {"result": result(hr, rf), "lead_time": 2.0} | fields
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", json=body)

    def label_all(self, url):
        """Take tasks until the server offers no more."""
        done = []
        while task := self.next_task(url):
            self.label(task)
            done.append(task["id"])
        return done

    def edit(self, annotation, hr, rf):
        self.call("PATCH", f"/api/annotations/{annotation['id']}/", json={"result": result(hr, rf)})

    def delete_project(self, url):
        self.call("DELETE", f"/api/projects/{split_project(url)[1]}/")


@dataclass
class Studio:
    server: RunningServer
    home: Path
    environment: Path
    lead: Member
    annotators: list[Member]


def result(hr, rf):
    return relevance_result({"hr": hr, "rf": rf})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def visitor(url, **options):
    return httpx.Client(base_url=url, timeout=120, trust_env=False, **options)


def sign_up(server: RunningServer, email: str, link: str | None = None) -> Member:
    http, link = visitor(server.url), link or server.invite
    http.get(link)
    form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
    response = http.post(link, data=form | {"how_find_us": "Other", "allow_newsletters": "false"})
    if not response.is_redirect:
        raise PermissionError(f"Sign-up gave HTTP {response.status_code}")
    return Member(http, email)


def lead_of(server: RunningServer) -> Member:
    headers = {"Authorization": f"Token {token_for(server.url)}"}
    return Member(visitor(server.url, headers=headers), server.email)


STARTED = pytest.StashKey[Studio]()


def _start(config) -> Studio:
    stack = ExitStack()
    config.add_cleanup(stack.close)
    home = Path(stack.enter_context(TemporaryDirectory()))
    environment = os.environ.get("TERCET_STUDIO_ENV") or config.cache.mkdir("label-studio")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERCET_HOME", str(home))
        patch.setenv("TERCET_STUDIO_ENV", str(environment))
        server = stack.enter_context(running_server(StudioSettings(port=free_port())))
        annotators = [sign_up(server, f"annotator{n}@example.com") for n in (1, 2)]
        return Studio(server, home, Path(environment), lead_of(server), annotators)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty $TERCET_HOME, and no server of the developer's."""
    monkeypatch.setenv("TERCET_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def studio(request, home):
    """The server, as the local one of a home with an empty archive."""
    if STARTED not in request.config.stash:  # a session fixture would start once per importer
        request.config.stash[STARTED] = _start(request.config)
    started = request.config.stash[STARTED]
    shutil.copy(started.home / credentials_file().name, home)
    return started


def unique_title():
    return f"test {uuid4().hex[:8]}"
