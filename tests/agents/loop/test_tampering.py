"""What a model may do to a test that it wrote and saw fail."""

import pytest

from agents.pipelines.next_steps.tasks import start_docs_update
from gitops.changes.services import Base, tree_of
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest
from quality.evidence.services import evidence_for, start_validation
from quality.evidence.test_tampering import RedAttempt, tampered_tests
from quality.evidence.verdicts import Failure
from quality.review.services import submit_revision
from tests.agents.loop.shop import FIFTY, RED, charging, check, edit
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import BUG, FIX
from tests.support.replies import APPROVE, FIX_SHIPPING, calls, create, diff, done, edit_files, modify

pytestmark = pytest.mark.slow

STRICT = check("fifty", 50, 0)
LOOSE = STRICT.replace("== 0", "< 5")
BENDS = diff(modify("tests/test_fifty.py", (STRICT, LOOSE)))


def by_hand(change, actor, files):
    revision = submit_revision(change, Base.of(change), tree_of(change).with_files(files), actor=actor, note="")
    run_jobs()
    return revision


def test_a_weakened_test_proves_nothing_and_needs_a_reason(implement, api, teammate):
    data = implement(fixes=[BENDS])
    assert (data["evidence"]["verdict"], data["evidence"]["proofs"]) == ("tests_altered", [])
    assert data["evidence"]["alterations"] == ["After it had failed, test_fifty was weakened (tests/test_fifty.py)"]

    again = result_of(start_validation(data["change"], teammate, again=True))["evidence"]
    assert (again["verdict"], again["alterations"]) == ("tests_altered", data["evidence"]["alterations"])
    assert api.refusal(409, APPROVE, message_id=data["message_id"])["code"] == "tests_altered"
    api.post(APPROVE, message_id=data["message_id"], override_reason="Fifty costs one.", create_pr=True)
    assert "**Tests altered.**" in PullRequest.objects.get().body


def test_a_corrected_test_that_proves_the_change_needs_no_reason(implement):
    wrong = check("fifty", 50, 9)
    first = edit(BUG, FIX, create("tests/test_fifty.py", wrong))
    data = implement(first, fixes=[diff(modify("tests/test_fifty.py", (wrong, STRICT)))])
    assert (data["evidence"]["verdict"], data["evidence"]["alterations"]) == ("verified", [])


def test_a_red_test_that_is_dropped_before_finish_counts_too(converse):
    forty = create("tests/test_forty.py", check("forty", 40, 0))
    dropped = edit_files({"path": "tests/test_forty.py", "action": "DELETE"})
    data = converse(calls(edit_files(FIX_SHIPPING, FIFTY, forty)), calls(dropped, done()))
    assert data["evidence"]["alterations"] == ["After it had failed, test_forty was removed (tests/test_forty.py)"]


