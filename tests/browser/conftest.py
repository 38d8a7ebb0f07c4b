"""A real browser, and a local server for it. A test fails if its page logs an error or asks another host.

The browser is Chromium, or the system's Firefox with `DAGDOCS_BROWSER=firefox`.
"""

import os
import shutil
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, sync_playwright

BROWSER = os.environ.get("DAGDOCS_BROWSER", "chromium")
PROGRAMS = {"chromium": ["chromium", "chromium-browser", "google-chrome"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="session")
def browser():
    executable = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    channel = "moz-firefox" if BROWSER == "firefox" else None  # a stock Firefox, driven through WebDriver BiDi
    # Playwright waits in vain for a page that comes back from Firefox's history cache. It turns off Chromium's itself.
    preferences = {"browser.sessionhistory.max_total_viewers": 0}
    with sync_playwright() as playwright:
        try:
            launched = playwright[BROWSER].launch(
                executable_path=executable, channel=channel, firefox_user_prefs=preferences
            )
        except Error as error:
            if executable or os.environ.get("CI"):
                raise
            pytest.skip(f"{BROWSER} is not installed: {error.message.splitlines()[0]}")
        yield launched
        launched.close()


@pytest.fixture
def chromium_only():
    """For a test that needs what only Chromium's own protocol offers, such as fingers that move, or a saved file."""
    if BROWSER != "chromium":
        pytest.skip("needs the Chrome DevTools Protocol")


@pytest.fixture
def open_page(browser):
    """`open_page(**options)` gives a page in a browser context of its own, as `java_script_enabled=False` needs."""
    problems, contexts = [], []

    def check_host(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            problems.append(f"request to {request.url}")

    def open_page(**options):
        if BROWSER == "firefox" and options.get("java_script_enabled") is False:
            pytest.skip("Playwright cannot turn scripts off in a stock Firefox")
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: message.type == "error" and problems.append(str(message)))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", check_host)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(open_page):
    return open_page()


class QuietHandler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/favicon.ico":  # browsers ask for it when a page names no icon
            self.send_response(204)
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def serve():
    """`serve(folder)` gives the folder's address, with a closing slash. The folder may be filled afterwards."""
    with ExitStack() as stack:

        def serve(folder):
            server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
            Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            stack.callback(server.server_close)
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/"

        yield serve
