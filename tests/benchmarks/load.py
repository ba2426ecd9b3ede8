"""A busy team on a large installation: python -m tests.benchmarks.load FOLDER

It drives a real `quad up`. FOLDER is a large git checkout, which is indexed while someone chats. Linux only.
"""

import argparse
import json
import os
import random
import socket
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median, quantiles

import django
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from agents.gateway.models import Operation
from tests.benchmarks.visitors import CHAT_REPLY, client_for, first_word, sign_in
from tests.support.instance import Instance, wait_until
from tests.support.providers.script import Stall
from tests.support.replies import IMPLEMENT
from tests.support.team import team_on
from tickets.models import Status, Ticket

TICKETS, OPERATIONS, PEOPLE, STREAMS = 100_000, 1_000_000, 20, 100
PAUSES = [(1, 3), (2, 8)]  # Seconds between one person's pages, in each round.
CHANGES, RUNNING_JOBS = 5, 2
WARM_SECONDS = 30  # Instead of ten minutes.


def copy_rows(quad, model, count, **varying):
    """Copy the table's first row, with these SQL expressions of the copy's number `n` in some columns."""
    table = model._meta.db_table
    columns = [field.column for field in model._meta.concrete_fields if not (field.primary_key or field.generated)]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(varying.get(column, f'"{column}"') for column in columns)
    quad.sql(
        "SET session_replication_role = replica;"  # Copies need no check of their foreign keys.
        f"INSERT INTO {table} ({names}) SELECT {values} FROM generate_series(1, {count}) n, "
        f"(SELECT * FROM {table} ORDER BY id LIMIT 1) original ORDER BY n"
    )
    quad.sql(f"VACUUM ANALYZE {table}")


def fill(quad):
    def within_90_days(count):
        return f"now() - ({count} - n) * interval '89 days' / {count}"

    copy_rows(
        quad,
        Ticket,
        TICKETS,
        key="'SHOP-' || n + 1000",
        title="'Ticket ' || md5(n::text)",
        status=f"(ARRAY{Status.values})[n % {len(Status)} + 1]",
        updated_at=within_90_days(TICKETS),
    )
    copy_rows(
        quad,
        Operation,
        OPERATIONS,
        created_at=within_90_days(OPERATIONS),
        ticket_id=f"(SELECT max(id) FROM tickets_ticket) - n % {TICKETS}",
        run_id="NULL",
    )


def configure(quad, tables):
    (quad.folder / "more.toml").write_text(f'organization = "acme"\n{tables}')
    quad.output("configure", "more.toml")


def report_memory(quad, when):
    megabytes = Counter()
    postmaster = psutil.Process(int((quad.home / "database" / "postmaster.pid").read_text().split()[0]))
    database = {postmaster.pid, *(backend.pid for backend in postmaster.children())}
    processes = {*quad.processes(), *database}
    for pid in processes:
        with suppress(psutil.Error):
            megabytes["PostgreSQL" if pid in database else "QUAD"] += psutil.Process(pid).memory_full_info().pss / 2**20
    parts = ", ".join(f"{part} {size:.0f}" for part, size in sorted(megabytes.items()))
    print(f"Memory, {when}: {megabytes.total():.0f} MB ({parts}) in {len(processes)} processes")


def open_stream(quad, cookie, job_id):
    stream = socket.create_connection(("127.0.0.1", quad.port))
    stream.sendall(f"GET /o/acme/jobs/{job_id}/events HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n".encode())
    assert stream.recv(12) == b"HTTP/1.1 200"
    return stream


def report_first_usage(quad, cookie):
    with client_for(quad, cookie) as client:
        for period in ("month", "90"):
            took = client.get(f"/o/acme/usage?period={period}").raise_for_status().elapsed.total_seconds()
            print(f"The day's first visit to usage?period={period}: {took:.2f} s")
            started, path = time.monotonic(), f"/o/acme/usage?period={period}"
            wait_until(lambda path=path: "Added up at" in client.get(path).text, pause=0.3)
            print(f"  with nothing added up beforehand, its figures follow {time.monotonic() - started:.1f} s later")


