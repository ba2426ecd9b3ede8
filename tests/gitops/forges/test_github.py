import json

import pytest

from gitops.forges import ForgeError, forge_for
from gitops.mirror import Identity
from gitops.pull_requests import open_pull_request
from gitops.tasks import start_merge
from quad.errors import Conflict, Forbidden
from tests.support.forges.github import Reply, refusal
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
        forge.merge(created.number, created.head_commit, MAINTAINER)
    github.methods_of_branch = {"rebase"}
    assert forge.merge(created.number, created.head_commit, MAINTAINER).merge_commit == github.git("rev-parse", "main")


def test_a_push_at_the_last_moment_is_not_merged(github, forge):
    created = forge.create_pull_request("fix", "A fix", "")
    github.script(Reply(200, json.loads(json.dumps(github.pull_request(created.number)))))
    github.commit({"surprise.py": ""}, branch="fix")
    with pytest.raises(Conflict, match="new commits since you looked"):
        forge.merge(created.number, created.head_commit, MAINTAINER)


def test_a_rate_limit_postpones_the_job(github, repository, maintainer):
    opened = open_pull_request(repository=repository, branch="fix", title="A fix", body="", actor=maintainer)
    github.script(refusal(403, "You have exceeded a secondary rate limit.", retry_after="300"), "PUT")
    job = finish(start_merge(pull_request=opened, head_commit=opened.head_commit, actor=maintainer))
    assert job.state == "queued"
    assert (job.run_after - job.created_at).total_seconds() >= 300
    assert github.pulls[1]["state"] == "open"
