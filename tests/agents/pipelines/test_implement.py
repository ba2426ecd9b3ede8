import json
from decimal import Decimal

import pytest

from agents.context.models import AgentRules
from gitops.changes.services import tree_of
from gitops.models import Change
from quad.jobs.services import cancel_job
from quad.models import Job
from tests.support.jobs import finish, result_of, steps_of
from tests.support.models import CutOff
from tests.support.remotes import BUG, FIX, SHOP
from tests.support.replies import FIX_SHIPPING, IMPLEMENT, THE_FIX, calls, create, diff, modify, run
from tickets.services import add_comment, create_subtask, create_ticket


def implement(api, key="SHOP-1"):
    return api.post(IMPLEMENT, ticket_id=key)


def test_implementing_gives_a_change_with_its_real_tree_and_pushes_nothing(api, model, ticket, remote):
    before = remote.branches()
    model.reply("implement", THE_FIX)

    data = implement(api)

    tree = tree_of(Change.objects.get(pk=data["message_id"]))
    assert FIX.encode() in tree["shop/shipping.py"]
    assert (data["evidence"]["verdict"], data["evidence"]["tree"]) == ("not_run", tree.sha)
    assert [file["path"] for file in data["suggestion"]["files"]] == ["shop/shipping.py"]
    assert data["tokens_used"]["input"] > 0
    assert api.get("/api/tickets/SHOP-1")["status"] == "in_progress"
    assert remote.branches() == before


def test_the_model_is_told_the_ticket_its_parent_the_rules_and_the_named_files(api, model, ticket, teammate, connect):
    elsewhere = connect({"a.txt": "a\n"}, name="elsewhere")
    for repository, text in ((None, "Use tabs."), (ticket.repository, "Amounts are cents."), (elsewhere, "Use Rust.")):
        AgentRules.objects.create(organization=ticket.organization, repository=repository, text=text)
    subtask = create_subtask(parent=ticket, actor=teammate, title="Second half", suggested_files=["shop/tax.py"])
    add_comment(ticket=subtask, actor=teammate, body="Mind the boundary.")
    model.reply("implement", THE_FIX)

    implement(api, subtask.key)

    prompt = model.calls[0].prompt
    for expected in (
        ticket.description,
        "Second half",
        "Use tabs.",
        "Amounts are cents.",
        "Mind the boundary.",
        BUG,
        "def with_tax",
    ):
        assert expected in prompt
    assert "Use Rust." not in prompt


@pytest.mark.parametrize(
    "fields",
    [
        {"suggested_files": ["db/migrations/V99__guess.sql"]},
        {"description": "Put it in db/migrations/."},
        {"description": "Change shop/tax.py, with a migration."},
    ],
)
def test_the_newest_siblings_of_a_new_file_are_shown(api, model, connect, teammate, fields):
    migrations = {f"db/migrations/V{number}__step.sql": f"SELECT {number};\n" for number in range(1, 12)}
    create_ticket(repository=connect(SHOP | migrations), actor=teammate, title="Remember rates", **fields)
    model.reply("implement", THE_FIX)
    implement(api)
    assert "V11__step.sql, V10__step.sql, V9__step.sql" in model.calls[0].prompt


def test_a_large_planned_file_is_pointed_into_and_not_sent_whole(api, model, connect, teammate, settings):
    settings.BRIEF_CODE_TOKENS = 300
    functions = [f"def step_{number}():\n    return {number}\n\n\n" for number in range(300)]
    functions[150] = "def refund_order():\n    return None\n\n\n"
    repository = connect(SHOP | {"shop/steps.py": "import decimal\n" + "".join(functions)})
    create_ticket(repository=repository, actor=teammate, title="Fix refund_order", suggested_files=["shop/steps.py"])
    model.reply("implement", THE_FIX)
    implement(api)
    assert "shop/steps.py (1201 lines): refund_order 602-603" in model.calls[0].prompt
    assert "def refund_order" in model.calls[0].prompt
    assert "def step_80(" not in model.calls[0].prompt


def test_a_file_marked_never_send_cannot_be_read_found_quoted_or_moved(api, model, connect, teammate):
    create_ticket(
        repository=connect(SHOP | {".env": "COLOUR=vermilion\n"}), actor=teammate, title="See .env and COLOUR"
    )
    model.reply(
        "implement",
        calls(
            *(("read", {"path": path}) for path in (".env", "../clone/.env")),
            ("search", {"query": "COLOUR"}),
            run("git grep COLOUR HEAD"),
        ),
        diff(modify(".env", ("COLOUR=vermil", "COLOUR=x"))),
        diff({"path": ".env", "action": "RENAME", "newPath": "notes.txt"}),
        THE_FIX,
    )
    assert [file["path"] for file in implement(api)["suggestion"]["files"]] == ["shop/shipping.py"]
    assert not any("vermilion" in call.prompt for call in model.calls)


