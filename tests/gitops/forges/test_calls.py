"""Each call that follows the opening of a pull request, on every forge."""

from dataclasses import asdict
from datetime import timedelta

import pytest
from django.utils import timezone

from gitops.forges import LineNote, forge_for
from gitops.forges.text import CUT_NOTICE, SIGNATURE
from gitops.models import Feedback, Outcome, PullRequest, Repository
from quad.encryption import Secret
from tests.support.remotes import BUG, FIX, SHOP

SHIPPING = "shop/shipping.py"
A_KEY = "sk-ant-" + "a1" * 12


@pytest.fixture
def forge(hosted, db):
    token = Secret.of(hosted.token)
    return forge_for(Repository(url=hosted.url, forge=hosted.forge, branch="main", token=token, operator_approved=True))


@pytest.fixture
def head(hosted):
    return hosted.commit({SHIPPING: SHOP[SHIPPING].replace(BUG, FIX)}, branch="fix")


def test_comments_and_reviews_are_read_and_answered(hosted, forge, head):
    number = hosted.open_pull_request("fix")
    writer, reader = hosted.new_account(), hosted.new_account(can_write=False)
    hosted.comment(number, f"Passing for QUAD{SIGNATURE}", by=reader)
    hosted.comment(number, "From the person who owns the token")
    hosted.review(number, "Nearly", [(SHIPPING, 6, "Name this")], by=writer, stance="changes_requested")
    hosted.review(number, "Not sent", [(SHIPPING, 6, "Not sent")], by=reader, stance="unsent")
    everything = forge.list_feedback(number)
    found = {item.body.split()[0]: item for item in everything if item.body}
    has_reviews = hosted.forge != "gitlab"  # There, a summary is a comment, and the verdict has no text or commit.
    assert {word: item.kind for word, item in found.items()} == {
        "Passing": "comment",
        "From": "comment",
        "Nearly": "review" if has_reviews else "comment",
        "Name": "line_comment",
    }
    assert not any(item.is_own for item in found.values())
    note = found["Name"]
    assert (note.author, note.path, note.line, note.side, note.commit) == (writer, SHIPPING, 6, "new", head)
    assert (FIX in note.diff_hunk) == has_reviews
    verdicts = [(item.author, item.stance, item.commit) for item in everything if item.kind == "review"]
    assert verdicts == [(writer, "changes_requested", head * has_reviews)]
    assert [forge.can_write(name) for name in (writer, "acme", reader, "nobody[bot]", "..", "")] == [True] * 2 + [
        False
    ] * 4

    forge.reply(Feedback(pull_request=PullRequest(number=number), **asdict(note)), f"Named it {A_KEY}")
    forge.reply(Feedback(pull_request=PullRequest(number=number), **asdict(found["Nearly"])), "😀" * 70_000)
    forge.post_review(number, head, "One thing", [LineNote(SHIPPING, 6, "This was fine", "old")])
    own = {item.body[:3]: item for item in forge.list_feedback(number) if item.is_own}
    assert (own["Nam"].thread, A_KEY in own["Nam"].body) == (note.thread, False)
    assert (own["😀😀😀"].kind, own["😀😀😀"].body.endswith(CUT_NOTICE)) == ("comment", True)
    assert (own["One"].body, own["One"].stance, len(own)) == ("One thing", "commented" * has_reviews, 4)
    assert (own["Thi"].line, own["Thi"].side) == (6, "old")
    assert forge.own_account() == "acme"


def test_drafts_forks_and_closed_ones_are_listed(hosted, forge, head):
    draft = forge.create_pull_request("fix", "A fix", "", draft=True)
    forge.update_pull_request(draft.number, "A better fix", "Why")
    stranger = hosted.new_account(can_write=False)
    forked = hosted.open_from_fork({"NOTES": "Mine"}, by=stranger, branch="fix")
    theirs, ours = forge.list_pull_requests()
    assert (ours.title, ours.body, ours.is_draft, ours.head_commit) == ("A better fix", "Why", True, head)
    assert (ours.head_branch, ours.base_branch, ours.is_from_fork) == ("fix", "main", False)
    assert (theirs.head_branch, theirs.is_from_fork, theirs.author) == (f"{stranger}:fix", True, stranger)
    assert [found.number for found in forge.find_pull_requests("fix")] == [draft.number]

    hosted.close(forked)
    hour = timedelta(hours=1)
    assert [found.state for found in forge.list_pull_requests(timezone.now() - hour)] == ["closed", "open"]
    assert [found.state for found in forge.list_pull_requests(timezone.now() + hour)] == ["open"]


def test_the_latest_of_each_status_is_read(hosted, forge):
    commit = hosted.git("rev-parse", "main")
    assert forge.list_checks(commit) == []
    hosted.set_status(commit, "lint", "pending")
    hosted.set_status(commit, "lint", "failure", "Two problems", "https://ci.example.com/1")
    hosted.set_status(commit, "docs", "success", url="javascript:alert(1)")
    hosted.set_status(commit, "slow", "pending")
    forge.post_status(commit, Outcome.PASSED, "Verified " * 50, "https://quad.example.com/1")
    found = {check.name: check for check in forge.list_checks(commit)}
    assert {name: (check.outcome, check.url) for name, check in found.items()} == {
        "lint": ("failed", "https://ci.example.com/1"),
        "docs": ("passed", ""),
        "slow": ("pending", ""),
        "QUAD": ("passed", "https://quad.example.com/1"),
    }
    assert forge.check_log(found["lint"].forge_id, found["lint"].url) == ""


def test_issues_are_listed_without_pull_requests(hosted, forge, head):
    hosted.open_issue("One", "Its text", ["Bug"])
    hosted.open_pull_request("fix")
    two, three = hosted.open_issue("Two", labels=["quad"]), hosted.open_issue("Three")
    hosted.edit_issue(two, state="closed")
    found = [(issue.number, issue.body, issue.is_open, issue.labels) for issue in forge.list_issues()]
    assert found == [(1, "Its text", True, ("Bug",)), (two, "", False, ("quad",)), (three, "", True, ())]
    assert forge.list_issues(changed_since=timezone.now() + timedelta(hours=1)) == []
    assert forge.get_issue(1).body == "Its text"
    forge.comment_on_issue(1, "A pull request is open")
    assert [(found.body, found.is_own) for found in forge.list_comments(1)] == [("A pull request is open", True)]
