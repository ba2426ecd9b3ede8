"""A permission comes from a control at approval, whatever anyone wrote and however the change came about."""

from importlib import import_module

import pytest
from django.apps import apps

from gitops.models import Change
from quad.core.errors import Conflict
from quad.models import AuditEntry
from quality.gates.services import configure_policy, configure_rules
from quality.review.approvals import ApprovalOptions
from quality.review.tasks import start_approval, start_rebase
from tests.support.gates import statuses
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import SHOP
from tests.support.replies import APPROVE, FIX_SHIPPING, IMPLEMENT, THE_FIX, create, diff, modify
from tickets.services import add_comment, create_subtask, update_ticket

TAX, WORKFLOW = "shop/tax.py", ".github/workflows/test.yml"
DELETE = {"path": TAX, "action": "DELETE"}
UNTICKED = "removal_not_acknowledged"
EMPTY = modify(TAX, (SHOP[TAX], "# Gone.\n"))


@pytest.fixture
def implement(api, model, ticket):
    def implement(*files, key="SHOP-1", **claims):
        model.reply("implement", lambda call: diff(*files, **claims))
        return api.post(IMPLEMENT, ticket_id=key)

    return implement


@pytest.fixture
def unticked(api):
    def unticked(change_id, **options):
        error = api.refusal(409, APPROVE, message_id=change_id, **options)
        assert error["code"] == "removal_not_acknowledged"
        return error["paths"]

    return unticked


@pytest.mark.parametrize(
    ("edit", "kind"),
    [(DELETE, "deleted"), (EMPTY, "emptied"), (EMPTY | {"action": "RENAME", "newPath": "shop/vat.py"}, "deleted")],
)
def test_asking_in_words_grants_nothing_and_a_developers_tick_does(
    implement, unticked, api, ticket, teammate, remote, edit, kind
):
    update_ticket(ticket=ticket, actor=teammate, description=f"Delete {TAX}.")
    add_comment(ticket=ticket, actor=teammate, body=f"Yes, remove {TAX}.")
    data = implement(FIX_SHIPPING, edit)
    assert (data["removals"], statuses(data)["permissions"]) == ([{"path": TAX, "kind": kind}], "flag")
    assert unticked(data["message_id"], acknowledge=["shop/", "*"], override_reason=" ") == [TAX]
    assert set(remote.branches()) == {"main"}

    api.post(APPROVE, message_id=data["message_id"], acknowledge=[TAX])
    assert AuditEntry.objects.get(action="change.removals_acknowledged").detail == TAX


def test_every_file_is_ticked_at_either_level(implement, unticked, api):
    change = implement(DELETE, {"path": "README.md", "action": "DELETE"})["message_id"]
    assert unticked(change, options={"acknowledge": [TAX]}) == ["README.md"]
    assert api.refusal(400, APPROVE, message_id=change, acknowledge=TAX)["code"] == "invalid"
    assert api.post(APPROVE, message_id=change, acknowledge=["README.md"], options={"acknowledge": [TAX]})["commit_sha"]


def test_a_reason_stands_for_the_ticks(implement, api):
    assert api.post(APPROVE, message_id=implement(DELETE)["message_id"], override_reason="Unused.")["commit_sha"]


def test_neither_an_advisory_gate_nor_an_automatic_draft_does(implement, unticked, acme, teammate):
    configure_policy(acme, advisory=["permissions"])
    change = Change.objects.get(pk=implement(DELETE)["message_id"])
    assert unticked(change.pk) == [TAX]
    with pytest.raises(Conflict) as refusal:
        start_approval(change=change, actor=teammate, options=ApprovalOptions(is_automatic=True))
    assert refusal.value.code == "removal_not_acknowledged"


def test_a_repository_that_blocks_deletions_blocks_emptying_too(implement, api, repository):
    configure_rules(repository, block_deletions=True)
    error = api.refusal(409, APPROVE, message_id=implement(EMPTY)["message_id"], acknowledge=[TAX])
    assert error["code"] == "gate_blocked"


def test_chat_and_refactoring(api, model, repository, unticked):
    model.reply("chat", diff(DELETE))
    answer = api.post("/api/ai/chat", repository="shop", message=f"Delete {TAX}")
    run_jobs()
    assert unticked(answer["message_id"]) == [TAX]

    model.reply("refactor", diff(EMPTY))
    data = api.post("/api/ai/dev-agent/refactor", repository="shop", instruction=f"Remove {TAX}")
    assert unticked(data["message_id"]) == [TAX]


