"""How quick the editor is on Django 4.2. FOLDER is a git repository of that release.

BENCHMARK_REPOSITORY=FOLDER bin/quad test tests/benchmarks/editor.py -s
"""

import os
import resource
import statistics
import time

import pytest
from playwright.sync_api import expect

from gitops.drafts.services import draft_on, paths_of, read_text, write_text
from gitops.repositories.services import sync_repository
from indexing.store.services import update_index
from quad.models import Job
from tests.support.factories import RepositoryFactory

REPEATS = 7
BIG_FILE = "django/db/models/query.py"


def cpu_seconds():
    """With git's."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure(name, call):
    cpu, wall = [], []
    for number in range(REPEATS):
        before = cpu_seconds(), time.perf_counter()
        assert call(number).status_code == 200
        cpu.append(1000 * (cpu_seconds() - before[0]))
        wall.append(1000 * (time.perf_counter() - before[1]))
    print(f"{name:28} CPU {statistics.median(cpu):5.0f} ms (first {cpu[0]:.0f}), wall {statistics.median(wall):.0f} ms")


@pytest.fixture
def repository(acme):
    repository = RepositoryFactory(organization=acme, name="django", url=os.environ["BENCHMARK_REPOSITORY"])
    sync_repository(repository)
    Job.objects.all().delete()  # Or a worker would index it during the measurements.
    return repository


def test_the_server(repository, teammate, client_as, installed_monaco):
    client, draft = client_as(teammate), draft_on(teammate, repository)
    url = f"/o/acme/drafts/{draft.pk}"
    text = client.get(f"{url}/file", {"path": BIG_FILE}).json()["text"]
    print(f"\n{len(paths_of(draft)):,} files, load {os.getloadavg()[0]:.0f}")
    measure("the page", lambda _: client.get("/o/acme/code/django/editor"))
    measure("saving the draft", lambda n: client.post(f"{url}/write", {"path": BIG_FILE, "text": f"{text}# {n}\n"}))
    for name, call, query in [
        ("a folder", "folder", {"path": "tests"}),
        ("a file", "file", {"path": "django/forms/fields.py"}),
        ("quick open", "paths", {"q": "admoptions"}),
        ("search, every file", "search", {"q": "get_or_create"}),
    ]:
        measure(name, lambda _, call=call, query=query: client.get(f"{url}/{call}", query))


def test_what_needs_the_index(repository, teammate, client_as):
    update_index(repository)
    client, draft = client_as(teammate), draft_on(teammate, repository)
    write_text(draft, BIG_FILE, f"{read_text(draft, BIG_FILE)}# Edited\n")
    url = f"/o/acme/drafts/{draft.pk}"
    measure("go to definition", lambda _: client.get(f"{url}/definitions", {"name": "Q", "path": BIG_FILE}))
    measure("search by meaning", lambda _: client.get(f"{url}/search", {"q": "hash a password", "mode": "meaning"}))


def test_the_browser(repository, open_editor, page):
    browser = page.context.new_cdp_session(page)
    browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        return next(
            one["value"] for one in browser.send("Performance.getMetrics")["metrics"] if one["name"] == "TaskDuration"
        )

    editor = open_editor(BIG_FILE, repository="django")
    print(f"{'browser: loading':28} CPU {1000 * busy():5.0f} ms")
    for name, act in [
        ("opening tests/", lambda: page.get_by_role("treeitem", name="tests", exact=True).click()),
        ("quick open to a file", lambda: editor.open_file("django/contrib/admin/options.py")),
        ("typing 20 letters", lambda: editor.type("#" * 20)),
    ]:
        before = busy()
        act()
        expect(page.locator("[role=treeitem][title='tests/admin_views']")).to_be_attached()
        print(f"{'browser: ' + name:28} CPU {1000 * (busy() - before):5.0f} ms")
