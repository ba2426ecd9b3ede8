from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.changes.revisions import revisions_up_to
from gitops.changes.services import pending_chain
from gitops.models import Change
from quad.jobs.services import every_job_about
from quad.models import Membership
from quality.evidence.services import evidence_for
from quality.gates.overlaps import Overlap, find_overlaps
from quality.gates.services import outcomes_of
from quality.review.bases import base_has_moved, ticket_of
from quality.review.forms import ApprovalForm
from quality.review.models import Suggestion
from quality.review.page.decision import decision_context
from quality.review.page.files import files_context
from quality.review.rejections import replacement_of
from quality.review.tasks import approve_job
from quality.review.usage import spending
from quality.validation.services import findings_for


def _overlaps(change: Change) -> list[Overlap]:
    """They are looked for afresh, since the other change may be newer than this one."""
    paths = {path for file in change.files.all() for path in (file.path, file.old_path)} if change.is_open else ()
    own = pending_chain(change)
    return find_overlaps(change.repository, paths, ticket=ticket_of(change), branch=change.base_branch, own=own)


def review_page(
    request: HttpRequest, member: Membership, change: Change, *, form: ApprovalForm | None = None, **context: Any
) -> HttpResponse:
    prefetch_related_objects([change], "files", Prefetch("suggestion", Suggestion.objects.select_related("job")))
    # Read before the evidence: if a test run ends while this page is being made, the page must still hear of it.
    jobs = every_job_about(member.organization, change.job_subject)
    job = next((job for job in jobs if job.kind.startswith("agents.")), None)
    is_idle = not (change.repository.is_archived or (job and job.is_unfinished))
    can_edit = change.is_open and member.is_developer and is_idle
    earlier = list(revisions_up_to(change))[:-1] if change.previous_id else []
    origin, findings = change.suggestion, findings_for(change)
    decision = decision_context(change, member, form, is_idle=is_idle)
    shown = {
        "change": change,
        "repository": change.repository,
        "ticket": ticket_of(change),
        "evidence": evidence_for(change),
        "findings": findings,
        "gates": outcomes_of(change),
        "overlaps": _overlaps(change),
        "job": job,
        "hides_retry": job and job.kind == approve_job.name and decision["other_approver"],
        "working": [one for one in jobs if one.is_working and one != job],
        "can_edit": can_edit,
        "can_act": member.is_developer and is_idle,
        "base_has_moved": base_has_moved(change),
        "earlier_revisions": earlier,
        "successor": change.revisions.first(),
        "spent": spending(jobs=[origin.job_id]) if origin.job_id else None,
        **files_context(request, member, change, earlier, findings, can_edit=can_edit),
        **decision,
    }
    if change.state == Change.State.APPROVED:
        shown["pull_request"] = change.repository.pull_requests.filter(head_branch=change.approval.branch).first()
    elif change.state == Change.State.REJECTED:
        shown["replacement"] = replacement_of(change)
    if form and "form" not in decision:  # The page no longer offers the form that was refused.
        shown["refusals"] = [error for errors in form.errors.values() for error in errors]
    return render(request, "quality/review/review.html", shown | context)
