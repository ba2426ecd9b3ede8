"""Indirect ways in which restricted files, or parts of secrets, could reach a model."""

from types import SimpleNamespace

import pytest

from agents.context import brief, parts
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.edits.errors import excerpt
from indexing.search.context import select_context
from quality.evidence.services import alterations_between
from tests.support.remotes import SHOP
from tests.support.replies import ANALYZE, IMPLEMENT, THE_FIX, analysis, diff
from tickets.services import create_ticket

TOKEN = f"ghp_{'a1B2c3' * 6}"


def work_on(repository, actor):
    return RunContext(SimpleNamespace(actor=actor), None, Base.head_of(repository), "")


def test_subtasks_planned_from_a_local_only_file_stay_local(api, connect, fleet, teammate):
    repository = connect(SHOP, local_only="shop/tax.py")
    ticket = create_ticket(repository=repository, actor=teammate, title="Rework shop/tax.py")
    fleet.add("ollama", is_local=True).reply("analyze", analysis("Table"))

    api.post(ANALYZE, ticket_id=ticket.key)

    subtask = ticket.subtasks.get()
    assert parts.ticket_part(subtask).paths == ("shop/tax.py",)
    assert parts.ticket_part(ticket, plan=[subtask]).paths == ("shop/tax.py",)
    assert parts.ticket_part(ticket).paths == ()


def test_a_local_only_file_cannot_be_renamed_out_of_its_rule(api, connect, fleet, teammate):
    create_ticket(repository=connect(SHOP, local_only="shop/tax.py"), actor=teammate, title="Move shop/tax.py")
    local = fleet.add("ollama", is_local=True)
    local.reply("implement", diff({"path": "shop/tax.py", "action": "RENAME", "newPath": "shop/vat.py"}), THE_FIX)

    data = api.post(IMPLEMENT, ticket_id="SHOP-1")

    assert [file["path"] for file in data["suggestion"]["files"]] == ["shop/shipping.py"]
    assert "moving it to shop/vat.py would expose it" in local.calls[1].prompt


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_subjects_of_commits_that_touch_restricted_files_are_left_out(connect, remote, teammate, rule):
    remote.commit({"vault/deal.py": "PRICE = 9\n"}, "Price the Zebra deal")
    remote.commit({"README.md": "# The shop\n"}, "Retitle the manual")
    instructions = brief.agent_instructions(work_on(connect(remote, **{rule: "vault/"}), teammate))
    assert "Retitle the manual" in instructions
    assert "Zebra" not in instructions


def test_a_file_that_may_not_be_sent_takes_none_of_the_budget(repository):
    def chosen(**options):
        context = select_context(repository, "shipping_cost", budget_tokens=60, **options)
        return {found.path for found in context.excerpts}

    assert "shop/shipping.py" in chosen()
    others = chosen(may_send=lambda path: path != "shop/shipping.py")
    assert others
    assert "shop/shipping.py" not in others


def test_a_long_diff_is_masked_before_it_is_cut(repository, teammate, monkeypatch):
    monkeypatch.setattr(parts, "MAX_DIFF_LENGTH", 60)
    ctx = work_on(repository, teammate)
    tree = ctx.base.tree()
    [part] = parts.diff_parts(ctx, tree, tree.with_files({"a.txt": f"{TOKEN}\n".encode()}))
    assert "a1B2c3" not in part.text


def test_an_alteration_is_masked_before_it_is_cut(repository):
    before = Base.head_of(repository).tree().with_files({"tests/test_a.py": b"def test_a():\n    assert 1\n"})
    added = f"sign_in_to_the_forge_with_this('{TOKEN}')\n".encode()
    [alteration] = alterations_between(
        before, before.with_files({"tests/test_a.py": before["tests/test_a.py"] + added})
    )
    assert "sign_in_to_the_forge" in alteration
    assert "a1B2c3" not in alteration


def test_a_refusal_quotes_no_half_of_a_word():
    assert [excerpt(f"token = {TOKEN}", 20), excerpt("one two three", 7)] == ["token =…", "one two…"]
