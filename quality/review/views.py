"""The review page, and what can be done from it."""

import re
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from gitops.changes.diff_view import Remark, diff_context
from gitops.changes.services import pending_chain
from gitops.models import Change, LineComment
from gitops.repositories.access import access_change
from quad.core.errors import InvalidInput, QuadError
from quad.core.request_cache import request_cache
from quad.jobs.services import every_job_about
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, redirect_back, submitted
from quality.evidence.services import evidence_for
from quality.gates.overlaps import find_overlaps
from quality.gates.services import outcomes_of
from quality.review.approvals import ApprovalOptions, needs_another_approver, suggested_subject, usual_destination
from quality.review.bases import base_has_moved, ticket_of
from quality.review.forms import ApprovalForm, LineForm
from quality.review.models import Suggestion
from quality.review.removals import removals_in
from quality.review.services import comment_on_line, drop_part, reject_change
from quality.review.tasks import start_approval, start_rebase
from quality.review.usage import spending
from quality.validation.services import findings_for
from tickets.models import Ticket


def _url(name: str, change: Change, *more: int) -> str:
    return reverse(f"quality:{name}", args=[change.repository.organization.slug, change.pk, *more])


def _comment_remarks(change: Change, member: Membership) -> list[Remark]:
    comments = LineComment.objects.filter(file__change=change).select_related("file", "author")
    return [
        Remark(
            comment.file.path,
            comment.line,
            str(comment.author or "A former member"),
            comment.body,
            comment.side,
            delete_url=_url("delete_comment", change, comment.pk)
            if comment.author == member.user and change.is_open
            else "",
        )
        for comment in comments.defer("file__content", "file__old_content")
    ]


def _approval_form(change: Change, ticket: Ticket | None) -> ApprovalForm:
    try:
        subject = suggested_subject(change, ticket)
    except QuadError:  # The page must open even when the repository cannot be read.
        subject = change.title
    is_subtask = ticket is not None and ticket.parent_id is not None
    branch = usual_destination(change, ticket).branch
    initial = {"commit_subject": subject, "branch_name": branch, "create_pr": not is_subtask}
    return ApprovalForm(initial=initial, removals=removals_in(change))


def _gates(change: Change, ticket: Ticket | None, member: Membership) -> dict[str, Any]:
    """Overlaps are looked for afresh, since the other change may be newer than this one."""
    gates, own = outcomes_of(change), pending_chain(change)
    paths = {path for file in change.files.all() for path in (file.path, file.old_path)} if change.is_open else ()
    return {
        "gates": gates,
        "blocked_gates": [gate.name for gate in gates if gate.blocks],
        "overlaps": find_overlaps(change.repository, paths, ticket=ticket, branch=change.base_branch, own=own),
        "needs_another_approver": needs_another_approver(change, member),
    }


def review_page(request: HttpRequest, member: Membership, change: Change, **context: Any) -> HttpResponse:
    prefetch_related_objects([change], "files", Prefetch("suggestion", Suggestion.objects.select_related("job")))
    ticket, findings, comments = ticket_of(change), findings_for(change), _comment_remarks(change, member)
    remarks = [
        Remark(
            found.path, found.line, found.title, found.message, found.side, "bad" if found.is_syntax_error else "warn"
        )
        for found in findings
    ]
    # Read before the evidence: if a test run ends while this page is being made, the page must still hear of it.
    jobs = every_job_about(member.organization, change.job_subject)
    job = next((job for job in jobs if job.kind.startswith("agents.")), None)
    can_edit = change.is_open and member.is_developer and not (job and job.is_unfinished)
    origin = change.suggestion
    shown = {
        "change": change,
        "ticket": ticket,
        "evidence": evidence_for(change),
        "findings": findings,
        "comment_count": len(comments),
        "job": job,
        "working": [one for one in jobs if one.is_working and one != job],
        "can_edit": can_edit,
        "base_has_moved": base_has_moved(change),
        "successor": change.revisions.first(),
        "spent": spending(jobs=[origin.job_id]) if origin.job_id else None,
        "form": context.get("form") or _approval_form(change, ticket),
        "comment_url": _url("comment", change) if can_edit else "",
        "drop_url": _url("drop", change) if can_edit else "",
        **_gates(change, ticket, member),
        **diff_context(request, change.files.all(), remarks + comments),
    }
    if change.state == Change.State.APPROVED:
        shown["pull_request"] = change.repository.pull_requests.filter(head_branch=change.approval.branch).first()
    return render(request, "quality/review/review.html", shown | context)


@page
@request_cache()
def review(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    # Someone who asked for a new revision, and is waiting on this page, is taken to it.
    if "follow" in request.GET and (successor := change.revisions.first()):
        return redirect(successor)
    return review_page(request, member, change)


def follow(change: Change) -> HttpResponse:
    return redirect(f"{change.get_absolute_url()}?follow")


@form_page(Role.DEVELOPER)
def approve(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    form = ApprovalForm(submitted(request), removals=removals_in(change))
    if not form.is_bound:
        return redirect(change)
    if form.is_valid():
        with errors_shown_on(form):
            start_approval(change=change, actor=member, options=ApprovalOptions(**form.cleaned_data))
            return redirect(change)
    return review_page(request, member, change, form=form)


@action(Role.DEVELOPER)
def reject(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    reject_change(change=change, actor=member, reason=request.POST.get("message", "").strip())
    return redirect(change)


@action(Role.DEVELOPER)
def rebase(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    start_rebase(change=change, actor=member)
    return follow(change)


@action(Role.DEVELOPER)
def drop(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    part = re.fullmatch(r"([0-9]{1,18})(?::([0-9]{1,9}))?", request.POST.get("part", ""))
    if part is None:
        raise InvalidInput("Choose a file or a hunk to drop.")
    file = get_object_or_404(change.files, pk=part[1])
    return redirect(drop_part(file=file, hunk_number=int(part[2]) if part[2] else None, actor=member))


@form_page(Role.DEVELOPER)
def comment(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change, line = access_change(member, change_id), LineForm(submitted(request) or request.GET)
    if not line.is_valid():
        raise InvalidInput("Choose a line of the diff to comment on.")
    file = get_object_or_404(change.files, pk=line.cleaned_data.pop("file"))
    if request.method == "POST":
        comment_on_line(file=file, body=request.POST.get("body", ""), actor=member, **line.cleaned_data)
        back = redirect_back(request, change) if "inline" in request.POST else redirect(change)
        return redirect(f"{back['Location']}#file-{file.pk}")
    columns = {"3": 3, "4": 4}.get(request.GET.get("columns", ""))
    template = "comment_row" if columns else "comment_page"
    context = {"change": change, "file": file, "line": line, "columns": columns}
    return render(request, f"quality/review/{template}.html", context)


@action(Role.DEVELOPER)
def delete_comment(request: HttpRequest, member: Membership, change_id: UUID, comment_id: int) -> HttpResponse:
    change = access_change(member, change_id)
    get_object_or_404(LineComment, file__change=change, author=member.user, pk=comment_id).delete()
    return redirect_back(request, change)
