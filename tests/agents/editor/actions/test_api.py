import pytest

from agents.context.models import AgentRules
from agents.editor.actions.models import ActionSettings
from gitops.models import Change
from tests.agents.editor.actions.shop import CART, DOCUMENTED, TEST_FILE, TESTS, fenced
from tests.support.models import CutOff
from tests.support.replies import APPROVE, diff, modify

pytestmark = pytest.mark.slow

KEY = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


def test_documenting_makes_an_ordinary_change(act, api, model, repository, remote, acme):
    ActionSettings.objects.create(repository=repository, documentation_rules="Never mention types.")
    AgentRules.objects.create(organization=acme, text="British spelling.")
    remote.commit({".ai/rules.md": "# Rules\n\nComments end with a full stop.\n"})
    model.reply("document", "The sum, with tax.")
    data = act("document", symbol="total")
    assert data["tree"]["shop/cart.py"].decode() == DOCUMENTED
    assert data["cost_usd"] > 0
    [call] = model.calls
    assert call.is_streamed
    assert all(told in call.prompt for told in ("Never mention types.", "British", "a full stop", "pytest 9.0"))
    assert (
        remote.read("shop/cart.py", api.post(APPROVE, message_id=data["message_id"])["branch"]).decode() == DOCUMENTED
    )


def test_an_old_comment_is_built_on_and_the_files_form_is_kept(act, model, remote):
    def saved(comment):
        return f'def f():\r\n    """{comment}"""\r\n    return "é"'.encode("utf-16")

    remote.commit({"old.py": saved("Old words.")}, branch="legacy")
    model.reply("document", "Old words, and new.")
    assert act("document", path="old.py", line=3, branch="legacy")["tree"]["old.py"] == saved("Old words, and new.")
    assert 'build on it:\n"""Old words."""' in model.calls[0].prompt


def test_a_bad_reply_is_sent_back_and_three_end_the_action(act, model):
    model.reply("document", CutOff("The sum"), "", "def total(prices):\n    return 0")
    assert "no comment" in act.refusal(422, "document", line=4)["message"]
    assert "cut off" in model.calls[1].prompt
    assert not Change.objects.exists()


@pytest.mark.parametrize(
    ("status", "action", "body", "cause"),
    [
        (404, "document", {"path": "nowhere.py", "line": 1}, "no file nowhere.py"),
        (404, "document", {"branch": "gone", "line": 1}, "no branch gone"),
        (400, "document", {"line": 2}, "no function or class"),
        (400, "document", {"line": 999}, "no line 999"),
        (400, "document", {"symbol": "missing"}, "defines nothing named missing"),
        (400, "document", {"path": "README.md", "line": 1}, "cannot read the language"),
        (400, "explain", {"line": 5, "end_line": 4}, "ends before it starts"),
        (400, "implement", {"symbol": "total"}, "already has a body"),
        (400, "generate-tests", {"path": "tests/test_tax.py"}, "is a test file"),
        (400, "simplify", {"path": "README.md"}, "is not Python"),
        (400, "complete", {}, "either `line`"),
        (404, "custom", {"name": "missing"}, "no custom action"),
    ],
)
def test_bad_input_is_refused_before_any_model_is_asked(act, model, status, action, body, cause):
    assert cause in act.refusal(status, action, **body)["message"]
    assert not model.calls


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_a_restricted_file_reaches_no_model(act, model, repository, remote, rule):
    remote.commit({".ai/prompts/review.md": "Review {{ file }}"})
    model.provider.is_local = False
    model.provider.save()
    setattr(repository, rule, "shop/cart.py")
    repository.save()
    for action in ("document", "generate-tests", "explain", "suggest-name", "implement", "complete", "custom"):
        assert act.refusal(409, action, line=8, name="review")["code"] == "restricted_file", action
    assert not model.calls


def test_explaining_shows_the_model_what_the_code_uses(act, model):
    model.reply("explain", "It adds **tax**.")
    data = act("explain", line=5)
    assert (data["content"], data["changed"]) == ("It adds **tax**.", False)
    assert "return price * (1 + RATE)" in model.calls[0].prompt


def test_a_suggested_name_feeds_the_rename_refactoring(act, api, model):
    offers = ["with_tax", "not valid", "class", "RATE", {"name": "gross", "reason": "The usual word"}, 7]
    model.reply("suggest_name", {"names": offers})
    [offer] = act("suggest-name", path="shop/tax.py", symbol="with_tax")["names"]
    assert (offer["name"], offer["reason"]) == ("gross", "The usual word")
    change = api.post("/api/ai/dev-agent/refactor", repository="shop", rename=offer["rename"])
    assert {file["path"] for file in change["suggestion"]["files"]} == {
        "shop/cart.py",
        "shop/tax.py",
        "tests/test_tax.py",
    }


def test_names_may_come_as_a_list(act, model):
    model.reply("suggest_name", "Some ideas:\n1. `gross_total` - includes tax\n2. **sum_with_tax**")
    assert [offer["name"] for offer in act("suggest-name", line=4)["names"]] == ["gross_total", "sum_with_tax"]


