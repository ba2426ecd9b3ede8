"""The calls that the editor's script makes."""

import pytest

from agents.editor.actions.models import DraftAction
from gitops.drafts.services import discard_file, draft_on, read_file, read_text, write_text
from quad.jobs.models import Job
from quad.jobs.services import cancel_job
from tests.agents.editor.actions.shop import CART, DOCUMENTED, TEST_FILE, TESTS, fenced
from tests.support.jobs import run_jobs


@pytest.fixture
def draft(teammate, repository):
    return draft_on(teammate, repository)


class Script:
    def __init__(self, client, draft):
        self.client, self.url = client, f"/o/acme/drafts/{draft.pk}/actions"

    def start(self, action, **fields):
        return self.client.post(
            f"{self.url}/start", {"action": action, "path": "shop/cart.py", "line": 4} | fields
        ).json()

    def finish(self, started):
        run_jobs()
        return self.client.post(f"{self.url}/finish", {"job_id": started["job_id"]}).json()

    def run(self, action, **fields):
        return self.finish(self.start(action, **fields))

    def on_proposal(self, outcome, call):
        return self.client.post(self.url.replace("actions", f"proposals/{outcome['proposal']}/{call}")).json()


@pytest.fixture
def script(client_as, teammate, draft):
    return Script(client_as(teammate), draft)


def test_typing_goes_on_while_an_action_runs(script, draft, model):
    model.reply("document", "The sum, with tax.")
    started = script.start("document")
    assert script.start("document") == started
    write_text(draft, "shop/cart.py", f"# One\n# Two\n# Three\n{CART}")
    outcome = script.finish(started)
    assert "The sum, with tax." in script.on_proposal(outcome, "diff")["html"]
    assert list(script.on_proposal(outcome, "accept")["lines"]) == ["shop/cart.py"]
    assert read_text(draft, "shop/cart.py") == f"# One\n# Two\n# Three\n{DOCUMENTED}"
    assert (len(model.calls), DraftAction.objects.count()) == (1, 0)
    assert script.finish(started)["code"] == "not_found"


def test_an_edit_in_the_same_place_is_never_overwritten(script, draft, model):
    model.reply("implement_function", "return min(prices)")
    started = script.start("implement", line=8)
    write_text(draft, "shop/cart.py", mine := CART.replace("raise NotImplementedError", "return 0"))
    outcome = script.finish(started)
    diff = script.on_proposal(outcome, "diff")
    assert (diff["can_accept"], "shop/cart.py (the same lines changed" in diff["html"]) == (False, True)
    assert script.on_proposal(outcome, "accept")["code"] == "edited_since"
    assert read_text(draft, "shop/cart.py") == mine


def test_an_action_outlives_a_reload(script, model):
    model.reply("explain", "<script>alert(1)</script> **Adds.**")
    started = script.start("explain")
    run_jobs()
    assert script.client.get(script.url).json()["pending"] == [started]
    html = script.finish(started)["html"]
    assert "<strong>Adds.</strong>" in html
    assert "<script>" not in html


def test_tests_run_on_the_draft_and_are_not_blamed_for_it(script, draft, model, suite):
    write_text(draft, "shop/tax.py", "def with_tax(price):\n    return price * 2\n")
    model.reply("generate_tests", fenced(TESTS.replace("36", "60")))
    outcome = script.run("generate-tests")
    assert outcome["tone"] == "ok", outcome
    assert read_text(draft, "tests/test_cart.py") is None
    script.on_proposal(outcome, "accept")
    assert read_text(draft, "tests/test_cart.py") == TEST_FILE.replace("36", "60")
    assert len(model.calls) == 1


@pytest.mark.parametrize("reply", ["", "def test_nothing():\n    total([])\n", 401, None])
def test_a_failed_or_stopped_generation_leaves_no_file(script, draft, model, teammate, reply):
    model.reply("generate_tests", reply)
    started = script.start("generate-tests")
    assert not draft.files.exists()
    if reply is None:
        cancel_job(job=Job.objects.get(pk=started["job_id"]), actor=teammate)
    assert script.finish(started)["tone"] == ("info" if reply is None else "bad")
    assert (draft.files.count(), draft.proposals.count()) == (0, 0)


