from gitops.changes.services import tree_of
from gitops.models import Change
from quality.gates.services import configure_policy
from tests.support.gates import ASKS, QUESTION, oversize, statuses
from tests.support.jobs import run_jobs
from tests.support.replies import ANALYZE, IMPLEMENT, THE_FIX, analysis, create, diff
from tickets.services import update_ticket


def job_after(api, held, **answer):
    api.post(f"/api/jobs/{held['job_id']}/resume", **answer)
    run_jobs()
    return api.get(f"/api/jobs/{held['job_id']}")


def test_a_large_ticket_waits_with_its_split_and_resuming_accepts_it(api, model, ticket, teammate):
    model.reply("analyze", oversize("Table", "Service", "Page"))
    held = api.post(ANALYZE, ticket_id="SHOP-1")
    assert (held["waiting"], statuses(held)["size"], len(held["subtasks_created"])) == (True, "block", 3)
    assert [list(gate) for gate in held["gates"]] == [["name", "status", "reasons"]] * 5
    assert "too large" in teammate.notifications.get().text

    ticket.subtasks.last().delete()
    result = job_after(api, held)["result"]

    assert (statuses(result)["size"], ticket.subtasks.count(), len(model.calls)) == ("pass", 2, 1)


def test_going_ahead_whole_on_the_page_frees_every_waiting_job(api, model, ticket, client_as, teammate):
    model.reply("analyze", oversize(), {"subtasks": analysis("Table", "Service")["subtasks"]})
    model.reply("implement", THE_FIX)
    analysing, implementing = api.post(ANALYZE, ticket_id="SHOP-1"), api.post(IMPLEMENT, ticket_id="SHOP-1")
    assert (implementing["waiting"], ticket.subtasks.count(), model.calls_to("implement")) == (True, 2, [])

    client_as(teammate).post("/o/acme/tickets/SHOP-1/gates/size", {"choice": "whole"})
    run_jobs()

    assert api.get(f"/api/jobs/{analysing['job_id']}")["state"] == "done"
    assert statuses(api.get(f"/api/jobs/{implementing['job_id']}")["result"])["size"] == "flag"
    assert not ticket.subtasks.exists()


def test_an_unanalysed_ticket_is_sized_on_the_implementation_call_and_split(api, model, ticket):
    model.reply("implement", diff(size={"uncertainty": "high"}), diff(create("a.txt", "a\n")), THE_FIX)
    model.reply("analyze", analysis("First", "Second"))
    held = api.post(IMPLEMENT, ticket_id="SHOP-1")
    assert (statuses(held)["size"], Change.objects.count()) == ("block", 0)

    result = job_after(api, held, answer="Accept the split")["result"]

    assert [file["path"] for file in result["suggestion"]["files"]] == ["a.txt", "shop/shipping.py"]


def test_questions_are_asked_once_and_the_answer_joins_the_context_and_the_memory(
    api, model, ticket, client_as, teammate
):
    model.reply("implement", diff(**ASKS), THE_FIX | ASKS)
    held = api.post(IMPLEMENT, ticket_id="SHOP-1")
    assert (held["waiting"], held["questions"], statuses(held)["context"]) == (True, [QUESTION], "block")

    result = job_after(api, held, answer="Only at home.")["result"]

    assert statuses(result)["context"] == "pass"
    assert f"Q: {QUESTION}\nA: Only at home." in model.calls[1].prompt
    assert teammate.notifications.filter(text__contains=QUESTION).count() == 1
    client_as(teammate).post("/o/acme/tickets/SHOP-1/gates/answers/save")
    assert b"Only at home." in tree_of(Change.objects.get(tickets=None))[".ai/model.md"]


def test_use_your_judgement_is_an_answer_and_a_late_answer_is_not_lost(api, model, ticket, client_as, teammate):
    model.reply("analyze", analysis() | ASKS)
    result = job_after(api, api.post(ANALYZE, ticket_id="SHOP-1"), answer="Use your judgement.")["result"]
    assert statuses(result)["context"] == "flag"

    late = client_as(teammate).post(
        "/o/acme/tickets/SHOP-1/gates/answers", {"question": QUESTION, "answer": "At home."}
    )
    assert (late.status_code, "At home." in late.text) == (409, True)


def test_advisory_gates_hold_nothing(api, model, ticket, acme):
    configure_policy(acme, advisory=["size", "context"])
    model.reply("analyze", oversize() | ASKS)
    data = api.post(ANALYZE, ticket_id="SHOP-1")
    assert ("waiting" in data, statuses(data)["size"], statuses(data)["context"]) == (False, "flag", "flag")


def test_rewording_a_ticket_ends_its_old_block(api, model, ticket, teammate):
    model.reply("analyze", oversize("Table") | ASKS)
    model.reply("implement", THE_FIX)
    api.post(f"/api/jobs/{api.post(ANALYZE, ticket_id='SHOP-1')['job_id']}/cancel")
    update_ticket(ticket=ticket, actor=teammate, description="Only the comparison in shop/shipping.py.")
    assert statuses(api.post(IMPLEMENT, ticket_id="SHOP-1")) == {
        **dict.fromkeys(("size", "context", "signal", "drift"), "not_assessed"),
        "permissions": "pass",
    }
