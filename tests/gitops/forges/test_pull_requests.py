"""The real services, on every forge."""

import pytest

from gitops.changes.approvals import Destination, commit_and_push
from gitops.changes.services import Base, Description, propose, store_change
from gitops.forges import forge_for
from gitops.forges.descriptions import without_marks
from gitops.forges.text import CUT_NOTICE
from gitops.mirrors.mirror import Identity
from gitops.models import PullRequest, Repository
from gitops.pull_requests.services import open_pull_request
from gitops.repositories.jobs import start_sync
from quad.core.errors import Conflict, QuadError
from quality.review.pull_requests.merging import start_merge
from tests.support.jobs import finish, result_of
from tests.support.remotes import BUG, FIX, SHOP
from tickets.models import Status
from tickets.services import link_pull_request

pytestmark = pytest.mark.slow

BRANCH = "feature/SHOP-1-fifty-ships-free"
FIXED = SHOP["shop/shipping.py"].replace(BUG, FIX)
MAINTAINER = Identity("Maintainer", "maintainer@example.com")


@pytest.fixture
def repository(hosted, connect_hosted):
    return connect_hosted(hosted)


@pytest.fixture
def change(repository, teammate):
    base = Base.head_of(repository)
    tree = base.tree().with_files({"shop/shipping.py": FIXED.encode()})
    change = store_change(propose(base, tree, Description("Fifty ships free")), by=teammate.user)
    commit_and_push(change=change, actor=teammate, destination=Destination(BRANCH), message="Ship fifty free\n")
    return change


@pytest.fixture
def open_it(repository, change, teammate):
    def open_it(title="Fifty ships free", body="It was five."):
        return open_pull_request(repository=repository, branch=BRANCH, title=title, body=body, actor=teammate)

    return open_it


@pytest.fixture
def pull_request(open_it, ticket, teammate):
    pull_request = open_it()
    link_pull_request(tickets=[ticket], pull_request=pull_request, actor=teammate)
    return pull_request


def merge_job(pull_request, maintainer):
    return finish(start_merge(pull_request=pull_request, head_commit=pull_request.head_commit, actor=maintainer))


def status_of(ticket):
    ticket.refresh_from_db()
    return ticket.status


def test_a_change_is_opened_once_and_merged(hosted, repository, change, pull_request, open_it, ticket, maintainer):
    assert pull_request.head_commit == change.approval.commit_sha
    assert status_of(ticket) == Status.IN_REVIEW

    assert open_it("Free from fifty ✓", "😀" * 70_000) == pull_request
    on_the_forge = hosted.pull_request(pull_request.number)
    assert (on_the_forge["title"], on_the_forge["html_url"]) == ("Free from fifty ✓", pull_request.forge_url)
    assert without_marks(on_the_forge["body"]).endswith("😀" + CUT_NOTICE)
    assert forge_for(repository).create_pull_request(BRANCH, "Again", "").number == pull_request.number

    merged = result_of(merge_job(pull_request, maintainer))
    assert merged["merge_commit"] == hosted.git("rev-parse", "main") == Repository.objects.get().head_commit
    assert hosted.git("rev-parse", "main^{tree}", "main^2").split() == [change.tree, pull_request.head_commit]
    assert "Merged-by: maintainer@example.com" in hosted.git("log", "-1", "main")
    assert status_of(ticket) == Status.DONE

    again = forge_for(repository).merge(1, pull_request.head_commit, MAINTAINER, onto=change.base_commit)
    assert again.merge_commit == merged["merge_commit"]


def test_a_merge_on_the_forge_closes_the_ticket(hosted, repository, pull_request, open_it, ticket, acme):
    hosted.merge(pull_request.number)
    result_of(start_sync(repository, acme))

    pull_request.refresh_from_db()
    assert (pull_request.state, pull_request.merge_commit) == ("merged", hosted.git("rev-parse", "main"))
    assert status_of(ticket) == Status.DONE
    assert open_it() == pull_request  # Although its branch has been deleted.


