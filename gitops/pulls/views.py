from collections.abc import Sequence
from typing import Any

from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops import tasks
from gitops.access import access_pull_request
from gitops.changes import files_between
from gitops.diff_view import Remark, diff_context
from gitops.mirror import Mirror
from gitops.models import Feedback, PullRequest
from gitops.pull_heads import fork_point, head_tree
from gitops.pulls.standing import checks_badge, reviews_badge, standing_reviews
from gitops.workflows.views import runs_context
from quad.errors import QuadError
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.pages import action, page, paginate

State = PullRequest.State
MOST_COMMENTS_SHOWN = 100


@page
def pull_requests(request: HttpRequest, member: Membership) -> HttpResponse:
    reviews = Feedback.objects.filter(kind=Feedback.Kind.REVIEW).defer("body")
    rows = PullRequest.objects.filter(repository__organization=member.organization).defer("body")
    rows = rows.select_related("repository__organization", "opened_by")
    closed = request.GET.get("state") == "closed"
    rows = rows.exclude(state=State.OPEN) if closed else rows.filter(state=State.OPEN)
    if name := request.GET.get("repository"):
        rows = rows.filter(repository__name=name)
    if words := request.GET.get("q", "").strip():
        rows = rows.filter(Q(title__icontains=words) | Q(head_branch__icontains=words) | Q(author__iexact=words))
    shown = paginate(request, rows.prefetch_related("checks", Prefetch("feedback", reviews)))
    context = {
        "page": shown,
        "rows": [(row, [checks_badge(row.checks.all()), reviews_badge(row.feedback.all())]) for row in shown],
        "closed": closed,
        "is_filtered": bool(name or words),
        "repositories": member.organization.repositories.all(),
    }
    return render(request, "gitops/pull_requests.html", context)


def _diff(request: HttpRequest, found: PullRequest, written: Sequence[Feedback]) -> dict[str, Any]:
    """A comment on an earlier commit stays out, since its line may have moved."""
    placed = (row for row in written if row.path and row.commit == found.head_commit)
    remarks = [
        Remark(row.path, row.line or 0, "QUAD" if row.is_own else row.author, row.body, row.side) for row in placed
    ]
    try:
        head = head_tree(found)
        return diff_context(request, files_between(Mirror(found.repository).tree(fork_point(found)), head), remarks)
    except QuadError as error:
        return {"diff_problem": error.message}


@page
def pull_request(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    checks, written = list(found.checks.all()), list(found.feedback.filter(kind__in=Feedback.WRITTEN, is_current=True))
    jobs = jobs_about(member.organization, found.job_subject).filter(kind__in=[tasks.merge.name, tasks.refresh.name])
    context = {
        "pull_request": found,
        "job": jobs.first(),
        "checks": checks,
        "badges": [checks_badge(checks), reviews_badge(written)],
        "reviews": standing_reviews(written),
        "conversation": written[-MOST_COMMENTS_SHOWN:],
        "earlier_comments": max(len(written) - MOST_COMMENTS_SHOWN, 0),
        **runs_context(request, found.repository, number),
        **_diff(request, found, written),
    }
    return render(request, "gitops/pull_request.html", context)


@action(Role.DEVELOPER)
def refresh(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    tasks.start_refresh(pull_request=found, actor=member)
    return redirect(found)


@action(Role.MAINTAINER)
def merge(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    given = {name: request.POST.get(name, "") for name in ("head_commit", "override_reason")}
    tasks.start_merge(pull_request=found, actor=member, **given)
    return redirect(found)
