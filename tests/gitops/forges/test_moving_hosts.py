"""A new address on a Git host, which may or may not have the repository's pull requests."""

import pytest

from gitops.models import Repository
from gitops.repositories.forms import RepositoryForm
from quad.core.errors import Conflict
from tests.support.forges.fixtures import poll
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.slow


@pytest.fixture
def move(hosted, owner):
    def move(**fields):
        given = {"url": hosted.url, "forge": hosted.forge, "branch": "main", "new_token": hosted.token}
        form = RepositoryForm(given | fields, actor=owner, instance=Repository.objects.get())
        assert form.is_valid(), form.errors
        form.connect()
        run_jobs()
        return form.warnings

    return move


def rows_of(repository):
    return sorted(repository.pull_requests.values_list("number", "head_branch", "state"))


def test_a_host_that_has_the_pull_requests_keeps_them_as_they_are(hosted, connect_hosted, move):
    repository = connect_hosted(hosted)
    for branch in ("ended", "going"):
        hosted.commit({f"{branch}.txt": "x\n"}, branch=branch)
    ended, going = hosted.open_pull_request("ended"), hosted.open_pull_request("going")
    poll(repository)
    hosted.close(ended)
    poll(repository)
    Repository.objects.update(url=f"{hosted.url}-before-it-was-renamed")

    assert not [warning for warning in move() if "numbers" in warning]
    assert rows_of(repository) == [(ended, "ended", "closed"), (going, "going", "open")]


def test_the_hosts_own_pull_requests_are_not_taken_for_earlier_ones(hosted, connect_hosted, move):
    repository = connect_hosted(hosted)
    Repository.objects.update(forge="git")
    for number, branch, state in ((1, "ours", "open"), (2, "done", "merged")):
        commits = {"head_commit": hosted.commit({branch: "x\n"}, branch=branch), "base_commit": repository.head_commit}
        repository.pull_requests.create(number=number, state=state, head_branch=branch, base_branch="main", **commits)
    for branch in ("theirs", "next"):
        hosted.commit({branch: "x\n"}, branch=branch)
    hosted.open_pull_request("theirs")

    with pytest.raises(Conflict, match=r"would close them: #1 \(ours\)"):
        move()
    assert "1 is now 1000001" in move(may_close="on")[-1]
    hosted.open_pull_request("next")
    poll(repository)

    earlier = [(1_000_001, "ours", "closed"), (1_000_002, "done", "merged")]
    assert rows_of(repository) == [(1, "theirs", "open"), (2, "next", "open"), *earlier]
