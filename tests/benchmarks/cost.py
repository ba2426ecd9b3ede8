"""What a ticket costs, and how soon chat answers: python -m tests.benchmarks.cost [FOLDER CASES]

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
from statistics import fmean, median

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from agents.gateway.recordings import sample_tickets
from agents.setup.demo.loader import SHOP
from agents.usage.savings import code_saving
from indexing.languages.tokens import count_tokens
from tests.benchmarks.visitors import CHAT_REPLY, client_for, first_word, sign_in
from tests.support.instance import Instance
from tests.support.providers.script import Says
from tests.support.providers.server import ModelServer
from tests.support.remotes import Remote
from tests.support.replies import ANALYZE, IMPLEMENT, analysis, create, diff

# US dollars for a million tokens in, and out.
PRICES = {"simple": (1, 5), "medium": (3, 15), "complex": (5, 25)}
# Each operation's scripted reply, and the tokens that it is billed as.
REPLIES = {
    "analyze": (json.dumps(analysis(complexity="medium")), 300),
    "implement": (json.dumps(diff(create("NOTES.txt", "A scripted edit.\n"))), 1000),
    "chat": (CHAT_REPLY, 300),
}
WARM_UPS, TIMED_MESSAGES = 8, 20
EMAIL = "lead@example.com"


def configure(instance, model_url, urls):
    tables = [
        'organization = "acme"',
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
    instance.output("configure", "bench.toml")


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
        model.reply("*", scripted)
        configure(instance, model.url, urls)
        (cookie,) = sign_in(instance)
        with client_for(instance, cookie, instance.output("token", EMAIL)) as client:
            for name, listed in tickets.items():
                print(f"{name}: {len(listed)} tickets")
                call(client, "/api/ai/chat", repository=name, message="Is the index ready?")
                report_delay(instance, client, name, [title for title, _ in listed])
                report_costs([work_on(client, name, *ticket) for ticket in listed])


if __name__ == "__main__":
    main()
