"""Real Chromium, against the real ASGI application and a worker thread."""

import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import uvicorn
from django.conf import settings
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from quad.asgi import OneThreadHandler
from tests.support.jobs import run_jobs
from tests.support.tools import chromium_on_path, install_from_debian

expect.set_options(timeout=60_000)


def find_chromium(playwright):
    """The machine's own, installed first if there is none."""
    if not chromium_on_path():
        install_from_debian("chromium")
    if not chromium_on_path() and not Path(playwright.chromium.executable_path).exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return chromium_on_path() or playwright.chromium.executable_path


@pytest.fixture(scope="module")
def browser():
    # Not kept for the session, because Playwright's event loop would stay in the way of other tests' asyncio.
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu", "--disable-quic"]
        # Playwright's routes could refuse outside requests too, but they turn the cache off and hold up every request.
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        chromium = playwright.chromium.launch(executable_path=find_chromium(playwright), args=quiet + offline)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content security policy, or an outside request."""
    context = browser.new_context(viewport={"width": 1280, "height": 860})
    context.set_default_timeout(60_000)
    problems = []

    def note_if_outside(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            problems.append(f"outside request: {request.url}")

    context.on("request", note_if_outside)
    context.on("weberror", lambda error: problems.append(str(error.error)))
    context.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    context.on("response", lambda answer: answer.status == 500 and problems.append(f"500 from {answer.url}"))
    yield context.new_page()
    context.close()
    assert not problems


class Site:
    def __init__(self, url, page, client_as):
        self.url, self.page, self.client_as = url, page, client_as

    def open(self, path, member=None):
        """Go to the path, first signing in as the member if one is given."""
        if member:
            session = self.client_as(member).cookies[settings.SESSION_COOKIE_NAME]
            self.page.context.add_cookies([{"name": session.key, "value": session.value, "url": self.url}])
        self.page.goto(self.url + path)
        return self.page


@pytest.fixture
def site(transactional_db, page, client_as, settings):
    settings.SERVESTATIC_USE_FINDERS = True
    stopping = threading.Event()

    def work():
        while not stopping.wait(0.05):
            run_jobs()
        connection.close()

    config = uvicorn.Config(OneThreadHandler(), lifespan="off", log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threads = [threading.Thread(target=work), threading.Thread(target=server.run, args=([listener],))]
        for thread in threads:
            thread.start()
        yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}", page, client_as)
        page.close()
        server.should_exit = True
        stopping.set()
        for thread in threads:
            thread.join()
