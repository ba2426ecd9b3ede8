import base64
import json

import pytest

from agents.gateway.models import ProviderModel
from agents.loop.models import Step
from gitops.models import Change, Repository
from quad.models import Job
from tests.support.images import png
from tests.support.jobs import run_jobs, steps_of
from tests.support.replies import (
    ANALYZE,
    FIX_SHIPPING,
    IMPLEMENT,
    THE_FIX,
    analysis,
    calls,
    create,
    done,
    edit_files,
    last_results,
    run,
)
from tickets.services import attach_file, create_subtask

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
NOISE = "".join(f"INFO request {number} took {number % 7} ms\n" for number in range(3000))
LOG = f"{NOISE}ERROR the cart was charged shipping, with {TOKEN}\n{NOISE}"
ENCODED = base64.b64encode(png()).decode()


@pytest.fixture
def repository(connect, remote):
    """With no tests, which would only take time."""
    return connect(remote)


def attach(ticket, **files):
    for name, content in files.items():
        content = content.encode() if isinstance(content, str) else content
        attach_file(ticket=ticket, actor=None, name=name.replace("_", "."), content=content)


def test_files_reach_the_work_tree_masked_and_never_join_the_change(api, model, ticket):
    attach(ticket, crash_log=LOG, wide_txt="Ünï from PowerShell\n".encode("utf-16"), dump_bin=b"\0\1\2")
    attach(ticket, leak_bin=b"\0 " + TOKEN.encode(), server_pem="not for models\n")
    look = "cd .quad-attachments; ls; grep ERROR crash.log; cat wide.txt; echo more >> crash.log; git status --short"
    model.reply(
        "implement",
        calls(run(look), run("git clean -qfdx"), run("wc -l .quad-attachments/crash.log")),
        calls(edit_files(create(".quad-attachments/mine.txt", "x\n"))),
        calls(edit_files(FIX_SHIPPING), done()),
    )

    change = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"])

    first, second, third = model.calls_to("implement")
    assert "- .quad-attachments/crash.log (6,001 lines)" in first.prompt
    assert "ERROR the cart was charged" in first.prompt
    assert len(first.prompt) < 12_000
    results = second.prompt.removeprefix(first.prompt)
    assert "crash.log\ndump.bin\nwide.txt\nERROR the cart was charged shipping, with [secret-" in results
    assert "Ünï from PowerShell" in results
    assert "6001 .quad-attachments/crash.log" in results
    assert "??" not in results
    assert "cannot be part of the change" in last_results(third)
    assert TOKEN not in third.prompt
    assert "not for models" not in third.prompt
    assert [file.path for file in change.files.all()] == ["shop/shipping.py"]
    assert "INFO request 1500 " not in str(list(Step.objects.values()))
    left_out = [step for step in steps_of(Job.objects.get(kind="agents.implement")) if step.startswith("Left out")]
    assert [step.split()[4] for step in left_out] == ["leak.bin,", "server.pem,"]


def test_a_resumed_job_sends_the_same_opening_whatever_was_attached_meanwhile(api, model, ticket):
    ProviderModel.objects.update(images=True)
    attach(ticket, cart_png=png())
    model.reply("implement", calls(("read", {"path": "shop/tax.py"})), 401, THE_FIX)
    job_id = api.refusal(502, IMPLEMENT, ticket_id=ticket.key)["job_id"]
    attach(ticket, later_png=png(colour="red"))

    api.post(f"/api/jobs/{job_id}/resume")
    run_jobs()

    first, _, resumed = (call.body["messages"] for call in model.calls_to("implement"))
    assert resumed[: len(first)] == first
    assert json.dumps(resumed).count("data:image/png") == json.dumps(resumed).count(ENCODED) == 1
    assert ENCODED not in str(list(Step.objects.values()))


def test_an_analysis_of_a_subtask_gets_its_own_files_and_its_parents(api, model, ticket, teammate):
    ProviderModel.objects.update(images=True)
    subtask = create_subtask(parent=ticket, actor=teammate, title="Fix the check")
    attach(ticket, cart_png=png(), crash_log="The parent's log\n")
    attach(subtask, crash_log="The subtask's log\n")
    model.reply("analyze", analysis())

    api.post(ANALYZE, ticket_id=subtask.key)

    call = model.calls_to("analyze")[0]
    assert ENCODED in json.dumps(call.body)
    assert f".quad-attachments/{ticket.key}/crash.log (whole file)\n```\nThe parent's log" in call.prompt
    assert "The subtask's log" in call.prompt


def test_chat_searches_and_reads_an_attachment_unless_it_is_for_local_models(api, model, ticket):
    attach(ticket, crash_log=LOG, customers_csv="Ada,London\n")
    Repository.objects.update(local_only="*.csv")
    path = ".quad-attachments/crash.log"
    reading = calls(("grep", {"pattern": "error|fatal", "path": path}), ("read", {"path": path, "start": 9, "end": 9}))
    model.reply("chat", reading, "It is the shipping check.")

    api.post("/api/ai/chat", repository="shop", ticket_id=ticket.key, message="Why does it fail?")

    last = model.calls_to("chat")[-1].prompt
    assert "3001: ERROR the cart was charged" in last
    assert "(lines 9-9 of 6001)\n```\nINFO request 8 " in last
    assert ("customers.csv is withheld" in last, "London" in last) == (True, False)
