"""How soon chat answers: python -m tests.benchmarks.chat [FOLDER CASES]

It drives a real `quad up` against a scripted model, on the sample project and on one release. FOLDER is a git checkout
named PACKAGE-VERSION. CASES has one JSON object a line, with `package`, `version` and `problem_statement`.
Linux only.
"""

import argparse
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from agents.gateway.recordings import sample_tickets
from agents.setup.demo.loader import SHOP
from tests.benchmarks.visitors import CHAT_REPLY, client_for, first_word, sign_in
from tests.support.instance import Instance
from tests.support.providers.server import ModelServer
from tests.support.remotes import Remote

WARM_UPS, TIMED_MESSAGES = 8, 20
EMAIL = "lead@example.com"


def configure(instance, model_url, urls):
    tables = [
        'organization = "acme"',
        f'[[members]]\nemail = "{EMAIL}"\nrole = "admin"',
        f'[[providers]]\nname = "scripted"\nkind = "openai_compatible"\nbase_url = "{model_url}"',
    ]
    tables.append(
        '[[providers.models]]\nname = "coder"\ntiers = ["simple", "medium", "complex"]\ncontext_tokens = 200000\n'
        "input_usd_per_mtok = 3\noutput_usd_per_mtok = 15"
    )
    for name, url in urls.items():
        tables.append(f'[[repositories]]\nname = "{name}"\nproject = "B"\nurl = {json.dumps(url)}')
        tables.append('[[repositories.suites]]\nsetup_command = "false"\ntest_command = "false"')  # No test runs.
    (instance.folder / "bench.toml").write_text("\n".join(tables))
    instance.output("configure", "bench.toml")


def cpu_seconds(instance):
    """Of the web server, the workers, their git commands and PostgreSQL."""
    ticks = 0
    for pid in instance.processes():
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def call(client, path, **body):
    """Wait for a job that outlasts its request."""
    answer = client.post(path, json=body) if body else client.get(path)
    assert answer.is_success, answer.text
    data = answer.json()["data"]
    while "job_id" in data:
        job = client.get(f"/api/jobs/{data['job_id']}").json()["data"]
        assert job["state"] != "failed", job
        if job["state"] == "done":
            return job["result"]
        time.sleep(1)
    return data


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("cases", nargs="?", type=Path)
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
        model.reply("*", CHAT_REPLY)
        configure(instance, model.url, urls)
        (cookie,) = sign_in(instance)
        with client_for(instance, cookie, instance.output("token", EMAIL)) as client:
            for name, listed in tickets.items():
                print(f"{name}: {len(listed)} tickets")
                call(client, "/api/ai/chat", repository=name, message="Is the index ready?")
                report_delay(instance, client, name, [title for title, _ in listed])


if __name__ == "__main__":
    main()