def test_closing_on_the_forge_reopens_the_ticket(hosted, repository, pull_request, ticket, acme):
    hosted.close(pull_request.number)
    result_of(start_sync(repository, acme))

    pull_request.refresh_from_db()
    assert (pull_request.state, pull_request.merge_commit) == (PullRequest.State.CLOSED, "")
    assert status_of(ticket) == Status.IN_PROGRESS


def test_every_pull_request_of_a_branch_is_found_newest_first(hosted, repository, change):
    forge = forge_for(repository)
    assert forge.find_pull_requests(BRANCH) == []
    for _ in range(2):
        hosted.close(forge.create_pull_request(BRANCH, "Abandoned", "").number)
    hosted.commit({"NOTES": "Other work"}, branch=f"{BRANCH}-2")
    forge.create_pull_request(f"{BRANCH}-2", "Other work", "")
    forge.create_pull_request(BRANCH, "Fifty ships free", "x" * 70_000)

    found = [(found.number, found.state) for found in forge.find_pull_requests(BRANCH)]
    assert found == [(4, "open"), (2, "closed"), (1, "closed")]


def test_a_target_branch_may_have_a_slash(hosted, connect_hosted):
    hosted.commit({"VERSION": "2"}, branch="release/2")
    hosted.commit({"NOTES": "A fix"}, branch=BRANCH)
    forge = forge_for(connect_hosted(hosted, branch="release/2"))
    created = forge.create_pull_request(BRANCH, "A fix", "")
    assert [(found.url, found.base_branch) for found in forge.find_pull_requests(BRANCH)] == [
        (created.url, "release/2")
    ]


def test_neither_a_protected_branch_nor_an_unseen_head_is_merged(hosted, repository, pull_request, ticket, maintainer):
    hosted.require_a_review()
    error = merge_job(pull_request, maintainer).error
    assert error["code"] == "merge_refused"
    assert {"github": "waiting for a review", "gitlab": "an approval", "gitea": "approvals"}[hosted.forge] in error[
        "message"
    ]

    hosted.commit({"surprise.py": "print('unreviewed')\n"}, branch=BRANCH)
    with pytest.raises(Conflict, match="new commits since you looked"):
        forge_for(repository).merge(1, pull_request.head_commit, MAINTAINER, onto=repository.head_commit)
    assert (hosted.git("rev-parse", "main"), status_of(ticket)) == (repository.head_commit, Status.IN_REVIEW)


def test_the_allowed_method_is_used_after_the_base_has_moved(hosted, pull_request, maintainer):
    hosted.allow_only_squashing()
    moved = hosted.commit({"README.md": "# The shop\n"})
    result_of(merge_job(pull_request, maintainer))
    assert hosted.git("rev-parse", "main^") == moved
    assert pull_request.head_commit not in hosted.git("rev-list", "main")
    assert FIX in hosted.git("show", "main:shop/shipping.py")


def test_a_conflict_is_named(hosted, pull_request, maintainer):
    moved = hosted.commit({"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, "    return 0")})
    assert "conflict" in merge_job(pull_request, maintainer).error["message"]
    assert hosted.git("rev-parse", "main") == moved


def test_a_connection_that_cannot_work_is_refused(hosted, connect_hosted):
    def refusal(**fields):
        with pytest.raises(QuadError) as raised:
            connect_hosted(hosted, **fields)
        return raised.value.message

    assert "needs an access token" in refusal(new_token="")
    assert "wrong or has expired" in refusal(new_token="0" * 40)
    assert "was not found" in refusal(url=hosted.url.replace("shop", "shoe"))
    assert "Check the URL, the Git host" in refusal(forge="github" if hosted.forge == "gitea" else "gitea")
    hosted.archive()
    assert "it is archived" in refusal()
    assert not Repository.objects.exists()