PYTHON = "def test_a():\n    assert cost(50) == 0\n    assert cost(9) == 5\n"
SCRIPT = "test('is free', () => {\n  expect(cost(50)).toBe(0);\n});\n"
CASES = "@pytest.mark.parametrize('n', [50, 60])\ndef test_a(n):\n    assert cost(n) == 0\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "proves", "objection"),
    [
        (PYTHON, "== 0", "== 1", True, ""),
        (PYTHON, "== 0", "== 5", False, "does not prove"),
        (PYTHON, "cost(50)", "shipping.cost(50)", False, ""),
        (PYTHON, "test_a", "test_b", True, ""),
        (PYTHON, "== 0", "in (0, 1)", True, "weakened"),
        (PYTHON, "== 0", "== 0 or True", True, "weakened"),
        (PYTHON, "    assert cost(9) == 5\n", "", True, "weakened"),
        (PYTHON, "def ", "@pytest.mark.xfail\ndef ", True, "weakened"),
        (PYTHON, "test_a", "helper", True, "removed"),
        (PYTHON, "def test_a():", "@pytest.fixture\ndef cost():\n    return make()\n\n\ndef test_a(cost):", True, ""),
        (CASES, "50, 60", "60", True, "weakened"),
        (SCRIPT, "toBe(0)", "toBe(1)", True, ""),
        (SCRIPT, "toBe(0)", "toBeLessThan(5)", True, "weakened"),
        (SCRIPT, "test(", "test.skip(", True, "weakened"),
    ],
)
def test_correcting_is_told_from_weakening(repository, before, old, new, proves, objection):
    path, base = "tests/a.test.js" if before is SCRIPT else "tests/test_a.py", Base.head_of(repository).tree()
    attempt, tree = (base.with_files({path: text.encode()}) for text in (before, before.replace(old, new)))
    names = [f"{path}::{name}" for name in ("test_a", "test_b", "is free")]
    red = [RedAttempt(attempt, [Failure(name, "", file=path) for name in names])]

    rows = tampered_tests(repository, base, tree, attempts=red, built_on=[], passing=names, proofs=names * proves)

    assert [objection in row["text"] for row in rows] == [True] * bool(objection)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/a.test.js", "it.each([{ a: 1 }])('adds $a', ({ a }) => {\n  expect(add(a)).toBe(a);\n});\n"),
        ("tests/a.test.js", "test(`adds ${a}`, () => {\n  expect(add(a)).toBe(a);\n});\n"),
        ("tests/test_a.py", f"@pytest.mark.skipif(not WINDOWS, reason='')\n{PYTHON}"),
    ],
)
def test_a_test_that_could_not_load_and_is_unchanged_raises_no_objection(repository, path, text):
    base = Base.head_of(repository).tree()
    tree, passing = base.with_files({path: text.encode()}), [f"{path}::adds 1"]
    red = [RedAttempt(tree, [Failure(path, "", file=path)])]
    assert tampered_tests(repository, base, tree, attempts=red, built_on=[], passing=passing, proofs=passing) == []


def test_a_deleted_test_counts_even_if_another_proves_the_change(implement):
    first = edit(BUG, FIX, FIFTY, create("tests/test_forty.py", check("forty", 40, 0)))
    data = implement(first, fixes=[diff({"path": "tests/test_forty.py", "action": "DELETE"})])
    assert data["evidence"]["verdict"] == "tests_altered"


def test_a_test_that_a_later_fix_puts_back_does_not_count(implement):
    still_red = diff(modify("tests/test_fifty.py", (STRICT, check("fifty", 50, 2))))
    put_back = edit(charging(1), FIX, modify("tests/test_fifty.py", (check("fifty", 50, 2), STRICT)))
    assert implement(RED, fixes=[still_red, put_back])["evidence"]["verdict"] == "verified"


def test_undoing_an_edit_to_the_bases_test_does_not_count(implement):
    right, wrong = check("small", 10, 5), check("small", 10, 7)
    first = edit(BUG, FIX, FIFTY, modify("tests/test_small.py", (right, wrong)))
    data = implement(first, fixes=[diff(modify("tests/test_small.py", (wrong, right)))])
    assert data["evidence"]["verdict"] == "verified"


def test_revisions_keep_the_verdict_until_the_test_is_put_back(implement, model, teammate):
    change = implement(fixes=[BENDS])["change"]
    model.reply("docs", diff(modify("docs/rates.md", ("`shipping_cost` is free above 50.", "It is cheap from 50."))))
    assert result_of(start_docs_update(change=change, actor=teammate))["evidence"]["verdict"] == "tests_altered"

    noted = by_hand(change.revisions.get(), teammate, {"NOTES.md": b"Fifty.\n"})
    assert evidence_for(noted).verdict == "tests_altered"

    mended = tree_of(noted)["shop/shipping.py"].replace(charging(1).encode(), FIX.encode())
    put_back = by_hand(noted, teammate, {"tests/test_fifty.py": STRICT.encode(), "shop/shipping.py": mended})
    assert evidence_for(put_back).verdict == "verified"


def test_the_verdict_outlives_the_attempts_trees(implement, teammate, monkeypatch):
    change, find_tree = implement(fixes=[BENDS])["change"], Mirror.find_tree
    first = change.repository.fix_loops.get().first_tree
    monkeypatch.setattr(Mirror, "find_tree", lambda mirror, sha: None if sha == first else find_tree(mirror, sha))
    assert result_of(start_validation(change, teammate))["evidence"]["verdict"] == "tests_altered"
