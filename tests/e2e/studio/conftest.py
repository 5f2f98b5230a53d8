"""One browser and one server for all studio tests, each of which uses keys of its own.

With KEEPSIGHT_SCREENSHOTS set to a directory, each test leaves a screenshot of its last page there.
"""

import os
import re
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.server import run_server
from tests.support.studio import API_KEY, DESKTOP, PHONE
from tests.support.tools import require_program

SETTINGS = """
server.access_log = true

[presets]
banner = "400x100"
square = "200x200"
column = "120x"
"""
SIGN_IN_SCRIPT = f"if (location.host) sessionStorage['keepsight-credentials'] = '{API_KEY}'"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require_program("chromium"))


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("studio")
    with run_server(root, SETTINGS, KEEPSIGHT_API_KEY=API_KEY) as server:
        server.http.headers["Authorization"] = f"Bearer {API_KEY}"
        yield server


@pytest.fixture
def add_image(server, samples, request):
    """Stores a sample file, or bytes, under a key that is unique to the test. Returns the key."""

    def add_image(name, data=None):
        key = f"{zlib.crc32(request.node.name.encode())}/{name}"
        # The trailer makes the bytes unique too, since equal bytes inherit a choice.
        server.add_source(key, (data or (samples / name).read_bytes()) + key.encode())
        return key

    return add_image


@pytest.fixture
def open_view(browser, server, request):
    """Opens a view, and fails the test on a script error or a request to another origin.

    Chromium logs each failed request; `expected_errors` matches those that the test causes.
    Confirmations are accepted, and their messages collected in `page.dialog_messages`.
    """
    pages = []
    problems = []

    def open_view(path, *, expected_errors=r"(?!)", is_phone=False, is_signed_in=True):
        context = browser.new_context(
            viewport=PHONE if is_phone else DESKTOP,
            has_touch=is_phone,
            is_mobile=is_phone,
            permissions=["clipboard-read", "clipboard-write"],
        )
        if is_signed_in:
            context.add_init_script(SIGN_IN_SCRIPT)
        page = context.new_page()
        page.dialog_messages = []
        pages.append(page)

        def check_message(message):
            if message.type == "error" and not re.search(expected_errors, message.text):
                problems.append(message.text)

        def check_request(sent):
            if not sent.url.startswith((server.url, "data:", "blob:")):
                problems.append(sent.url)

        def accept_dialog(dialog):
            page.dialog_messages.append(dialog.message or dialog.type)
            dialog.accept()

        page.on("console", check_message)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", check_request)
        page.on("dialog", accept_dialog)
        page.goto(f"{server.url}/{path}")
        return page

    yield open_view
    if directory := os.environ.get("KEEPSIGHT_SCREENSHOTS"):
        pages[-1].screenshot(path=Path(directory, re.sub(r"\W", "_", request.node.name) + ".png"))
    for page in pages:
        page.context.close()
    assert problems == []
