import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from gitops.forges import ForgeError, LineNote, forge_for
from gitops.forges.hosted.etags import remove_old_answers
from gitops.mirrors.mirror import Identity
from gitops.pull_requests.services import open_pull_request
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict, Forbidden, QuadError
from quality.review.pull_requests.merging import start_merge
from tests.support.forges.fixtures import poll
from tests.support.forges.github import Reply, app_key, refusal
from tests.support.jobs import finish

MAINTAINER = Identity("Maintainer", "maintainer@example.com")


@pytest.fixture
def repository(github, connect_hosted):
    github.commit({"NOTES": "A fix"}, branch="fix")
    return connect_hosted(github)


@pytest.fixture
def forge(repository):
    return forge_for(repository)


@pytest.mark.parametrize(
    ("grant", "lacking"),
    [
        ({"writes": ()}, "write permission for Contents and Pull requests"),
        ({"writes": ("contents",)}, "write permission for Pull requests"),
        ({"writes": ("pull_requests",)}, "write permission for Contents"),
        ({"scopes": "public_repo, repo:status"}, "the repo scope"),
        ({"scopes": "repo", "writes": ()}, "an account with write access"),
    ],
)
def test_connecting_names_the_missing_permission(github, connect_hosted, grant, lacking):
    with pytest.raises(Forbidden, match=rf"It lacks {lacking}\."):
        connect_hosted(github, new_token=github.new_token(**grant))


def test_a_public_repository_needs_only_the_public_scope(github, connect_hosted):
    github.settings["private"] = False
    assert connect_hosted(github, new_token=github.new_token(scopes="gist, public_repo")).status == "ready"
    assert {request.headers["x-github-api-version"] for request in github.requests} == {"2022-11-28"}
    assert (github.pulls, list(github.remote.branches())) == ({}, ["main"])


def test_lists_are_read_to_the_last_page(github, forge):
    github.close(forge.create_pull_request("fix", "A fix", "").number)
    github.pulls |= {number: github.pulls[1] | {"number": number} for number in range(2, 206)}
    assert [found.number for found in forge.find_pull_requests("fix")] == list(range(205, 0, -1))


def test_the_reason_inside_a_validation_failure_is_shown(github, forge):
    github.git("branch", "same", "main")
    with pytest.raises(ForgeError, match="No commits between main and same"):
        forge.create_pull_request("same", "Nothing", "")
    with pytest.raises(ForgeError, match="head is invalid"):
        forge.create_pull_request("gone", "Nothing", "")


def test_a_method_that_the_branch_forbids_gives_way_to_the_next(github, forge):
    created = forge.create_pull_request("fix", "A fix", "")
    github.methods_of_branch = set()
    with pytest.raises(Conflict, match="not allowed"):
        forge.merge(created.number, created.head_commit, MAINTAINER, onto=github.git("rev-parse", "main"))
    github.methods_of_branch = {"rebase"}
    assert forge.merge(
        created.number, created.head_commit, MAINTAINER, onto=github.git("rev-parse", "main")
    ).merge_commit == github.git("rev-parse", "main")


def test_a_push_at_the_last_moment_is_not_merged(github, forge):
    created = forge.create_pull_request("fix", "A fix", "")
    github.script(Reply(200, github.settings))
    github.script(Reply(200, json.loads(json.dumps(github.pull_request(created.number)))))
    github.commit({"surprise.py": ""}, branch="fix")
    with pytest.raises(Conflict, match="new commits since you looked"):
        forge.merge(created.number, created.head_commit, MAINTAINER, onto=github.git("rev-parse", "main"))


def test_a_rate_limit_postpones_the_job(github, repository, maintainer):
    opened = open_pull_request(repository=repository, branch="fix", title="A fix", body="", actor=maintainer)
    github.script(refusal(403, "You have exceeded a secondary rate limit.", retry_after="300"), "PUT")
    job = finish(start_merge(pull_request=opened, head_commit=opened.head_commit, actor=maintainer))
    assert job.state == "queued"
    assert (job.run_after - job.created_at).total_seconds() >= 300
    assert github.pulls[1]["state"] == "open"


