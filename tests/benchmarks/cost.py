"""What a ticket costs, and how soon chat answers: python -m tests.benchmarks.cost [FOLDER CASES] [--operations N]

It drives a real `quad up` against a scripted model, on the sample project and on one release. FOLDER is a git checkout
named PACKAGE-VERSION. CASES has one JSON object a line, with `package`, `version` and `problem_statement`.
With --operations, it then fills the log with that many rows and times the Usage pages. Linux only.
"""

import argparse
import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median

import django
import httpx
from django.conf import settings

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from agents.demo.loading import SHOP  # noqa: E402
from agents.demo.recordings import sample_tickets  # noqa: E402
from agents.usage.savings import code_saving  # noqa: E402
from indexing.tokens import count_tokens  # noqa: E402
from tests.support.instance import Instance  # noqa: E402
from tests.support.providers.script import Says  # noqa: E402
from tests.support.providers.server import ModelServer  # noqa: E402
from tests.support.remotes import Remote  # noqa: E402
from tests.support.replies import ANALYZE, IMPLEMENT, analysis, create, diff  # noqa: E402

# US dollars for a million tokens in, and out.
PRICES = {"simple": (1, 5), "medium": (3, 15), "complex": (5, 25)}
# Each operation's scripted reply, and the tokens that it is billed as.
REPLIES = {
    "analyze": (json.dumps(analysis(complexity="medium")), 300),
    "implement": (json.dumps(diff(create("NOTES.txt", "A scripted edit.\n"))), 1000),
    "chat": ("Heliotrope is the first word of this answer.", 300),
}
FIRST_WORD = "Heliotrope"
WARM_UPS, TIMED_MESSAGES = 8, 20
EMAIL = "lead@example.com"

SIGN_IN = """
from django.test import Client
from quad.models import User
client = Client()
client.force_login(User.objects.get(), backend="django.contrib.auth.backends.ModelBackend")
print(*(f"{name}={cookie.value}" for name, cookie in client.cookies.items()))
"""
# Copies of the real operations, spread evenly over the last `days` days.
FILL_THE_LOG = """
from django.db import connection
from agents.gateway.models import Operation
columns = ", ".join(field.column for field in Operation._meta.fields if field.name not in ("id", "created_at"))
copies = {rows} // Operation.objects.count()
with connection.cursor() as cursor:
    cursor.execute("SET session_replication_role = replica")  # Copies need no check of their foreign keys.
    cursor.execute(
        f"INSERT INTO agents_operation (created_at, {{columns}}) SELECT now() - n * interval '{days} days' / %s, "
        f"{{columns}} FROM generate_series(%s, 1, -1) n, agents_operation ORDER BY n DESC",
        [copies, copies],
    )
    cursor.execute("VACUUM ANALYZE agents_operation")
"""


def run(instance, *arguments):
    done = instance.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().rpartition("\n")[2]


def configure(instance, model_url, urls):
    tables = [
        'organization = "bench"',
        f'[[members]]\nemail = "{EMAIL}"\nrole = "admin"',
        f'[[providers]]\nname = "scripted"\nkind = "openai_compatible"\nbase_url = "{model_url}"',
    ]
    for tier, (price_in, price_out) in PRICES.items():
        prices = f"input_usd_per_mtok = {price_in}\noutput_usd_per_mtok = {price_out}"
        tables.append(f'[[providers.models]]\nname = "{tier}"\ntiers = ["{tier}"]\ncontext_tokens = 200000\n{prices}')
    for name, url in urls.items():
        tables.append(f'[[repositories]]\nname = "{name}"\nproject = "B"\nurl = {json.dumps(url)}')
        tables.append('[[repositories.suites]]\nsetup_command = "false"\ntest_command = "false"')  # No test runs.
    (instance.folder / "bench.toml").write_text("\n".join(tables))
    run(instance, "configure", "bench.toml")


def scripted(call):
    text, tokens = REPLIES.get(call.operation, ("", 0))
    return Says(text, input_tokens=count_tokens(call.prompt), output_tokens=tokens)


def cpu_seconds(instance):
    """Of the web server, the workers, their git commands and PostgreSQL."""
    ticks = 0
    for pid in instance.processes():
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def call(client, path, **body):
    """Wait for a job that outlasts its request, and let it past a gate that holds it."""
    answer = client.post(path, json=body) if body else client.get(path)
    assert answer.is_success, answer.text
    data = answer.json()["data"]
    while "job_id" in data:
        job = client.get(url := f"/api/jobs/{data['job_id']}").json()["data"]
        assert job["state"] != "failed", job
        if job["state"] == "done":
            return job["result"]
        if job["state"] == "waiting":
            client.post(f"{url}/resume", json={}).raise_for_status()
        time.sleep(1)
    return data


def work_on(client, repository, title, description):
    """Ask one question about a ticket, analyse it and implement it. Return those operations in full."""
    key = call(client, "/api/tickets", repository=repository, title=title, description=description)["key"]
    call(client, "/api/ai/chat", ticket_id=key, message="Which files does this ticket touch?")
    call(client, ANALYZE, ticket_id=key)
    call(client, IMPLEMENT, ticket_id=key)
    listed = call(client, f"/api/ai/operations?ticket={key}")["results"]
    assert sorted(one["operation_type"] for one in listed) == sorted(REPLIES), listed
    return [call(client, f"/api/ai/operations/{one['id']}") for one in listed]


