import pytest

from agents.editor import commits
from gitops.drafts.services import write_text
from gitops.git.commands import GitError
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, EditorDraft, PullRequest
from gitops.repositories.services import sync_repository
from quad.jobs.services import cancel_job, resume_job
from quad.models import Job
from quality.evidence.services import evidence_for
from tests.support.jobs import finish
from tests.support.remotes import BUG, FIX
from tests.support.replies import APPROVE


def test_a_commit_is_an_approved_change_whose_evidence_follows(desk, remote, teammate, ticket):
    main = remote.branches()["main"]
    desk.edit("shop/shipping.py", BUG, FIX)
    desk.post("rename", path="README.md", new_path="docs/README.md")

    made = desk.result("commit", message="Ship fifty free\n\nAs agreed.", new_branch="feature/free", ticket=ticket.key)

    assert remote.branches() == {"main": main, "feature/free": made["commit_sha"]}
    assert remote.git("log", "-1", "--format=%an|%B", "feature/free") == (
        "Teammate|Ship fifty free\n\nAs agreed.\n\nTicket: SHOP-1\nApproved-by: Teammate <teammate@example.com>"
    ).replace("SHOP-1", ticket.key)
    change = ticket.changes.get()
    assert (change.state, change.approval.approver) == ("approved", teammate.user)
    assert sorted(file.action for file in change.files.all()) == ["MODIFY", "RENAME"]
    assert evidence_for(change).pk
    ticket.refresh_from_db()
    assert ticket.status == "in_progress"
    assert desk.state.items() >= {"branch": "feature/free", "files": [], "is_ahead": True, "ticket": ticket.key}.items()


def test_the_default_branch_never_takes_a_commit(desk, remote):
    before = remote.branches()
    assert desk.post("commit", 409, message="Nothing", new_branch="x")["code"] == "no_change"
    desk.edit("README.md", "Shop", "Store")

    assert desk.post("commit", 400, message="Rename")["code"] == "default_branch"
    for name, status, code in [
        ("main", 400, "default_branch"),
        ("MAIN", 400, "default_branch"),
        ("main/sub", 409, "branch_taken"),
        ("-x", 400, "invalid_branch"),
        ("a..b", 400, "invalid_branch"),
    ]:
        assert desk.post("commit", status, message="Rename", new_branch=name)["code"] == code
    assert "commit message" in desk.post("commit", 400, message=" \n", new_branch="x")["message"]
    assert remote.branches() == before
    assert not Job.objects.filter(kind="agents.editor.commit").exists()


def test_a_secret_or_a_syntax_error_is_shown_before_anything_is_pushed(desk, remote):
    desk.edit("shop/tax.py", "def with_tax(price):", "def with_tax(price)")

    refused = desk.job("commit", message="Oops", new_branch="oops")

    assert [(found["path"], found["kind"]) for found in refused.error["findings"]] == [("shop/tax.py", "syntax_error")]
    assert list(remote.branches()) == ["main"]
    assert not Change.objects.exists()
    assert desk.result("commit", message="Oops", new_branch="oops", despite_findings="")["branch"] == "oops"


def test_a_moved_branch_is_noticed_and_the_draft_carried_over(feature_desk, remote):
    desk = feature_desk
    desk.edit("NOTES.md", "one", "ONE")
    theirs = remote.commit({"NOTES.md": "one\ntwo\nthree\nfour\nFIVE\n"}, branch="feature/notes")

    assert desk.job("commit", message="Shout").error["code"] == "branch_moved"
    assert desk.state["has_moved"]
    assert desk.post("update")["conflicts"] == []
    desk.result("commit", message="Shout")

    assert remote.read("NOTES.md", "feature/notes") == b"ONE\ntwo\nthree\nfour\nFIVE\n"
    assert remote.git("rev-parse", "feature/notes^") == theirs


def test_edits_at_odds_are_marked_and_hold_the_commit_until_settled(feature_desk, remote):
    desk = feature_desk
    desk.edit("NOTES.md", "two", "mine")
    desk.edit("README.md", "Shop", "Kept")
    remote.commit({"NOTES.md": "one\ntheirs\nthree\nfour\nfive\n", "README.md": None}, branch="feature/notes")
    sync_repository(desk.draft.repository)

    assert desk.post("update")["conflicts"] == ["NOTES.md", "README.md"]

    marked = "<<<<<<< your draft\nmine\n=======\ntheirs\n>>>>>>> feature/notes\n"
    assert desk.statuses == {"NOTES.md": "conflict", "README.md": "new"}
    assert desk.post("commit", 409, message="Both")["code"] == "unresolved"
    desk.edit("NOTES.md", marked, "both\n")
    desk.result("commit", message="Both")
    assert remote.read("README.md", "feature/notes") == b"# Kept\n"