def test_a_rename_is_accepted_in_all_of_its_files_or_in_none(script, draft):
    write_text(draft, "new.py", mine := "from shop.tax import with_tax\n\nwith_tax(1)\n")
    outcome, paths = script.run("rename", path="shop/tax.py", symbol="with_tax", name="gross"), {"new.py"}
    paths |= {"shop/cart.py", "shop/tax.py", "tests/test_tax.py"}
    assert all(path in script.on_proposal(outcome, "diff")["html"] for path in paths)
    write_text(draft, "shop/cart.py", f"{CART}# Mine\n")

    refusal = script.on_proposal(outcome, "accept")

    assert (refusal["code"], "you have edited shop/cart.py since" in refusal["message"]) == ("edited_since", True)
    assert (draft.files.count(), read_text(draft, "new.py")) == (2, mine)
    assert script.on_proposal(outcome, "diff")["can_accept"]
    assert set(script.on_proposal(outcome, "accept")["lines"]) == paths
    assert read_file(draft, "new.py").content == b"from shop.tax import gross\n\ngross(1)\n"
    assert read_text(draft, "shop/cart.py") == f"{CART}# Mine\n".replace("with_tax", "gross")
    assert script.on_proposal(outcome, "reject")["code"] == "already_decided"


def test_a_file_that_an_action_renamed_comes_back_when_it_is_discarded(script, draft):
    outcome = script.run("rename", path="shop/tax.py", symbol="with_tax", name="tax")
    script.on_proposal(outcome, "accept")
    outcome = script.run("rename", path="shop/tax.py", symbol="tax", name="vat")
    assert "shop/tax.py → shop/vat.py" in script.on_proposal(outcome, "diff")["html"]

    assert script.on_proposal(outcome, "accept")["moves"] == {"shop/tax.py": "shop/vat.py"}

    discard_file(draft, "shop/vat.py")
    assert "def with_tax" in read_text(draft, "shop/tax.py")


def test_the_markers_are_explained_and_rejecting_leaves_nothing(script, draft, client_as, maintainer):
    outcome = script.run("simplify", line=14)
    html = script.on_proposal(outcome, "diff")["html"]
    assert all(words in html for words in ("QM-AGENT-ORIGINAL heads the old code", "does not simplify it again"))
    for call in ("diff", "accept", "reject"):
        assert Script(client_as(maintainer), draft).on_proposal(outcome, call)["code"] == "not_found"

    assert script.on_proposal(outcome, "reject")["state"].items() >= {"files": [], "proposals": []}.items()

    assert script.on_proposal(outcome, "accept")["code"] == "already_decided"


def test_a_prompt_in_the_draft_goes_to_the_chat(script, draft, model):
    write_text(draft, ".ai/prompts/find-bugs.md", "Find bugs in {{ symbol }}")
    assert script.client.get(script.url).json()["custom"] == [{"name": "find-bugs", "title": "Find bugs"}]
    assert script.run("custom", name="find-bugs")["chat"] == "Find bugs in total"


def test_a_local_only_file_is_not_handed_to_the_chat(script, draft, model, repository):
    model.provider.is_local = True
    model.provider.save()
    repository.local_only = "shop/"
    repository.save()
    write_text(draft, ".ai/prompts/ask.md", "{{ file }}")
    model.reply("custom_action", "Fine.")
    outcome = script.run("custom", name="ask")
    assert (outcome["content"], "chat" in outcome) == ("Fine.", False)


def test_a_place_that_will_not_do_is_refused_at_once(script):
    assert script.start("document", line=2)["code"] == "no_symbol"
    assert "no valid line" in script.start("document", line="x")["message"]
    assert "no such action" in script.start("dance")["message"]
    assert not Job.objects.filter(kind="agents.editor_action").exists()


def test_a_colleague_cannot_act_on_the_draft(client_as, maintainer, draft):
    assert Script(client_as(maintainer), draft).start("explain")["code"] == "not_found"