def report_costs(tickets):
    for has_index, has_routing in ((False, False), (False, True), (True, False), (True, True)):
        tokens, costs = [0] * len(tickets), [0.0] * len(tickets)
        for number, operations in enumerate(tickets):
            for one in operations:
                saving = code_saving(one["parts"], one["baseline_tokens"])
                sent = one["input_tokens"] + (saving.saved if saving and not has_index else 0)
                price_in, price_out = PRICES[one["tier"] if has_routing else "complex"]
                tokens[number] += sent
                costs[number] += (sent * price_in + one["output_tokens"] * price_out) / 1e6
        print(f"  index={has_index!s:5} routing={has_routing!s:5} {fmean(tokens):9,.0f} tokens in  ${fmean(costs):.4f}")
    print(f"  QUAD's own log says ${fmean(sum(one['cost_usd'] for one in each) for each in tickets):.4f}")


def first_word(client, repository, message):
    """Seconds from Send to the first word, by the requests that the page makes."""
    started, took = time.monotonic(), None
    sent = client.post(f"/o/bench/chat/on/{repository}", data={"message": message}, headers={"HX-Request": "true"})
    if events := re.search(r'data-events="([^"]+)"', sent.raise_for_status().text):
        with client.stream("GET", events[1]) as stream:
            for line in stream.iter_lines():
                took = took or (time.monotonic() - started if FIRST_WORD in line else None)
    assert took or FIRST_WORD in sent.text
    return took or time.monotonic() - started


def report_delay(instance, client, repository, titles):
    messages = [f"Where is this? {titles[number % len(titles)]}" for number in range(WARM_UPS + TIMED_MESSAGES)]
    cold = [first_word(client, repository, message) for message in messages[:WARM_UPS]]
    cpu = cpu_seconds(instance)
    warm = [first_word(client, repository, message) for message in messages[WARM_UPS:]]
    cpu = (cpu_seconds(instance) - cpu) / len(warm)
    print(
        f"  first word: median {median(warm):.3f} s, best {min(warm):.3f}, worst {max(warm):.3f}, "
        f"worst while warming up {max(cold):.3f}; {cpu:.3f} s of CPU a message; load {os.getloadavg()[0]:.1f}"
    )


def report_pages(instance, client, rows):
    run(instance, "shell", "-c", FILL_THE_LOG.format(rows=rows, days=89))
    print(f"{rows:,} operations over 90 days")
    for path in ("usage?period=30", "usage?period=90", "usage/operations", "usage/operations?before=1000"):
        cpu = cpu_seconds(instance)
        times = [client.get(f"/o/bench/{path}").raise_for_status().elapsed.total_seconds() for _ in range(3)]
        print(f"  {path}: best {min(times):.2f} s, {(cpu_seconds(instance) - cpu) / 3:.2f} s of CPU")
    started = time.monotonic()
    with client.stream("GET", "/o/bench/usage/operations.csv") as export:
        next(line for number, line in enumerate(export.iter_lines()) if number == 20_000)
    print(f"  the export's first 20,000 rows: {time.monotonic() - started:.2f} s; load {os.getloadavg()[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("--operations", type=int, default=0)
    options = parser.parse_args()

    instance = Instance()
    sources = [file for file in SHOP.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    sample = Remote(instance.folder / "sample", {str(file.relative_to(SHOP)): file.read_bytes() for file in sources})
    urls, tickets = {"sample": sample.url}, {"sample": [(one["title"], one["description"]) for one in sample_tickets()]}
    if folder := options.folder:
        cases = map(json.loads, options.cases.read_text().splitlines()) if options.cases else []
        texts = [case["problem_statement"] for case in cases if f"{case['package']}-{case['version']}" == folder.name]
        if not texts:
            parser.error(f"CASES has no ticket for {folder.name}.")
        urls[folder.name] = str(folder.resolve())
        tickets[folder.name] = [(text.strip().partition("\n")[0][:250], text) for text in texts]

    with ModelServer() as model, instance.up():
        model.reply("*", scripted)
        configure(instance, model.url, urls)
        csrf = "x" * 32
        headers = {"Authorization": f"Bearer {run(instance, 'token', EMAIL)}", "X-CSRFToken": csrf}
        headers["Cookie"] = f"{run(instance, 'shell', '-c', SIGN_IN)}; {settings.CSRF_COOKIE_NAME}={csrf}"
        with httpx.Client(base_url=instance.url, headers=headers, timeout=600, trust_env=False) as client:
            for name, listed in tickets.items():
                print(f"{name}: {len(listed)} tickets")
                call(client, "/api/ai/chat", repository=name, message="Is the index ready?")
                report_delay(instance, client, name, [title for title, _ in listed])
                report_costs([work_on(client, name, *ticket) for ticket in listed])
            if options.operations:
                report_pages(instance, client, options.operations)


if __name__ == "__main__":
    main()
