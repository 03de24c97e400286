import os
import re
import shutil
import subprocess

import pytest

from helpers import command


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        message = "BROWSER TESTS NOT RUN: there is no chromium on PATH."
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def page(browser):
    context, errors = browser.new_context(reduced_motion="reduce"), []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert not errors


@pytest.fixture
def serve():
    """Starts a command that serves a table, and gives its address."""
    servers = []

    def start(*arguments):
        servers.append(
            subprocess.Popen(command(*arguments, "--no-browser"), stdout=subprocess.PIPE, text=True)
        )
        return re.search(r"http://127\.0\.0\.1:\d+/", servers[-1].stdout.readline())[0]

    yield start
    for server in servers:
        server.terminate()
        server.communicate(timeout=30)
    assert all(server.returncode == 130 for server in servers)
