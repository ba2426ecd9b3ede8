"""A merge finishes the tickets that its pull request holds, and no others."""

import pytest

from gitops.models import Change, PullRequest
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, CREATE_PR, IMPLEMENT, create, diff
from tickets.models import Origin, Ticket
from tickets.services import create_subtask


@pytest.fixture(autouse=True)
def subtasks(ticket, teammate, model):
    model.reply("implement", diff(create("one.txt", "1\n")), diff(create("two.txt", "2\n")))
    return [create_subtask(parent=ticket, actor=teammate, title=title) for title in ("One", "Two")]


@pytest.fixture
def merge(api_as, maintainer):
    def merge():
        opened = PullRequest.objects.get(state="open")
        place = {"repository": "shop", "number": opened.number, "head_commit": opened.head_commit}
        api_as(maintainer).post("/api/pull-requests/merge", **place)
        return list(Ticket.objects.order_by("key").values_list("status", flat=True))

    return merge


def approve(api, key, action=None, **options):
    change = api.post(IMPLEMENT, ticket_id=key, **{"action": action} if action else {})["message_id"]
    return api.post(APPROVE, message_id=change, **options)


def test_an_unwritten_subtask_stays_open_with_its_parent_and_its_issue(api, merge, ticket, monkeypatch):
    Origin.objects.create(ticket=ticket, repository=ticket.repository, key="#7", issue_number=7)
    monkeypatch.setattr(Origin, "issue_to_close", 7)  # As if the issues were followed, which plain git cannot do.
    approve(api, "SHOP-1-1")
    api.post(CREATE_PR, ticket_id="SHOP-1")
    assert "Closes #7" not in PullRequest.objects.get().body
    assert merge() == ["in_progress", "done", "todo"]

    approve(api, "SHOP-1-2")
    api.post(CREATE_PR, ticket_id="SHOP-1")
    assert "Closes #7" in PullRequest.objects.get(state="open").body
    assert merge() == ["done"] * 3


def test_a_subtask_that_was_added_later_stays_open(api, merge, ticket, teammate):
    change = api.post(IMPLEMENT, ticket_id="SHOP-1", action="implement_all")["message_id"]
    create_subtask(parent=ticket, actor=teammate, title="Three")
    api.post(APPROVE, message_id=change, create_pr=True)
    assert merge() == ["in_progress", "done", "done", "todo"]


def test_a_subtask_whose_files_were_dropped_stays_open(api, merge, client_as, teammate):
    whole = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id="SHOP-1", action="implement_all")["message_id"])
    client_as(teammate).post(f"{whole.get_absolute_url()}/drop", {"part": whole.files.get(path="two.txt").pk})
    run_jobs()
    api.post(APPROVE, message_id=whole.revisions.get().pk, create_pr=True)
    assert merge() == ["in_progress", "done", "in_progress"]


def test_a_subtask_that_awaits_review_stays_open(api, merge):
    approve(api, "SHOP-1")
    api.post(IMPLEMENT, ticket_id="SHOP-1-2")
    api.post(CREATE_PR, ticket_id="SHOP-1")
    assert merge() == ["in_progress", "done", "in_progress"]