def test_every_list_of_feedback_and_issues_is_read_to_its_end(github, forge):
    number = github.open_pull_request("fix")
    for count in range(101):
        github.comment(number, f"Comment {count}")
        github.open_issue(f"Issue {count}")
    assert (len(forge.list_feedback(number)), len(forge.list_issues())) == (101, 101)


def test_a_note_outside_the_diff_moves_into_the_review(github, forge):
    created = forge.create_pull_request("fix", "A fix", "")
    forge.post_review(created.number, created.head_commit, "Summary", [LineNote("README.md", 1, "Say more")])
    assert [item.body for item in forge.list_feedback(created.number)] == ["Summary\n\n`README.md:1`\nSay more"]


def test_a_plan_without_drafts_gets_an_ordinary_pull_request(github, forge):
    github.offers_drafts = False
    assert not forge.create_pull_request("fix", "A fix", "", draft=True).is_draft


def test_a_checks_log_is_its_end_without_secrets(github, repository, forge):
    commit = repository.head_commit
    github.add_check(commit, "test", "failure", "noise\n" * 20_000 + f"\x1b[31mFAILED\x1b[0m with {github.token}\0")
    github.add_check(commit, "scan", "timed_out", "Found nothing in time", app="scanner")
    github.add_check(commit, "slow", None)
    test, scan, slow = forge.list_checks(commit)
    assert [check.outcome for check in (test, scan, slow)] == ["failed", "failed", "pending"]
    log = forge.check_log(test.forge_id)
    assert re.fullmatch(r"(noise\n){1000,9000}FAILED with \[secret-\w+\]\ufffd\n", log)
    assert forge.check_log(scan.forge_id) == "Found nothing in time"
    github.logs.clear()
    assert forge.check_log(test.forge_id) == ""


def test_a_check_that_was_run_again_is_superseded_and_its_namesake_is_not(github, repository, forge):
    commit = repository.head_commit
    github.add_check(commit, "title", "failure")
    github.add_check(commit, "title", "success")
    github.add_check(commit, "build", "failure", workflow="api.yml")
    github.add_check(commit, "build", "success", workflow="web.yml")
    github.add_check(commit, "licence", "action_required", app="scanner")
    found = [(check.name, check.outcome) for check in forge.list_checks(commit)]
    assert found == [("title", "passed"), ("build", "failed"), ("build", "passed"), ("licence", "blocked")]


def test_what_has_not_changed_is_not_sent_again(github, repository, forge):
    number = github.open_pull_request("fix")
    for count in range(99):
        github.comment(number, f"Comment {count}")
    poll(repository)
    github.requests.clear()
    poll(repository)
    assert [request.was_unchanged for request in github.requests] == [True] * 8
    assert repository.pull_requests.get().feedback.filter(is_current=True).count() == 99
    for count in (100, 101, 102):  # The first page is the same for all three.
        github.comment(number, "One more")
        assert len(forge.list_feedback(number)) == count

    repository.cached_answers.update(stored_at=timezone.now() - timedelta(days=2))
    remove_old_answers()
    assert not repository.cached_answers.exists()


def test_threads_that_cannot_be_read_count_as_open_unless_github_is_down(github, forge):
    number = github.open_pull_request("fix")
    github.review(number, notes=[("NOTES", 1, "Why?")])
    github.script(Reply(200, {"data": None, "errors": [{"type": "FORBIDDEN", "message": "Not accessible"}]}), "POST")
    assert [item.is_resolved for item in forge.list_feedback(number)] == [False]
    github.script(Reply(200, {"errors": [{"message": "Something went wrong"}]}), "POST")
    with pytest.raises(ForgeError, match="Something went wrong"):
        forge.list_feedback(number)


