import copy
from uuid import UUID

from django.db.models.functions import Length, Right
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render

from gitops.changes.diff_view import FileView, diff_context
from gitops.models import Change
from gitops.repositories.access import access_change
from quad.jobs.services import every_job_about
from quad.models import Membership, Role
from quad.web.pages import action, page, redirect_back
from quality.evidence import services, tasks
from quality.evidence.verdicts import Verdict
from quality.suites.models import SuiteRun

SHOWN_LOG_CHARACTERS = 12_000
VERDICT_STYLES = {
    Verdict.VERIFIED: ("ok", "check"),
    Verdict.UNPROVEN: ("info", "info"),
    Verdict.NOT_RUN: ("neutral", "flask"),
    Verdict.TESTS_ALTERED: ("warn", "alert"),
    Verdict.FAILED: ("bad", "cross"),
}


def _side_by_side(request: HttpRequest, change: Change, paths: set[str]) -> list[FileView]:
    """Whichever layout, or single file, the page around it shows."""
    if not paths:
        return []
    request = copy.copy(request)
    request.GET = QueryDict("view=split")
    files = change.files.filter(path__in=paths) | change.files.filter(old_path__in=paths)
    return diff_context(request, files)["file_views"]


@page
def evidence(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    found = services.evidence_for(change)
    steps = found.steps.select_related("run").defer("run__cases", "run__output") if found.pk else None
    jobs = every_job_about(member.organization, change.job_subject)
    job = next((job for job in jobs if job.kind == tasks.validate.name), None)
    tone, symbol = VERDICT_STYLES[Verdict(found.verdict)]
    context = {
        "change": change,
        "evidence": found,
        "tone": tone,
        "symbol": symbol,
        "steps": steps
        and steps.annotate(log=Right("run__output", SHOWN_LOG_CHARACTERS), log_length=Length("run__output")),
        "job": job
        if job and job.state != "done" and (job.is_unfinished or not found.pk or job.created_at > found.judged_at)
        else None,
        "altered_files": _side_by_side(request, change, {row["path"] for row in found.alterations}),
        "dependency_files": _side_by_side(
            request, change, {path for row in found.awaited_setups for path in row["paths"]}
        ),
    }
    return render(request, "quality/evidence.html", context)


@action(Role.DEVELOPER)
def validate(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    return redirect_back(request, services.start_validation(change, member, again=True))


@action(Role.DEVELOPER)
def agree(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    return redirect_back(request, services.agree_to_setup(change=access_change(member, change_id), actor=member))


@action(Role.MAINTAINER)
def accept(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    return redirect_back(request, services.accept_failures(change=access_change(member, change_id), actor=member))


@page
def log(request: HttpRequest, member: Membership, run_id: int) -> HttpResponse:
    run = get_object_or_404(SuiteRun.objects.defer("cases"), repository__organization=member.organization, pk=run_id)
    return HttpResponse(f"$ {run.command}\n{run.output}", content_type="text/plain; charset=utf-8")
