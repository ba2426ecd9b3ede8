"""Cancelling and deleting tickets that QUAD has worked on."""

from agents.gateway.models import Operation
from agents.pipelines.tasks import start_implementation
from gitops.models import Change, PullRequest
from quad.models import AuditEntry
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX, create, diff
from tickets.models import Attachment, Ticket
from tickets.services import (
    add_comment,
    attach_file,
    close_merged_tickets,
    create_subtask,
    create_ticket,
    start_work,
    update_ticket,
)


def test_deleting_names_what_goes_and_stops_the_work(ticket, teammate, api, model, client_as):
    model.reply("implement", THE_FIX)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    model.reply("implement", diff(create("note.txt", "A note.\n")))
    change_id = api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"]
    subtask = create_subtask(parent=ticket, actor=teammate, title="Round it")
    add_comment(ticket=subtask, actor=teammate, body="Up or down?")
    attach_file(ticket=ticket, actor=teammate, name="crash.log", content=b"Oops")
    job = start_implementation(ticket=subtask, actor=teammate)

    page = client_as(teammate).get("/o/acme/tickets/delete?ticket=SHOP-1").text
    for named in ("Round it", "1 comment", "crash.log", job.title, change_id, "Pull request #1"):
        assert named in page
    assert api.call("DELETE", "/api/tickets/SHOP-1")["key"] == "SHOP-1"

    run_jobs()
    job.refresh_from_db()
    states = job.state, Change.objects.get(pk=change_id).state, PullRequest.objects.get().state
    assert states == ("cancelled", "rejected", "open")
    assert (Ticket.objects.count(), Attachment.objects.count(), Operation.objects.count()) == (0, 0, 2)
    assert AuditEntry.objects.get(action="ticket.deleted").subject == "SHOP-1"
    assert client_as(teammate).get(Change.objects.get(pk=change_id).get_absolute_url()).status_code == 200
    assert create_ticket(repository=ticket.repository, actor=teammate, title="Next").key == "SHOP-2"
    api.refusal(404, "/api/tickets/SHOP-1", method="DELETE")


def test_a_subtask_in_the_works_is_kept_and_cancelling_stops_the_job(ticket, teammate, viewer, api, api_as, model):
    create_subtask(parent=ticket, actor=teammate, title="Step")
    job = start_implementation(ticket=ticket, actor=teammate, all_subtasks=True)
    assert "Move it to Cancelled" in api.refusal(409, "/api/tickets/SHOP-1-1", method="DELETE")["message"]
    api_as(viewer).refusal(403, "/api/tickets/SHOP-1", method="DELETE")

    update_ticket(ticket=ticket, actor=teammate, status="cancelled", is_archived=True)

    job.refresh_from_db()
    assert job.state == "cancelled"
    start_work(ticket=ticket, actor=teammate)
    assert (ticket.status, ticket.is_archived) == ("in_progress", False)


def test_a_cancelled_subtask_does_not_keep_its_parent_open(ticket, teammate):
    merged = create_subtask(parent=ticket, actor=teammate, title="Needed")
    create_subtask(parent=ticket, actor=teammate, title="Not needed", status="cancelled")
    pull_request = merged.pull_requests.create(repository=ticket.repository, number=1, state="merged")
    close_merged_tickets(pull_request=pull_request)
    assert list(Ticket.objects.values_list("status", flat=True)) == ["done", "done", "cancelled"]
