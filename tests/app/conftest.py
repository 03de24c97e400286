import os
import re
import shutil
import subprocess

import pytest

from helpers import command
from table_helpers import LAPTOP, PHONE, TIMEOUT_MS, Server, User, room_for


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        message = "BROWSER TESTS NOT RUN: there is no chromium on PATH."
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    expect.set_options(timeout=TIMEOUT_MS)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def new_user(browser):
    """Makes a user at a laptop, or with `touch` at a phone. An error in the page fails the test."""
    contexts, errors = [], []

    def make(touch=False, explain=False, motion="reduce"):
        context = browser.new_context(
            viewport=PHONE if touch else LAPTOP,
            has_touch=touch,
            is_mobile=touch,
            reduced_motion=motion,
        )
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda error: errors.append(error.error))
        contexts.append(context)
        return User(context, touch, explain)

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def page(user):
    return user.page


@pytest.fixture
def start_server():
    servers = []

    def start(routes, port=0):
        servers.append(Server(routes, port))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def seat(start_server):
    """Opens a table for a user, with the arguments of `room_for`, and gives its room."""
    from kortspel_app.table.server import live_routes

    def open_table(user, *arguments, **options):
        room = room_for(*arguments, **options)
        user.open(start_server(live_routes(room)).address)
        return room

    return open_table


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
