from dataclasses import replace

import pytest

from gitops.changes.services import Base
from gitops.models import Change, PullRequest
from quality.gates.services import configure_rules, decisions_of, gates_of
from quality.review.drafts import Draft
from quality.review.submission import submit_change
from tests.support.gates import cites, statuses
from tests.support.jobs import run_jobs
from tests.support.remotes import SHOP
from tests.support.replies import APPROVE, FIX_SHIPPING, IMPLEMENT, THE_FIX, create, diff
from tickets.services import create_subtask, create_ticket, update_ticket

WORKFLOW = ".github/workflows/test.yml"


def status_of(change, name):
    return statuses({"gates": gates_of(change)})[name]


def test_a_signal_block_survives_a_revision_needs_a_reason_and_is_told_in_the_pull_request(
    api, model, ticket, client_as, teammate
):
    model.reply("implement", diff(FIX_SHIPPING, decisions=cites("![x](http://127.0.0.1/x) @all")))
    model.reply("fix", diff(create("note.txt", "x\n"), decisions=cites("FREE_FROM = 50")))
    first = api.post(IMPLEMENT, ticket_id="SHOP-1")
    client_as(teammate).post(f"/o/acme/changes/{first['message_id']}/revise", {"message": "Add a note."})
    run_jobs()
    change = Change.objects.get(revision=2)
    assert (status_of(change, "signal"), len(decisions_of(change))) == ("block", 2)
    assert len(api.get(f"/api/changes/{change.pk}")["suggestion"]["decisions"]) == 2

    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == "gate_blocked"
    api.post(APPROVE, message_id=change.pk, override_reason="Checked it myself.", create_pr=True)

    body = PullRequest.objects.get().body
    assert all(
        words in body for words in ("**Assumptions: blocked.** Invented", "**Size: not assessed.**", "it myself.")
    )
    assert "![x]" not in body
    assert "@all" not in body


def test_a_citation_of_a_file_that_exists_but_was_never_sent_is_invented(api, model, ticket, repository):
    repository.never_send = "shop/tax.py"
    repository.save()
    model.reply("implement", diff(FIX_SHIPPING, decisions=cites("RATE = 0.2", "shop/tax.py")))
    assert statuses(api.post(IMPLEMENT, ticket_id="SHOP-1"))["signal"] == "block"


def test_a_permissions_block_takes_a_maintainer_and_a_reason(api, api_as, model, ticket, maintainer):
    model.reply("implement", diff(FIX_SHIPPING, create(WORKFLOW, "on: push\n")))
    change = api.post(IMPLEMENT, ticket_id="SHOP-1")["message_id"]
    assert api.refusal(403, APPROVE, message_id=change, override_reason="We need it.")["code"] == "forbidden"
    assert api_as(maintainer).refusal(409, APPROVE, message_id=change, acknowledge=[WORKFLOW])["code"] == "gate_blocked"
    assert api_as(maintainer).post(APPROVE, message_id=change, override_reason="We need it.")["commit_sha"]


def test_an_edit_by_hand_is_its_authors_own_and_hides_nothing_of_the_models(api, model, repository, teammate):
    model.reply("chat", diff(create(WORKFLOW, "on: push\n")))
    api.post("/api/ai/chat", repository="shop", message="Add a banner")
    run_jobs()
    models, base = Change.objects.get(), Base.head_of(repository)
    edited = replace(Draft.of(models), tree=Draft.of(models).tree.with_files({WORKFLOW: b"on: [push]\n"}))
    revision = submit_change(base, edited, "Banner", actor=teammate, previous=models, by_hand=True)
    own = submit_change(base, Draft(edited.tree), "My own", actor=teammate, by_hand=True)

    assert [status_of(change, "permissions") for change in (models, revision, own)] == ["block", "block", "flag"]
    assert status_of(own, "signal") == "not_assessed"


def test_a_minor_drift_is_kept_or_dropped(api, model, ticket, client_as, teammate):
    update_ticket(ticket=ticket, actor=teammate, suggested_files=["shop/shipping.py"])
    model.reply("implement", diff(FIX_SHIPPING, create("a.txt", "a\n"), create("b.txt", "b\n")))
    data, client = api.post(IMPLEMENT, ticket_id="SHOP-1"), client_as(teammate)
    url = f"/o/acme/changes/{data['message_id']}"

    client.post(f"{url}/drift/keep", {"subject": "a.txt"})
    assert status_of(Change.objects.get(), "drift") == "flag"
    assert "Kept by Teammate" in client.get(url).text
    client.post(f"{url}/drift/drop", {"subject": "b.txt"})

    revision = Change.objects.get(revision=2)
    assert (status_of(revision, "drift"), revision.files.count()) == ("pass", 2)


