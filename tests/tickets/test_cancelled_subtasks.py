"""A cancelled subtask's code stays out of what its parent hands over."""

import pytest
from django.db import connection

from agents.pipelines.tasks import request_changes, start_implementation
from gitops.changes.services import tree_of
from gitops.models import Change
from quad.jobs.services import resume_job
from quality.review.bases import tickets_covered_by
from quality.review.rejections import undo_rejection
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, create, diff
from tickets.services import create_subtask, update_ticket

FIRST, SECOND = diff(create("first.txt", "1\n")), diff(create("second.txt", "2\n"))


@pytest.fixture
def steps(ticket, teammate):
    return [create_subtask(parent=ticket, actor=teammate, title=title) for title in ("First", "Second")]


@pytest.fixture
def cancel(teammate):
    return lambda subtask: update_ticket(ticket=subtask, actor=teammate, status="cancelled")


def implement(api, key, **more):
    return Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=key, **more)["message_id"])


def written(change):
    return [path for path in ("first.txt", "second.txt") if path in tree_of(change)]


def states(*changes):
    return [Change.objects.get(pk=change.pk).state for change in changes]


def test_its_change_leaves_the_stack_and_can_be_brought_back(steps, cancel, api, model, teammate):
    model.reply("implement", FIRST, SECOND)
    first, second = implement(api, "SHOP-1-1"), implement(api, "SHOP-1-2")

    cancel(steps[0])
    assert states(first, second) == ["rejected", "stale"]
    assert steps[0].history.last().summary == "rejected the change by cancelling this subtask"

    update_ticket(ticket=steps[0], actor=teammate, status="in_progress")
    undo_rejection(change=first, actor=teammate)
    assert states(first, second) == ["proposed", "proposed"]

    api.call("PATCH", "/api/tickets/SHOP-1-1", {"status": "cancelled"})
    assert written(implement(api, "SHOP-1", action="implement_all")) == ["second.txt"]
    assert api.call("DELETE", "/api/tickets/SHOP-1-1")["key"] == "SHOP-1-1"


@pytest.mark.parametrize("key", ["SHOP-1", "SHOP-1-1"])
def test_a_revision_that_was_asked_for_is_stopped(steps, api, model, teammate, key):
    model.reply("implement", FIRST)
    job = request_changes(change=implement(api, "SHOP-1-1"), actor=teammate, message="Make it 2.")

    api.call("PATCH", f"/api/tickets/{key}", {"status": "cancelled"})

    job.refresh_from_db()
    assert job.state == "cancelled"


def test_an_approved_change_is_said_to_stay(steps, cancel, api, model):
    model.reply("implement", FIRST)
    api.post(APPROVE, message_id=str(implement(api, "SHOP-1-1").pk))
    cancel(steps[0])
    assert steps[0].history.last().summary.endswith("To leave it out, press Start over on SHOP-1")
    assert "Move it to" not in api.refusal(409, "/api/tickets/SHOP-1-1", method="DELETE")["message"]


def test_one_that_is_cancelled_while_an_earlier_one_is_written_is_skipped(transactional_db, steps, cancel, api, model):
    def cancel_the_second(call):
        cancel(steps[1])
        connection.close()  # This is the model's thread.
        return FIRST

    model.reply("implement", cancel_the_second, SECOND)
    change = implement(api, "SHOP-1", action="implement_all")

    steps[1].refresh_from_db()
    assert (written(change), steps[1].status) == (["first.txt"], "cancelled")
    assert steps[1].pk not in tickets_covered_by(change)


def test_the_parents_job_does_not_go_on_with_its_change(transactional_db, ticket, steps, cancel, api, model, teammate):
    def cancel_the_first(call):
        steps[0].refresh_from_db()
        cancel(steps[0])
        connection.close()
        return SECOND

    model.reply("implement", FIRST, cancel_the_first, SECOND)
    implement(api, "SHOP-1-1")
    job = start_implementation(ticket=ticket, actor=teammate, all_subtasks=True)
    run_jobs()
    job.refresh_from_db()
    assert job.state == "cancelled"

    resume_job(job=job, actor=teammate)
    run_jobs()
    job.refresh_from_db()
    assert "SHOP-1-1, which has been cancelled" in job.error["message"]
    assert not ticket.changes.exists()
