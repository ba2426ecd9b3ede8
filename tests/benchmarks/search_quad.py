"""QUAD's side of tests.benchmarks.search: one repository, in a process and a PostgreSQL of its own. Linux only."""

import json
import os
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from gitops.repositories.services import sync_repository
from indexing.search.context import select_context
from indexing.search.services import search
from indexing.store.services import update_index
from quad.runtime.postgres import EmbeddedDatabase
from tests.support.factories import RepositoryFactory
from tests.support.remotes import git


class Meter:
    """Counts this process, the git processes that it has run, and all of PostgreSQL."""

    def __init__(self):
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            self.postmaster = self._stat(cursor.fetchone()[0])[1]
        self.database = self._database_processes()

    @staticmethod
    def _stat(pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

    def _database_processes(self):
        found = [self.postmaster]
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if self._stat(folder.name)[1] == self.postmaster:
                    found.append(folder.name)
        return found

    def cpu_seconds(self):
        ticks = 0
        for pid in self.database:
            with suppress(OSError):
                ticks += sum(map(int, self._stat(pid)[11:15]))
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime + ticks / os.sysconf("SC_CLK_TCK")

    def time(self, work):
        cpu, wall = self.cpu_seconds(), time.perf_counter()
        result = work()
        wall = time.perf_counter() - wall
        return result, self.cpu_seconds() - cpu, wall

    def database_megabytes(self):
        """Proportional size, so that shared buffers count once."""
        rows = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self._database_processes())
        return sum(int(row.split("Pss:")[1].split()[0]) for row in rows) / 1024


def push_one_file(remote, path):
    work = settings.SCRATCH / "work"
    git(settings.SCRATCH, "clone", "--quiet", "--shared", "--no-checkout", remote, work)
    git(work, "read-tree", "HEAD")
    (work / path).parent.mkdir(parents=True, exist_ok=True)
    (work / path).write_bytes(git(work, "show", f"HEAD:{path}") + b"\n")
    git(work, "add", "--force", path)
    git(work, "commit", "--quiet", "--message", "Add a blank line")
    git(work, "push", "--quiet")


def measure(task):
    remote = settings.SCRATCH / "remote.git"
    git(settings.SCRATCH, "clone", "--quiet", "--bare", "--shared", task["folder"], remote)
    repository, meter = RepositoryFactory(url=str(remote)), Meter()

    def become_searchable():
        update_index(repository)
        search(repository, "warm up")

    figures = {"files": [], "cpu_ms": [], "wall_ms": [], "excerpts": [], "context_ms": []}
    figures["fetch_s"] = meter.time(lambda: sync_repository(repository))[1]
    figures["cold_s"] = meter.time(become_searchable)[1]
    for query in task["queries"]:
        result, cpu, wall = meter.time(lambda query=query: search(repository, query))
        figures["files"].append([file.path for file in result.files])
        figures["cpu_ms"].append(1000 * cpu)
        figures["wall_ms"].append(1000 * wall)
    figures["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    figures["database_megabytes"] = meter.database_megabytes()

    for query in task["queries"]:
        context, cpu, _ = meter.time(lambda query=query: select_context(repository, query, budget_tokens=8000))
        figures["excerpts"].append([(each.path, each.start_line, each.end_line) for each in context.excerpts])
        figures["context_ms"].append(1000 * cpu)

    push_one_file(remote, task["pushed_file"])
    sync_repository(repository)
    return figures | {"push_s": meter.time(become_searchable)[1]}


if __name__ == "__main__":
    with EmbeddedDatabase(settings.HOME).in_use():
        call_command("migrate", verbosity=0)
        print(json.dumps(measure(json.load(sys.stdin))))
        connection.close()