def test_a_resolved_conflict_is_gone_at_once_although_github_is_behind(github, repository, maintainer, monkeypatch):
    asked = {"repository": repository, "branch": "fix", "title": "A fix", "body": "", "actor": maintainer}
    opened = open_pull_request(**asked)
    base = github.commit({"NOTES": "Another fix"})
    poll(repository)
    assert repository.pull_requests.get().has_conflicts

    monkeypatch.setattr(github, "_summary", lambda number, *_: github.pulls[number])
    resolved = github.git("commit-tree", "fix^{tree}", "-p", "fix", "-p", base, "-m", "Merge main")
    github.git("update-ref", "refs/heads/fix", resolved)
    sync_repository(repository)
    for step in (lambda: open_pull_request(**asked), lambda: poll(repository)):
        step()
        opened.refresh_from_db()
        assert (opened.head_commit, opened.has_conflicts, opened.merge_obstacle) == (resolved, False, "")
        assert not opened.feedback.filter(is_current=True).exists()


def test_a_token_without_checks_reads_the_jobs_instead(github, repository):
    github.add_check(repository.head_commit, "test", "failure", "It broke")
    github.grants[github.token].reads = ("actions",)
    forge = forge_for(repository)
    (check,) = forge.list_checks(repository.head_commit)
    assert (check.name, check.outcome, forge.check_log(check.forge_id)) == ("test", "failed", "It broke\n")


def tokens_made(github):
    return [request for request in github.requests if request.path.endswith("/access_tokens")]


def test_an_app_fetches_comments_and_merges_with_one_narrow_token(github, connect_hosted):
    head = github.commit({"NOTES": "A fix"}, branch="fix")
    repository = connect_hosted(github, **github.install_app())
    forge = forge_for(repository)
    number = forge.create_pull_request("fix", "A fix", "").number
    forge.comment(number, "Hello")
    assert [(item.author, item.is_own) for item in forge.list_feedback(number)] == [("quad[bot]", True)]
    assert forge.merge(number, head, MAINTAINER, onto=github.git("rev-parse", "main")).merge_commit == sync_repository(
        repository
    )
    assert [request.body for request in tokens_made(github)] == [{"repositories": ["shop"]}]
    assert not repository.token


def test_an_apps_token_is_renewed_before_it_expires_and_after_it_is_revoked(github, connect_hosted):
    forge = forge_for(connect_hosted(github, **github.install_app()))
    first, github.app_token_life = forge.git_token(), timedelta(minutes=5)
    del github.grants[first]
    with pytest.raises(ForgeError):
        forge.list_pull_requests()
    before = len(tokens_made(github))
    assert forge.list_pull_requests() == forge.list_pull_requests() == []
    assert len(tokens_made(github)) == before + 2


def test_an_app_that_cannot_work_is_refused_with_the_cause(github, connect_hosted):
    app = github.install_app()
    for fields, cause in [
        ({"new_app_key": "not a key"}, "not a GitHub App's private key"),
        ({"new_app_key": ""}, "Give the App's private key"),
        ({"app_id": ""}, "Give the App's ID"),
        ({"new_token": github.token}, "not both"),
        ({"forge": "gitea"}, "Only GitHub has Apps"),
        ({"new_app_key": app_key("another")}, "Check its ID and private key"),
    ]:
        with pytest.raises(QuadError, match=cause):
            connect_hosted(github, **app | fields)
    github.installation = None
    with pytest.raises(QuadError, match="not installed on acme/shop"):
        connect_hosted(github, **app)


def test_an_apps_key_is_kept_but_never_shown(github, connect_hosted, client_as, owner):
    app = github.install_app()
    connect_hosted(github, **app)
    form = {"url": github.url, "forge": "github", "branch": "main", "app_id": app["app_id"]}
    client, url = client_as(owner), "/o/acme/code/shop/settings"
    assert client.post(url, form).status_code == 302
    assert "Give the App&#x27;s private key" in client.post(url, form | {"api_url": f"{github.site}/other"}).text
    assert "PRIVATE KEY" not in client.post(url, form | app | {"app_id": "1"}).text
