"""Times large imports, then the ticket pages at 100,000 tickets: python -m tests.benchmarks.tickets"""

import csv
import io
import os
import random
import resource
import statistics
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import django

ROWS, RUNS = 50_000, 9
VERBS = ["Fix", "Add", "Remove", "Speed up", "Document", "Translate", "Validate", "Retry", "Cache", "Explain"]
NOUNS = ["cart", "checkout", "invoice", "coupon", "search", "basket", "refund", "parcel", "login", "report", "stock"]
RARE_WORDS = ["".join(parts) for parts in product(["ka", "lo", "mi", "ren", "tu", "bas", "or", "wen"], repeat=4)]
PAGES = {
    "Board": "",
    "Board, by type and priority": "?type=bug&priority=critical",
    "Board, by assignee": "?assignee=person-3@example.com",
    "Board, searching a common word": "?q=cart",
    "Board, searching a rare word": "?q=kalomiren",
    "Board, searching in vain": "?q=zq",
    "List": "tickets",
    "List, page 1,000": "tickets?page=1000",
    "List, last page": "tickets?page=2000",
    "List, by status, type and priority": "tickets?status=todo&type=bug&priority=critical",
    "List, by repository": "tickets?repository=shop",
    "List, by assignee": "tickets?assignee=person-3@example.com",
    "List, by a common label": "tickets?label=cart",
    "List, by a rare label": "tickets?label=kalomiren",
    "List, searching every title": "tickets?q=the",
    "List, searching a common word": "tickets?q=cart",
    "List, searching a rare word": "tickets?q=kalomiren",
    "List, searching a key": "tickets?q=shop-4711",
    "List, searching an original key": "tickets?q=web-4711",
    "List, searching in vain": "tickets?q=zq",
    "Ticket": "tickets/SHOP-4711",
}


def jira_export(project, edition=""):
    """A fifth of the rows are subtasks. Each row has a description of about 400 characters."""
    chance, text = random.Random(project), io.StringIO()
    rows = csv.writer(text)
    header = "Summary,Issue key,Issue id,Issue Type,Status,Priority,Assignee,Labels,Labels,Description,Parent"
    rows.writerow(header.split(","))
    for number in range(1, ROWS + 1):
        is_subtask = number % 5 == 0
        rows.writerow(
            [
                f"{chance.choice(VERBS)} the {chance.choice(NOUNS)} for {chance.choice(RARE_WORDS)}{edition}",
                f"{project}-{number}",
                f"{project}{number}",
                "Sub-task" if is_subtask else chance.choice(["Bug", "Story", "Task"]),
                chance.choices(["Backlog", "To Do", "In Progress", "In Review", "Done"], [15, 8, 1, 1, 75])[0],
                chance.choices(["Low", "Medium", "High", "Highest"], [20, 60, 17, 3])[0],
                f"person-{chance.randrange(20)}@example.com",
                chance.choice(NOUNS),
                chance.choice(RARE_WORDS),
                "\n".join(" ".join(chance.choices(RARE_WORDS, k=10)) for _ in range(4)),
                f"{project}{number - 1}" if is_subtask else "",
            ]
        )
    return text.getvalue().encode()


@contextmanager
def timed():
    """Gives the seconds by the clock, and those of CPU time in this process and its PostgreSQL backend."""
    from django.db import connection

    connection.ensure_connection()
    backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")

    def now():
        return time.perf_counter(), time.process_time(), int(backend.read_text().split()[0]) / 1e9

    seconds, start = [], now()
    yield seconds
    seconds.extend(end - begin for begin, end in zip(start, now(), strict=True))


def time_imports(repository):
    from tickets.importing.exports import read_export
    from tickets.importing.files import import_export, summarize

    for project, edition in (("WEB", ""), ("WEB", ""), ("WEB", " again"), ("APP", "")):
        content = jira_export(project, edition)
        with timed() as seconds:
            report = import_export(repository=repository, export=read_export(content), name="jira.csv", actor=None)
        clock, python, database = seconds
        print(
            f"{len(content) / 1e6:.0f} MB, {summarize(report)}: {clock:.1f} s by the clock; "
            f"CPU {python:.1f} s in Python and {database:.1f} s in PostgreSQL",
            flush=True,
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def time_pages(member):
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # As autovacuum does within a minute or two.
        cursor.execute("SET max_parallel_workers_per_gather = 0")  # So that one backend's time is all the time.
    client = Client(headers={"Host": "localhost"})
    client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
    print(f"{'Median ms':38} clock  Python  database  queries")
    for name, path in PAGES.items():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/o/acme/{path}").status_code == 200
        count, runs = len(queries), []
        for _ in range(RUNS):
            with timed() as seconds:
                client.get(f"/o/acme/{path}")
            runs.append(seconds)
        clock, python, database = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
        print(f"{name:38} {clock:5.0f} {python:7.0f} {database:9.0f} {count:8}", flush=True)


def fill():
    from tests.support.factories import MembershipFactory, RepositoryFactory

    repository = RepositoryFactory(organization__slug="acme", name="shop")
    for number in range(20):
        member = MembershipFactory(organization=repository.organization, user__email=f"person-{number}@example.com")
    time_imports(repository)
    return member


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command

    from quad.runtime.postgres import EmbeddedDatabase

    with EmbeddedDatabase(settings.HOME).in_use():
        call_command("migrate", verbosity=0)
        time_pages(fill())


if __name__ == "__main__":
    main()