def test_a_colleagues_edits_follow_a_file_that_the_draft_has_renamed(feature_desk, remote):
    desk = feature_desk
    desk.post("rename", path="NOTES.md", new_path="TODO.md")
    desk.post("rename", path="README.md", new_path="ABOUT.md")
    desk.edit("TODO.md", "one", "ONE")
    remote.commit({"NOTES.md": "one\ntwo\nthree\nfour\nFIVE\n", "README.md": "# Theirs\n"}, branch="feature/notes")
    sync_repository(desk.draft.repository)

    assert desk.post("update")["conflicts"] == []

    assert desk.statuses == {"ABOUT.md": "renamed", "TODO.md": "renamed"}
    assert (desk.text("TODO.md"), desk.text("ABOUT.md")) == ("ONE\ntwo\nthree\nfour\nFIVE\n", "# Theirs\n")


def test_a_draft_outlives_its_branch(feature_desk, remote, desk_at):
    feature_desk.edit("README.md", "Shop", "Store")
    remote.git("branch", "-D", "feature/notes")
    sync_repository(repository := feature_desk.draft.repository)
    desk = desk_at(repository, "feature/notes")

    assert desk.state["is_gone"]
    assert {"name": "feature/notes", "head": "", "has_draft": True}.items() <= desk.get("branches")["branches"][
        1
    ].items()
    desk.post("update")
    desk.result("commit", message="Rename")

    assert remote.git("rev-parse", "feature/notes^") == remote.branches()["main"]


def test_a_refused_push_loses_nothing_and_leaves_nothing_to_review(desk, remote):
    desk.edit("README.md", "Shop", "Store")
    remote.set_hook("pre-receive", "echo Frozen; exit 1")

    assert "Frozen" in desk.job("commit", message="Rename", new_branch="store").error["message"]
    assert (desk.statuses, Change.objects.get().state) == ({"README.md": "modified"}, "superseded")

    remote.set_hook("pre-receive", "exit 0")
    desk.result("commit", message="Rename", new_branch="store")
    assert remote.read("README.md", "store") == b"# Store\n"


@pytest.mark.parametrize("is_resumed", [True, False])
def test_a_push_whose_answer_was_lost_makes_one_commit(desk, remote, monkeypatch, teammate, is_resumed):
    def lost(*_):
        raise GitError("The line went dead.")

    def push_unanswered(mirror, commit, branch):
        push(mirror, commit, branch)
        monkeypatch.setattr(Mirror, "fetch", lost)
        lost()

    push = Mirror.push
    desk.edit("README.md", "Shop", "Store")
    monkeypatch.setattr(Mirror, "push", push_unanswered)
    failed = desk.job("commit", message="Rename", new_branch="store")
    assert failed.state == "failed"
    monkeypatch.undo()

    if is_resumed:
        assert finish(resume_job(job=failed, actor=teammate)).state == "done"
    else:
        desk.result("commit", message="Rename", new_branch="store")

    assert remote.git("rev-list", "--count", "main..store") == "1"
    assert (Change.objects.get().state, desk.state["branch"], desk.statuses) == ("approved", "store", {})


def test_what_is_typed_during_the_push_stays_in_the_draft(desk, remote, monkeypatch):
    def push_while_typing(**arguments):
        write_text(desk.draft, "README.md", "# Shop\n")
        write_text(desk.draft, "later.txt", "Later\n")
        return push(**arguments)

    push = commits.commit_and_push
    monkeypatch.setattr(commits, "commit_and_push", push_while_typing)
    desk.edit("README.md", "Shop", "Store")

    desk.result("commit", message="Rename", new_branch="store")

    assert remote.read("README.md", "store") == b"# Store\n"
    assert (desk.statuses, desk.text("README.md")) == ({"README.md": "modified", "later.txt": "new"}, "# Shop\n")


def test_one_click_opens_one_pull_request_which_follows_later_commits(desk, remote, ticket):
    desk.edit("shop/shipping.py", BUG, FIX)
    desk.result("commit", message="Ship fifty free", new_branch="free", ticket=ticket.key)

    opened = desk.result("pull-request")
    desk.edit("README.md", "Shop", "Free shop")
    desk.result("commit", message="Say so")

    pull_request = PullRequest.objects.get()
    assert desk.result("pull-request") == opened == desk.state["pull_request"]
    assert (pull_request.title, pull_request.head_commit) == (
        f"{ticket.key}: {ticket.title}",
        remote.branches()["free"],
    )
    assert all(words in pull_request.body for words in ("Ship fifty free", "Say so", "README.md"))
    assert "have not been run on this revision" not in PullRequest.objects.get().body
    ticket.refresh_from_db()
    assert ticket.status == "in_review"


def test_a_branch_that_was_pushed_by_hand_gets_a_pull_request_too(feature_desk, desk_at):
    feature_desk.result("pull-request")

    assert "- Change something" in PullRequest.objects.get().body
    assert "holds nothing" in desk_at(feature_desk.draft.repository).job("pull-request").error["message"]