def test_a_masked_secret_survives_an_edit_to_its_line(api, model, connect, teammate):
    line = f'TOKEN = "ghp_{"a1B2c3" * 6}"'
    create_ticket(repository=connect({"settings.py": f"{line}\n"}), actor=teammate, title="Comment on settings.py")

    def edit_what_was_shown(call):
        shown = next(row for row in call.prompt.splitlines() if row.startswith("TOKEN"))
        return json.dumps(diff(modify("settings.py", (shown, f"{shown}  # Rotate it."))))

    model.reply("implement", edit_what_was_shown)
    implement(api)
    assert "a1B2c3" not in model.calls[0].prompt
    assert tree_of(Change.objects.get())["settings.py"] == f"{line}  # Rotate it.\n".encode()


def test_a_costly_job_pauses_before_its_next_call_and_continues_without_paying_twice(api, model, ticket, settings):
    settings.MAX_JOB_COST_USD = Decimal("0.000001")
    model.reply("implement", calls(("read", {"path": ""})), THE_FIX)

    held = implement(api)
    assert (held["waiting"], len(model.calls)) == (True, 1)
    assert "QUAD_MAX_JOB_COST_USD" in json.dumps(held)

    api.post(f"/api/jobs/{held['job_id']}/resume")
    assert result_of(Job.objects.get(pk=held["job_id"]))["message_id"]
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (diff(modify("shop/shipping.py", ("    return nothing", "    return 0"))), "shop/shipping.py"),
        (diff(modify("shop/shipping.py", (BUG, "    return (0"))), "syntax error"),
        (diff(create("../outside.py", "")), "../outside.py"),
        (CutOff(json.dumps(THE_FIX)), "cut off"),
        ('{"tool_calls": [{"name": "run"', "cut off inside"),
        ("Sure! I have fixed it.", "no edit"),
    ],
)
def test_a_refused_reply_goes_back_with_the_reason(api, model, ticket, bad, reason):
    model.reply("implement", bad, THE_FIX)
    implement(api)
    assert reason in model.calls[1].body["messages"][-1]["content"]
    assert tree_of(Change.objects.get())["shop/shipping.py"] == SHOP["shop/shipping.py"].replace(BUG, FIX).encode()


def test_a_syntax_error_that_the_model_will_not_fix_is_shown_on_its_line(api, model, ticket, client_as, teammate):
    model.reply("implement", diff(modify("shop/shipping.py", (BUG, "    return (0"))))
    data = implement(api)
    assert [(finding["path"], finding["line"]) for finding in data["findings"]] == [("shop/shipping.py", 6)]
    assert "never closed" in client_as(teammate).get(data["url"]).text


def test_after_three_useless_replies_trying_again_asks_afresh(api, model, ticket):
    model.reply("implement", "No.", "No.", "No.", THE_FIX)
    error = api.refusal(422, IMPLEMENT, ticket_id="SHOP-1")
    assert "Nothing was changed" in error["message"]
    assert not Change.objects.exists()

    api.post(f"/api/jobs/{error['job_id']}/resume")
    assert result_of(Job.objects.get(pk=error["job_id"]))["message_id"]


@pytest.mark.parametrize("reply", [diff(), diff(modify("shop/shipping.py", (BUG, BUG)))])
def test_a_reply_that_changes_nothing_is_reported_as_such(api, model, ticket, reply):
    model.reply("implement", reply)
    assert api.refusal(422, IMPLEMENT, ticket_id="SHOP-1")["code"] == "no_change"


def test_a_wrong_key_names_the_cause(api, model, ticket):
    model.reply("implement", 401)
    assert "key" in api.refusal(502, IMPLEMENT, ticket_id="SHOP-1")["message"]


def test_a_cancelled_job_leaves_no_change_and_resumes_without_paying_again(api, model, ticket, teammate, monkeypatch):
    model.reply("implement", THE_FIX)
    job = Job.objects.get(
        pk=api.send("POST", IMPLEMENT, {"ticket_id": "SHOP-1"}, Prefer="respond-async").json()["data"]["job_id"]
    )
    with monkeypatch.context() as patch:
        patch.setattr(
            "agents.loop.tools.editing.validate_change", lambda *_: cancel_job(job=job, actor=teammate) and []
        )
        assert finish(job).state == "cancelled"
    assert not Change.objects.exists()

    api.post(f"/api/jobs/{job.pk}/resume")
    assert result_of(job)["message_id"]
    assert (len(model.calls), steps_of(job)[-1]) == (1, "Ready for review")


def test_implementing_again_replaces_the_open_change(api, model, ticket):
    model.reply("implement", THE_FIX, diff(FIX_SHIPPING, create("NOTES.md", "Fifty.\n")))
    first, second = implement(api), implement(api)
    assert (api.get(f"/api/changes/{first['message_id']}")["state"], second["revision"]) == ("superseded", 2)
