"""The review page, and what can be done from it."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gitops.changes.comments import comments_up_to
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.core.errors import Conflict, InvalidInput
from quad.core.request_cache import request_cache
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, redirect_back, submitted
from quality.review.approvals import ApprovalOptions
from quality.review.forms import ApprovalForm, FileForm, LineForm
from quality.review.page.decision import suggestions_for
from quality.review.page.rendering import review_page
from quality.review.rejections import undo_rejection
from quality.review.removals import removals_in
from quality.review.services import comment_on_line, drop_part, reject_change, resolve_comment
from quality.review.tasks import start_approval, start_rebase
from quality.review.unsent_text import SUGGESTED, forget_text, keep_text
from quality.review.viewed_files import mark_viewed

# The other fields are passed on only if they were edited, so that QUAD goes on keeping its own text up to date.
AS_SHOWN = ("commit_subject", "branch_name", "override_reason", "create_pr", "acknowledge")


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
            edits = form.edits_to(suggestions_for(change))
            given: dict[str, Any] = {name: form.cleaned_data[name] for name in AS_SHOWN}
            keep_text(change=change, actor=member, typed=edits | {"override_reason": given["override_reason"]})
            given.update(edits)
            start_approval(change=change, actor=member, options=ApprovalOptions(**given))
            return redirect(change)
    return review_page(request, member, change, form=form)


@action(Role.DEVELOPER)
def open_pull_request(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    if change.state != Change.State.APPROVED:
        raise Conflict("This change has not been approved yet. Approve it first.", code="nothing_approved")
    start_approval(change=change, actor=member, options=ApprovalOptions(create_pr=True))
    return redirect(change)


@action(Role.DEVELOPER)
def save_text(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    """The page sends each field as it is typed."""
    keep_text(change=access_change(member, change_id), actor=member, typed=request.POST.dict())
    return HttpResponse(status=204)


@action(Role.DEVELOPER)
def reset_text(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    forget_text(change=change, actor=member, fields=SUGGESTED)
    return redirect(f"{change.get_absolute_url()}#decision")


@action(Role.VIEWER)
def viewed(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change, form = access_change(member, change_id), FileForm(request.POST)
    if not form.is_valid():
        raise InvalidInput("Choose a file to mark as viewed.")
    file = get_object_or_404(change.files, pk=form.cleaned_data["file"])
    mark_viewed(file=file, actor=member, is_viewed="is_viewed" in request.POST)
    return redirect_back(request, change)


@action(Role.DEVELOPER)
def reject(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    reject_change(change=change, actor=member, reason=request.POST.get("message", "").strip())
    return redirect(change)


@action(Role.DEVELOPER)
def undo_reject(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    undo_rejection(change=change, actor=member)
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
    get_object_or_404(comments_up_to(change), author=member.user, pk=comment_id).delete()
    return redirect_back(request, change)


@action(Role.DEVELOPER)
def resolve(request: HttpRequest, member: Membership, change_id: UUID, comment_id: int) -> HttpResponse:
    change = access_change(member, change_id)
    found = get_object_or_404(comments_up_to(change), pk=comment_id)
    resolve_comment(comment=found, actor=member, is_resolved="reopen" not in request.POST)
    return redirect_back(request, change)