def test_the_third_minor_drift_stops_implement_all_which_then_goes_on(api, model, ticket, teammate):
    for number in range(4):
        create_subtask(parent=ticket, actor=teammate, title=f"Step {number}", suggested_files=[f"plan{number}.txt"])
    strays = [diff(create(f"stray{n}.txt", f"{n}\n"), decisions=[{"text": f"Choice {n}"}]) for n in range(3)]
    model.reply("implement", *strays, diff(create("plan3.txt", "x\n")))
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id="SHOP-1-1")["message_id"])

    stopped = api.post(IMPLEMENT, ticket_id="SHOP-1", action="implement_all")
    assert (statuses(stopped)["drift"], len(model.calls)) == ("block", 3)
    assert "- Choice 0\n- Choice 1" in model.calls[2].prompt
    assert api.refusal(409, APPROVE, message_id=stopped["message_id"])["code"] == "gate_blocked"

    whole = api.post(IMPLEMENT, ticket_id="SHOP-1", action="implement_all")
    assert (len(whole["suggestion"]["files"]), len(model.calls), statuses(whole)["drift"]) == (3, 4, "block")


def test_overlapping_changes_are_warned_of_on_both_pages(api, model, ticket, repository, client_as, teammate):
    create_ticket(repository=repository, actor=teammate, title="The same line")
    model.reply("implement", THE_FIX)
    first, second = (api.post(IMPLEMENT, ticket_id=key) for key in ("SHOP-1", "SHOP-2"))
    assert (statuses(first)["permissions"], statuses(second)["permissions"]) == ("pass", "flag")
    assert "SHOP-2 “The same line”" in client_as(teammate).get(first["url"]).text

    client_as(teammate).post(f"{second['url']}/reject")
    assert "Another open change" not in client_as(teammate).get(first["url"]).text


def test_a_repository_can_require_a_second_approver(api, api_as, model, ticket, client_as, maintainer):
    client_as(maintainer).post("/o/acme/code/shop/gates", {"second_approver": "on"})
    model.reply("implement", diff(FIX_SHIPPING, create("a.txt", "a\n")))
    first = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id="SHOP-1")["message_id"])
    client_as(maintainer).post(f"{first.get_absolute_url()}/drop", {"part": first.files.get(path="a.txt").pk})
    run_jobs()
    revision = Change.objects.get(revision=2)

    assert api.refusal(403, APPROVE, message_id=revision.pk)["code"] == "needs_another_approver"
    assert api_as(maintainer).post(APPROVE, message_id=revision.pk)["commit_sha"]


@pytest.fixture
def verified(connect, teammate):
    repository = connect(
        SHOP
        | {
            "tests/test_nothing.py": "def test_nothing():\n    assert True\n",
            "pytest.ini": "[pytest]\npythonpath = .\n",
        }
    )
    create_ticket(repository=repository, actor=teammate, title="Fifty ships free in shop/shipping.py")
    test = "from shop.shipping import shipping_cost\n\n\ndef test_fifty():\n    assert shipping_cost(50) == 0\n"
    return repository, diff(FIX_SHIPPING, create("tests/test_fifty.py", test))


@pytest.mark.slow
def test_only_a_verified_change_with_no_flags_opens_a_draft_and_only_where_allowed(api, model, verified):
    repository, proven = verified
    model.reply("implement", proven, proven | {"drift": [{"text": "A detour", "severity": "minor"}]}, THE_FIX, proven)
    assert api.post(IMPLEMENT, ticket_id="SHOP-1")["evidence"]["verdict"] == "verified"
    configure_rules(repository, automatic_draft=True)
    assert statuses(api.post(IMPLEMENT, ticket_id="SHOP-1"))["drift"] == "flag"
    assert api.post(IMPLEMENT, ticket_id="SHOP-1")["evidence"]["verdict"] == "unproven"
    assert not PullRequest.objects.exists()

    change = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id="SHOP-1")["message_id"])

    pull_request = PullRequest.objects.get()
    assert (pull_request.is_draft, "Not reviewed yet" in pull_request.body) == (True, True)
    assert "approved in QUAD" not in pull_request.body
    assert "Approved-by" not in change.approval.message
