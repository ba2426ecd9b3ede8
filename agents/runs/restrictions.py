"""Whether a job's words may leave QUAD, for an outside agent or an issue. A local model may quote local-only files."""

from agents.gateway.models import Run
from quad.jobs.models import Job
from quality.gates.assessments import Readiness
from quality.review.gate_replies import question_key
from tickets.models import Ticket


def may_quote_hidden_files(job: Job) -> bool:
    """Whether a model's words may be in its timeline, its question or its error, and may come from such files."""
    run = Run.objects.filter(job=job, replies__isnull=False).select_related("repository").first()
    return bool(run and run.repository and run.repository.local_only.strip())


def may_show_question(job: Job) -> bool:
    ticket = Ticket.objects.filter(pk=job.arguments.get("ticket_id") or 0).first()
    if ticket and job.question["key"] in map(question_key, ("size", "context")):  # These record what their model saw.
        return not any(map(ticket.repository.path_rules.restricts, Readiness.of(ticket).assessment.derived_from))
    return not may_quote_hidden_files(job)
