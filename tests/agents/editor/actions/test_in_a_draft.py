"""The calls that the editor's script makes."""

import pytest

from agents.editor.actions.models import DraftAction
from agents.editor.commits import CommitOptions
from agents.editor.tasks import start_commit
from gitops.drafts.services import draft_on, read_file, read_text, write_text
from quad.core.errors import Conflict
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


@pytest.fixture
def script(client_as, teammate, draft):
    return Script(client_as(teammate), draft)


def test_typing_goes_on_while_an_action_runs(script, draft, model):
    model.reply("document", "The sum, with tax.")
    started = script.start("document")
    assert script.start("document") == started
    write_text(draft, "shop/cart.py", f"# One\n# Two\n# Three\n{CART}")
    assert list(script.finish(started)["files"]) == ["shop/cart.py"]
    assert read_text(draft, "shop/cart.py") == f"# One\n# Two\n# Three\n{DOCUMENTED}"
    assert (len(model.calls), DraftAction.objects.count()) == (1, 0)
    assert script.finish(started)["code"] == "not_found"


def test_an_edit_in_the_same_place_is_never_overwritten(script, draft, model):
    model.reply("implement_function", "return min(prices)")
    started = script.start("implement", line=8)
    write_text(draft, "shop/cart.py", mine := CART.replace("raise NotImplementedError", "return 0"))
    assert script.finish(started)["is_unplaced"]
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
    assert read_text(draft, "tests/test_cart.py") == TEST_FILE.replace("36", "60")
    assert len(model.calls) == 1


@pytest.mark.parametrize("reply", ["", "def test_nothing():\n    total([])\n", 401, None])
def test_a_failed_or_stopped_generation_leaves_no_file(script, draft, model, teammate, reply):
    model.reply("generate_tests", reply)
    started = script.start("generate-tests")
    assert read_text(draft, started["path"]) == ""
    if reply is None:
        cancel_job(job=Job.objects.get(pk=started["job_id"]), actor=teammate)
    assert script.finish(started)["discarded"] == "tests/test_cart.py"
    assert not draft.files.exists()


def test_a_rename_reaches_the_whole_draft(script, draft):
    write_text(draft, "new.py", "from shop.tax import with_tax\n\nwith_tax(1)\n")
    outcome = script.run("rename", path="shop/tax.py", symbol="with_tax", name="gross")
    assert set(outcome["files"]) == {"new.py", "shop/cart.py", "shop/tax.py", "tests/test_tax.py"}
    assert read_file(draft, "new.py").content == b"from shop.tax import gross\n\ngross(1)\n"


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


def test_the_empty_file_of_a_pending_action_is_not_committed(script, draft, teammate):
    write_text(draft, "notes.txt", "Mine\n")
    started, options = script.start("generate-tests"), CommitOptions("Add notes", "notes")
    with pytest.raises(Conflict, match=r"has yet to write tests/test_cart\.py"):
        start_commit(draft=draft, actor=teammate, options=options)
    cancel_job(job=Job.objects.get(pk=started["job_id"]), actor=teammate)
    script.finish(started)
    assert start_commit(draft=draft, actor=teammate, options=options).is_working
