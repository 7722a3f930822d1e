import socket
import traceback

import pytest

from annotation.studio import server as server_module
from annotation.studio.connection import connect
from annotation.studio.credentials import (
    credentials_file,
    default_server,
    local_credentials,
    register_local_server,
    token_for,
)
from annotation.studio.fetching import fetch_export
from annotation.studio.server import running_server
from annotation.studio.settings import StudioSettings
from runtime.errors import InputError
from tests.annotation.studio.live import free_port, sign_up

LOCAL, NAMED = "http://127.0.0.1:1", "http://127.0.0.1:2"


def test_credentials_are_private_and_outlive_a_change_of_port(home):
    first = register_local_server([NAMED])
    assert register_local_server([LOCAL]).token == first.token
    assert credentials_file().stat().st_mode & 0o077 == 0
    assert first.token not in repr(first)


def test_a_token_goes_only_to_its_own_server(home, monkeypatch):
    with pytest.raises(InputError, match="python -m pipeline studio"):
        default_server()
    local = register_local_server([LOCAL])
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://localhost:2/")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "named")
    assert (default_server(), token_for(NAMED), token_for(LOCAL)) == (NAMED, "named", local.token)
    with pytest.raises(InputError, match="no token"):
        token_for("http://127.0.0.1:3")


def test_a_server_that_is_down_stops_the_fetch(home):
    with socket.socket() as held:  # ours, and not listening
        held.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{held.getsockname()[1]}"
        register_local_server([address])
        with pytest.raises(InputError, match="does not answer"):
            fetch_export(f"{address}/projects/1")


def test_a_later_python_asks_for_the_one_that_the_server_needs(home, monkeypatch):
    monkeypatch.setattr("sysconfig.get_python_version", lambda: "3.15")
    monkeypatch.setenv("TERCET_STUDIO_ENV", str(home / "environment"))
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(InputError, match=r"no python3\.14 on the PATH"):
        server_module.install_server()


def test_a_busy_port_is_refused(home, monkeypatch):
    monkeypatch.setattr(server_module, "install_server", lambda: home / "unused")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        settings = StudioSettings(port=busy.getsockname()[1])
        with pytest.raises(InputError, match="--studio-port"), running_server(settings):
            pass


@pytest.mark.studio
def test_installing_the_server_needs_no_compiler(studio):
    wheels = {w.parent.name: w.read_text() for w in studio.environment.rglob("*-info/WHEEL")}
    assert any(name.startswith("numpy-") for name in wheels)
    assert not [name for name, tags in wheels.items() if "-linux_" in tags]  # not manylinux


@pytest.mark.studio
def test_a_second_server_on_the_same_data_is_refused(studio, monkeypatch):
    monkeypatch.setenv("TERCET_HOME", str(studio.home))
    settings = StudioSettings(port=free_port())
    with pytest.raises(InputError, match="already runs"), running_server(settings):
        pass


@pytest.mark.studio
def test_signing_up_needs_the_invite_link_and_the_log_holds_no_secret(studio):
    with pytest.raises(PermissionError, match="403"):
        sign_up(studio.server, "stranger@example.com", f"{studio.server.url}/user/signup/")
    log, credentials = studio.server.log.read_text(), local_credentials()
    assert "/user/signup/?token=" in log
    for secret in (studio.server.invite.split("=")[1], credentials.token, credentials.password):
        assert secret not in log


@pytest.mark.studio
def test_a_personal_access_token_works_too(studio, monkeypatch):
    annotator = studio.annotators[1]
    monkeypatch.setenv("LABEL_STUDIO_URL", studio.server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", annotator.call("POST", "/api/token/")["token"])
    with connect(studio.server.url) as client:
        assert client.users.whoami().email == annotator.email


@pytest.mark.studio
@pytest.mark.parametrize("token", ["f" * 40, "f" * 20 + "\n" + "f" * 20, "f" * 20 + "’"])
def test_a_refused_token_is_in_no_traceback(studio, monkeypatch, token):
    monkeypatch.setenv("LABEL_STUDIO_URL", studio.server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    with pytest.raises(InputError, match="does not accept the token") as refusal:
        fetch_export(f"{studio.server.url}/projects/1")
    shown = "".join(traceback.format_exception(refusal.value))
    assert "f" * 20 not in shown
    assert "cookie" not in shown.lower()
