"""Chromium, kept to the test server."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.annotation.studio.live import PASSWORD

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_PATIENCE = 60_000  # milliseconds


needs_chromium = pytest.mark.skipif(
    not shutil.which("chromium") and not os.environ.get("CI"), reason="Chromium is not installed"
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def logged_in_page(server_url, email):
    def allowed(address):
        # Asked for /heidi-tips, the server calls GitHub.
        return address.startswith(f"{server_url}/") and "/heidi-tips" not in address

    expect.set_options(timeout=_PATIENCE)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768}, service_workers="block")
        page.set_default_timeout(_PATIENCE)
        page.route(lambda address: not allowed(address), lambda route: route.abort())
        page.goto(f"{server_url}/user/login/")
        page.fill("input[name=email]", email)
        page.fill("input[name=password]", PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        yield page


def start_labelling(page, project_url):
    page.goto(f"{project_url}/data?labeling=1")


def answer(page, task, keys):
    """Wait for `task` to show on an empty form, press `keys`, then Enter."""
    for turn in ("history", "response", "future"):
        expect(page.get_by_text(task["data"][turn], exact=True).first).to_be_visible()
    expect(
        page.locator("input:checked[name=relevant], input:checked[name=irrelevant]")
    ).to_have_count(0)
    for key in keys:
        page.keyboard.press(key)
    with page.expect_response(
        lambda got: f"/api/tasks/{task['id']}/annotations" in got.url
    ) as sent:
        page.keyboard.press("Enter")
    assert sent.value.status == 201