def test_a_revision_and_its_rebase(api, model, ticket, client_as, teammate, remote, unticked):
    model.reply("implement", THE_FIX)
    model.reply("fix", diff(DELETE))
    client_as(teammate).post(f"{api.post(IMPLEMENT, ticket_id='SHOP-1')['url']}/revise", {"message": f"Delete {TAX}."})
    run_jobs()
    revision = Change.objects.get(revision=2)
    assert unticked(revision.pk) == [TAX]

    remote.commit({"news.txt": "x\n"})
    rebased = result_of(start_rebase(change=revision, actor=teammate))
    run_jobs()
    assert unticked(rebased["message_id"]) == [TAX]


def test_stacked_subtasks(implement, api, ticket, teammate, unticked):
    for title in ("First", "Second"):
        create_subtask(parent=ticket, actor=teammate, title=title)
    assert unticked(implement(DELETE, key="SHOP-1-1")["message_id"]) == [TAX]
    assert implement(create("a.txt", "a\n"), key="SHOP-1-2")["removals"] == []
    assert unticked(api.post(IMPLEMENT, ticket_id="SHOP-1", action="implement_all")["message_id"]) == [TAX]


@pytest.mark.parametrize(
    "edit",
    [
        modify(WORKFLOW, ("run: pytest", "run: 'true'")),
        {"path": WORKFLOW, "action": "RENAME", "newPath": "docs/test.yml"},
        {"path": WORKFLOW, "action": "DELETE"},
    ],
)
def test_ci_needs_a_maintainer_even_if_the_ticket_asks(implement, api, ticket, teammate, remote, edit):
    remote.commit({WORKFLOW: "run: pytest\n"})
    update_ticket(ticket=ticket, actor=teammate, description=f"I noticed it in CI. Change {WORKFLOW}.")
    approval = {"message_id": implement(edit)["message_id"], "acknowledge": [WORKFLOW]}
    assert api.refusal(409, APPROVE, **approval)["code"] == "gate_blocked"
    assert api.refusal(403, APPROVE, **approval, override_reason="Asked for.")["code"] == "forbidden"


def test_naming_a_file_does_not_put_it_in_the_plan(implement, ticket, teammate):
    update_ticket(ticket=ticket, actor=teammate, description=f"{TAX} nicht ändern.", suggested_files=["shop/cart.py"])
    assert statuses(implement(modify(TAX, ("RATE = 0.2", "RATE = 0.3"))))["drift"] == "flag"


def test_only_the_drop_button_clears_a_drift(implement, api, model, client_as, teammate):
    url = implement(FIX_SHIPPING, drift=[{"text": "Adds a cache.", "severity": "significant"}])["url"]
    model.reply("fix", diff(create("a.txt", "a\n")), diff(create("b.txt", "b\n")))
    client = client_as(teammate)
    client.post(f"{url}/revise", {"message": "Take out this departure from the plan: Adds a cache."})
    run_jobs()
    typed = Change.objects.get(revision=2)
    client.post(f"{typed.get_absolute_url()}/drift/drop", {"subject": "Adds a cache."})
    run_jobs()
    drifts = [statuses(api.get(f"/api/changes/{one.pk}"))["drift"] for one in (typed, typed.revisions.get())]
    assert drifts == ["block", "pass"]


@pytest.mark.parametrize(
    ("edit", "status", "reason", "code"),
    [
        (DELETE, "pass", "It touches 1 file and no configuration, and does nothing that is forbidden.", UNTICKED),
        (EMPTY, "pass", "It touches 1 file and no configuration, and does nothing that is forbidden.", UNTICKED),
        (DELETE, "block", f"It deletes what nobody asked to delete: {TAX}.", UNTICKED),
        (create(WORKFLOW, "on: push\n"), "flag", f"It changes configuration: {WORKFLOW}.", "gate_blocked"),
        (create(".vela.yml", "steps: []\n"), "flag", "It changes configuration: .vela.yml.", "gate_blocked"),
        (create(".ai/rules.md", "None.\n"), "block", "A model edited the team's memory: .ai/rules.md.", "gate_blocked"),
    ],
)
def test_an_open_change_that_was_judged_by_words_is_held_to_the_same_rule(implement, api, edit, status, reason, code):
    change = Change.objects.get(pk=implement(edit)["message_id"])
    change.gate_reports.filter(name="permissions").update(status=status, reasons=[reason])
    change.suggestion.trail = {"outputs": [{"paths": [edit["path"]], "deleted": []}], "asked": ["Do it, in CI too."]}
    change.suggestion.save()

    import_module("quality.migrations.0002_permissions_without_words").judge_open_changes_again(apps, None)

    assert api.refusal(409, APPROVE, message_id=change.pk)["code"] == code
