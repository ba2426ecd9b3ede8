from collections.abc import Sequence
from typing import Any

from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.changes.diff_view import Remark, diff_context
from gitops.changes.services import files_between
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pull_commits import fork_point, head_tree
from gitops.models import Feedback, PullRequest
from gitops.pull_requests import tasks
from gitops.pull_requests.badges import checks_badge, latest_reviews, reviews_badge
from gitops.repositories.access import access_pull_request
from quad.core.errors import QuadError
from quad.jobs.models import WORKING
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.pages import action, page, paginate

State = PullRequest.State
MAX_COMMENTS_SHOWN = 100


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
    jobs = jobs_about(member.organization, found.job_subject)
    job = jobs.filter(state__in=WORKING).last() or jobs.first()
    if job and not job.is_working:  # It may have ended this very moment, and the page will not hear of it again.
        found = access_pull_request(member, repository, number)
    checks = list(found.checks.filter(is_own=False))  # The forge's copy of the verdict may be behind the panel's.
    written = list(found.feedback.filter(kind__in=Feedback.WRITTEN, is_current=True))
    context = {
        "pull_request": found,
        "job": job,
        "checks": checks,
        "badges": [checks_badge(checks), reviews_badge(written)],
        "reviews": latest_reviews(written),
        "conversation": written[-MAX_COMMENTS_SHOWN:],
        "earlier_comments": max(len(written) - MAX_COMMENTS_SHOWN, 0),
        "repository": found.repository,
        "has_runs": found.repository.workflow_runs.filter(pull_request=found).exists(),
        **_diff(request, found, written),
    }
    return render(request, "gitops/pull_request.html", context)


@action(Role.DEVELOPER)
def refresh(request: HttpRequest, member: Membership, repository: str, number: int) -> HttpResponse:
    found = access_pull_request(member, repository, number)
    tasks.start_refresh(pull_request=found, actor=member)
    return redirect(found)