def test_implementing_fills_the_empty_function(act, model):
    model.reply("implement_function", fenced("def cheapest(prices):\n    return min(prices, default=None)\n"))
    written = act("implement", symbol="cheapest")["tree"]["shop/cart.py"].decode()
    assert written == CART.replace("raise NotImplementedError", "return min(prices, default=None)")


@pytest.mark.parametrize("keeps_original", [True, False])
def test_simplifying_needs_no_model_and_follows_the_setting(act, repository, maintainer, client_as, keeps_original):
    client, url = client_as(maintainer), "/o/acme/code/shop/settings"
    assert "Keep the original" in client.get(url).text
    client.post(f"{url}/actions", {"keeps_original": "on"} if keeps_original else {})
    data = act("simplify", symbol="can_ship")
    written = data["tree"]["shop/cart.py"].decode()
    assert "# QM-AGENT-SIMPLIFIED" in written
    assert "\n    if paid:\n" in written
    assert ("QM-AGENT-ORIGINAL:" in written) == keeps_original
    assert data["cost_usd"] == 0
    assert act("simplify", symbol="total")["changed"] is False


def test_a_commit_message_follows_the_repositorys_style(act, model, remote):
    remote.commit({"a.txt": "a"}, "fix: one")
    remote.commit({"b.txt": "b"}, "feat: two")
    remote.commit({"shop/cart.py": DOCUMENTED, ".env": "TOP=secret-value"}, "fix: three", branch="docs")
    model.reply("commit_message", "```\nDocument the total\n\nIt was unclear.\n```", "")
    assert act("commit-message", branch="docs")["message"] == "chore: document the total\n\nIt was unclear."
    assert "+    " + '"""The sum' in model.calls[0].prompt
    assert "secret-value" not in model.calls[0].prompt
    fallback = act("commit-message", branch="docs")
    assert (fallback["message"], fallback["is_fallback"]) == ("chore: update .env and cart.py", True)
    assert act.refusal(409, "commit-message", branch="main")["code"] == "no_change"


def test_a_change_gets_a_commit_message(act, model):
    model.reply("commit_message", "Simplify shipping")
    change = act("simplify", symbol="can_ship")
    assert act("commit-message", message_id=change["message_id"])["message"] == "Simplify shipping"


def test_completion_takes_a_position_or_unsaved_text(act, model):
    model.reply("complete", "    return sum(prices)")
    assert act("complete", line=5, column=12)["completion"] == "sum(prices)"
    assert "    return <CURSOR>sum(with_tax" in model.calls[0].prompt
    act("complete", path="new.py", before=f'TOKEN = "{KEY[:20]}', after=f'{KEY[20:]}"\n')
    assert KEY[:20] not in model.calls[1].prompt
    assert KEY[20:] not in model.calls[1].prompt


class TestGeneratingTests:
    def test_they_are_written_given_their_imports_and_run(self, act, model, suite):
        model.reply("generate_tests", fenced(TESTS))
        data = act("generate-tests", symbol="total")
        assert data["tree"]["tests/test_cart.py"].decode() == TEST_FILE
        assert (data["framework"], data["tests"]) == ("pytest", ["test_totals_with_tax"])
        assert (data["evidence"]["before"]["passed"], data["evidence"]["after"]["passed"]) == (1, 2)
        [call] = model.calls
        assert all(told in call.prompt for told in ("def with_tax", "def test_adds_a_fifth", "`shop.cart`", "pytest 9"))

    def test_a_fix_may_mend_the_tests_but_neither_gut_them_nor_touch_the_code(self, act, model, suite):
        wrong = "    assert total([10, 20]) == 30"
        model.reply("generate_tests", fenced(TESTS.replace("36", "30")))
        model.reply(
            "fix",
            diff(modify("shop/tax.py", ("RATE = 0.2", "RATE = 0"))),
            diff(modify("tests/test_cart.py", (wrong, "    total([10, 20])"))),
            diff(modify("tests/test_cart.py", (wrong, wrong.replace("30", "36")))),
        )
        data = act("generate-tests", symbol="total")
        assert [file["path"] for file in data["suggestion"]["files"]] == ["tests/test_cart.py"]
        assert data["tree"]["tests/test_cart.py"].decode() == TEST_FILE
        assert data["evidence"]["attempts"] == 2
        last = model.calls_to("fix")[-1].prompt
        assert "The code under test stays as it is" in last
        assert "no assertion is refused" in last

    def test_tests_that_stay_red_say_so(self, act, model, suite):
        model.reply("generate_tests", fenced(TESTS.replace("36", "30")))
        model.reply("fix", diff())
        data = act("generate-tests", symbol="total")
        assert data["evidence"]["verdict"] == "failed"
        assert "still fail" in data["summary"]

    @pytest.mark.parametrize("reply", ["", "I would rather not.", fenced("def test_total():\n    total([1])\n")])
    def test_a_useless_reply_leaves_nothing(self, act, model, reply):
        model.reply("generate_tests", reply)
        assert act.refusal(422, "generate-tests", symbol="total")["code"] == "unusable_reply"
        assert not Change.objects.exists()