def report_pages(quad, cookies, changes, seconds, pause):
    pages = {
        "board": lambda _: "",
        "ticket": lambda chance: f"tickets/SHOP-{chance.choice([1, 1001 + chance.randrange(TICKETS)])}",
        "review": lambda chance: f"changes/{chance.choice(changes)}",
        "usage": lambda chance: f"usage?period={chance.choice(['month', '90'])}",
    }
    times, deadline = defaultdict(list), time.monotonic() + seconds

    def browse(cookie):
        chance = random.Random(cookies.index(cookie))
        with client_for(quad, cookie) as client:
            while time.sleep(chance.uniform(*pause)) or time.monotonic() < deadline:
                name = chance.choice(list(pages))
                answer = client.get(f"/o/acme/{pages[name](chance)}").raise_for_status()
                times[name].append(answer.elapsed.total_seconds() * 1000)

    with ThreadPoolExecutor(len(cookies)) as people:
        list(people.map(browse, cookies))
    print(f"Each person opens a page every {pause[0]} to {pause[1]} s:")
    for name, taken in sorted(times.items()):
        print(f"  {name:7} median {median(taken):4.0f} ms, p95 {quantiles(taken, n=20)[-1]:4.0f} ms, of {len(taken)}")


def report_chat(quad, cookie, folder):
    def is_indexing():
        kinds = ["gitops.sync", "indexing.index"]
        return quad.sql("SELECT id FROM quad_job WHERE state IN ('queued', 'running') AND kind = ANY(%s)", kinds)

    with client_for(quad, cookie) as client:
        quiet = [first_word(client, "shop", f"Where is shipping worked out? ({number})") for number in range(16)][8:]
        configure(quad, f'[[repositories]]\nname = "large"\nproject = "LARGE"\nurl = {json.dumps(str(folder))}')
        wait_until(is_indexing)
        busy = []
        while is_indexing() and len(busy) < 40:
            busy.append(first_word(client, "shop", f"Where is tax worked out? ({len(busy)})"))
            time.sleep(0.3)
    for name, taken in (("quiet", quiet), (f"while {folder.name} is indexed", busy)):
        print(f"Chat's first word, {name}: median {median(taken):.2f} s, worst {max(taken):.2f} s, of {len(taken)}")
    wait_until(lambda: not is_indexing(), 3600, pause=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=90)
    parser.add_argument("--without-vectors", action="store_true", help="Do not download the embedding model.")
    options = parser.parse_args()

    quad = Instance()
    quad.env["QUAD_WORKER_WARM_SECONDS"] = str(WARM_SECONDS)
    if not options.without_vectors:
        del quad.env["QUAD_EMBEDDING_MODEL"]
    with team_on(quad, model_timeout=3600) as team, quad.up(), ExitStack() as streams:
        team.model.reply("chat", CHAT_REPLY)
        members = (f'[[members]]\nemail = "person{n}@example.com"\nrole = "developer"\n' for n in range(1, PEOPLE))
        configure(quad, "".join(members))
        cookies = sign_in(quad)
        report_memory(quad, "idle")
        for _ in range(CHANGES):
            team.propose()
        report_memory(quad, f"just after {CHANGES} tickets")
        fill(quad)
        print(f"{TICKETS:,} tickets, {OPERATIONS:,} operations, {len(cookies)} people, {STREAMS} streams")

        team.model.reply("implement", Stall())
        jobs = [team.start(IMPLEMENT, ticket_id=team.new_ticket()) for _ in range(RUNNING_JOBS)]
        for number in range(STREAMS):
            streams.enter_context(open_stream(quad, cookies[number % PEOPLE], jobs[number % RUNNING_JOBS]))
        report_first_usage(quad, cookies[0])
        changes = [pk for (pk,) in quad.sql("SELECT id FROM gitops_change")]
        for pause in PAUSES:
            report_pages(quad, cookies, changes, options.seconds, pause)
        streams.close()
        for job_id in jobs:
            team.request(f"/api/jobs/{job_id}/cancel", {}).raise_for_status()

        report_chat(quad, cookies[0], options.folder.resolve())
        report_memory(quad, "just after all that")
        wait_until(lambda: not quad.sql("SELECT id FROM quad_job WHERE state IN ('queued', 'running')"), 3600, pause=1)
        time.sleep(WARM_SECONDS + 40)  # A worker leaves when the next health check reaches it.
        report_memory(quad, "idle again")
        print(f"Load average: {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
