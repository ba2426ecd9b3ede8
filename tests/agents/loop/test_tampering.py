"""A fix that alters a test which an earlier attempt added."""

import pytest

from agents.pipelines.next_steps.tasks import start_docs_update
from gitops.changes.services import Base, tree_of
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest
from quality.evidence.services import evidence_for, start_validation
from quality.review.services import submit_revision
from tests.agents.loop.shop import FIFTY, RED, charging, check, edit
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import BUG, FIX
from tests.support.replies import APPROVE, create, diff, modify

pytestmark = pytest.mark.slow

STRICT, LOOSE = check("fifty", 50, 0), check("fifty", 50, 1)
BENDS = diff(modify("tests/test_fifty.py", (STRICT, LOOSE)))


def by_hand(change, actor, files):
    revision = submit_revision(change, Base.of(change), tree_of(change).with_files(files), actor=actor, note="")
    run_jobs()
    return revision


def test_a_bent_test_proves_nothing_and_needs_a_reason(implement, api, teammate):
    data = implement(fixes=[BENDS])
    assert (data["evidence"]["verdict"], data["evidence"]["proofs"]) == ("tests_altered", [])
    assert data["evidence"]["alterations"] == ["In a fix: test_fifty was changed (tests/test_fifty.py)"]

    again = result_of(start_validation(data["change"], teammate, again=True))["evidence"]
    assert (again["verdict"], again["alterations"]) == ("tests_altered", data["evidence"]["alterations"])
    assert api.refusal(409, APPROVE, message_id=data["message_id"])["code"] == "tests_altered"
    api.post(APPROVE, message_id=data["message_id"], override_reason="Fifty costs one.", create_pr=True)
    assert "`tests_altered`" in PullRequest.objects.get().body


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
