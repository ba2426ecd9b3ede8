"""Closing and reopening a pull request from QUAD."""

import pytest

from gitops.pull_requests.services import close_pull_request, open_pull_request, reopen_pull_request
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict, Forbidden
from tests.support.forges.fixtures import poll
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.slow


def opened_in(repository, actor):
    sync_repository(repository)
    return open_pull_request(repository=repository, branch="fix", title="A fix", body="Why", actor=actor)


def close_and_reopen(host, repository, actor, heard):
    host.commit({"NOTES": "A fix"}, branch="fix")
    pull_request = opened_in(repository, actor)
    for change, state in ((close_pull_request, "closed"), (reopen_pull_request, "open")):
        change(pull_request=pull_request, actor=actor)
        change(pull_request=pull_request, actor=actor)
        poll(repository)
        pull_request.refresh_from_db()
        assert pull_request.state == state
    assert heard == ["opened", "closed"]
    return pull_request


def test_on_a_forge(hosted, connect_hosted, teammate, heard):
    pull_request = close_and_reopen(hosted, connect_hosted(hosted), teammate, heard)
    hosted.merge(pull_request.number)
    with pytest.raises(Conflict, match="merged already"):
        close_pull_request(pull_request=pull_request, actor=teammate)
    assert pull_request.state == "merged"


def test_from_the_page(remote, repository, teammate, client_as):
    remote.commit({"NOTES": "A fix"}, branch="fix")
    pull_request = opened_in(repository, teammate)
    for action, state in (("close", "closed"), ("reopen", "open")):
        client_as(teammate).post(f"{pull_request.get_absolute_url()}/{action}")
        run_jobs()
        assert repository.pull_requests.get().state == state


def test_on_plain_git(remote, repository, teammate, viewer, heard):
    first = close_and_reopen(remote, repository, teammate, heard)
    with pytest.raises(Forbidden):
        close_pull_request(pull_request=first, actor=viewer)
    close_pull_request(pull_request=first, actor=teammate)
    second = opened_in(repository, teammate)
    with pytest.raises(Conflict, match="#2 is open for fix already"):
        reopen_pull_request(pull_request=first, actor=teammate)
    close_pull_request(pull_request=second, actor=teammate)
    remote.git("branch", "--delete", "--force", "fix")
    with pytest.raises(Conflict, match="has been deleted"):
        reopen_pull_request(pull_request=first, actor=teammate)