def test_saving_under_review_makes_a_revision_and_approves_nothing(review_desk, change, remote, ticket):
    desk = review_desk
    assert desk.statuses == {"shop/shipping.py": "modified"}
    assert BUG in desk.get("file", path="shop/shipping.py")["original"]
    desk.edit("shop/shipping.py", "FLAT_RATE = 5", "FLAT_RATE = 6")
    desk.post("commit", 400, message="No", new_branch="no")

    url = desk.post("revise", message="Dearer")["url"]

    revision = ticket.changes.get(state="proposed")
    assert (url, revision.previous, revision.revision_note) == (
        revision.get_absolute_url(),
        change,
        "Edited by Teammate. Dearer",
    )
    assert all(line.encode() in bytes(revision.files.get().content) for line in (FIX, "FLAT_RATE = 6"))
    assert Job.objects.filter(kind="quality.validate", subject=revision.job_subject).exists()
    assert list(remote.branches()) == ["main"]
    assert desk.post("revise", 409)["code"] == "no_change"


def test_edits_follow_a_change_that_was_approved_meanwhile_to_its_branch(review_desk, change, api, remote):
    desk = review_desk
    desk.edit("README.md", "Shop", "Store")
    branch = api.post(APPROVE, message_id=change.pk)["branch"]

    assert desk.post("revise", 409)["code"] == "change_approved"
    assert desk.post("update")["url"].startswith("/o/acme/code/shop/editor?branch=")
    desk.result("commit", message="Rename")

    assert remote.read("README.md", branch) == b"# Store\n"
    assert FIX.encode() in remote.read("shop/shipping.py", branch)


def test_a_change_is_stored_only_together_with_the_drafts_record_of_it(desk, monkeypatch):
    def fail_to_record(draft, **options):
        if draft.saved_as:
            raise OSError("The line went dead.")
        save(draft, **options)

    save = EditorDraft.save
    desk.edit("README.md", "Shop", "Store")
    monkeypatch.setattr(EditorDraft, "save", fail_to_record)

    assert desk.job("commit", message="Rename", new_branch="store").state == "failed"
    assert not Change.objects.exists()


def test_a_cancelled_commit_leaves_nothing_to_approve(desk, remote, teammate, monkeypatch):
    def submit_and_cancel(job, *arguments):
        change = submit(job, *arguments)
        cancel_job(job=job.row, actor=teammate)
        return change

    submit = commits._submit
    monkeypatch.setattr(commits, "_submit", submit_and_cancel)
    desk.edit("README.md", "Shop", "Store")

    assert desk.job("commit", message="Rename", new_branch="store").state == "cancelled"
    assert (desk.statuses, Change.objects.get().state) == ({"README.md": "modified"}, "superseded")
    assert list(remote.branches()) == ["main"]


def test_a_commit_is_signed_off_where_that_is_usual(desk_at, remote, connect):
    for name in ("a.txt", "b.txt"):
        remote.commit({name: ""}, f"Add {name}\n\nSigned-off-by: Ada <ada@example.com>")
    desk = desk_at(connect(remote))
    desk.edit("README.md", "Shop", "Store")

    desk.result("commit", message="Rename\n\nCo-authored-by: Bo <bo@example.com>", new_branch="store")

    assert remote.git("log", "-1", "--format=%(trailers)", "store").splitlines() == [
        "Co-authored-by: Bo <bo@example.com>",
        "Approved-by: Teammate <teammate@example.com>",
        "Signed-off-by: Teammate <teammate@example.com>",
    ]


@pytest.fixture
def ignoring_desk(desk_at, remote, connect):
    remote.commit({".gitignore": ".env\nbuild/\n*.md\n", "shop/.gitignore": "*.log\n!kept.log\n"})
    desk = desk_at(connect(remote))
    for path in (".env", "build/a/b.js", "shop/a.log", "shop/kept.log"):
        write_text(desk.draft, path, "a\n", version=None)
    desk.edit("README.md", "Shop", "Store")
    return desk


@pytest.mark.parametrize("ticked", [[], ["shop/a.log"]])
def test_an_ignored_file_is_committed_only_if_it_is_ticked(ignoring_desk, remote, ticked):
    ignored = {file["path"] for file in ignoring_desk.state["files"] if file["is_ignored"]}
    assert ignored == {".env", "build/a/b.js", "shop/a.log"}

    ignoring_desk.result("commit", message="Rename", new_branch="rename", include_ignored=ticked)

    assert remote.git("diff", "--name-only", "main", "rename").split() == ["README.md", *ticked, "shop/kept.log"]
    assert set(ignoring_desk.statuses) == ignored - set(ticked)


def test_ignored_files_alone_make_no_commit(ignoring_desk):
    ignoring_desk.result("commit", message="Rename", new_branch="rename")
    assert ignoring_desk.post("commit", 409, message="Again")["code"] == "only_ignored"


def test_a_revision_leaves_an_ignored_file_in_the_draft_and_keeps_the_models_words(review_desk, change):
    for path in (".gitignore", ".env"):
        write_text(review_desk.draft, path, ".env\n", version=None)
    review_desk.post("revise")
    revision = change.revisions.get()
    assert [file.path for file in revision.files.filter(path__startswith=".")] == [".gitignore"]
    assert review_desk.statuses[".env"] == "new"
    assert revision.explanation == change.explanation != ""
