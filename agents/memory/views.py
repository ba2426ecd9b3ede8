"""A repository's Memory tab, and the offers to remember a decision or a pattern."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.gateway.providers import has_provider
from agents.memory.forms import ScaffoldForm
from agents.memory.models import MemoryReport
from agents.memory.services import source_at
from agents.memory.tasks import scaffold_job, start_check, start_refresh, start_scaffolding, subject_of
from agents.memory.unmerged import unmerged_changes
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, Repository
from gitops.repositories.access import access_repository
from quad.core.errors import InvalidInput
from quad.jobs.services import jobs_about
from quad.models import Job, Membership, Role
from quad.web.pages import action, page
from quality.ai_folder.bridges import TOOLS, USUAL_TOOL, tools_in
from quality.ai_folder.documents import OTHER_TOOLS_FILES, Document, read_memory
from quality.ai_folder.layout import ANALYSIS, FILES, SESSIONS, has_memory
from quality.ai_folder.markdown import block_in, text_of
from quality.ai_folder.sessions import logs_in
from quality.review.memory_entries import REFRESH_TITLE, SCAFFOLD_TITLE

LOGS_SHOWN = 5


@dataclass(frozen=True)
class FileRow:
    path: str
    holds: str
    exists: bool
    is_withheld: bool
    sent: Document | None


def _folder(repository: Repository) -> dict[str, Any]:
    source, rules = source_at(repository, repository.head_commit), repository.path_rules
    documents = read_memory(
        source.tree, settings.MEMORY_BUDGET_TOKENS, may_read=lambda path: not rules.never_send(path)
    )
    sent, exists = {document.path: document for document in documents}, has_memory(source)
    listed = {
        **(FILES if exists else {}),
        **{path: "its open questions" for path in sent if path.startswith(SESSIONS)},
        **{path: "what it tells other tools" for path in OTHER_TOOLS_FILES if path in sent},
    }
    bridged = [tool for tool in TOOLS.values() if block_in(text_of(source, tool.bridge)) is not None]
    return {
        "has_memory": exists,
        "files": [
            FileRow(path, holds, path in source, rules.never_send(path), sent.get(path))
            for path, holds in listed.items()
        ],
        "tokens": sum(document.tokens for document in documents),
        "budget": settings.MEMORY_BUDGET_TOKENS,
        "logs": logs_in(source)[:LOGS_SHOWN],
        "tools": TOOLS.values(),
        "detected": tools_in(source) or [USUAL_TOOL],
        "bridged": bridged,
    }


def _offers_refresh(report: MemoryReport | None, repository: Repository, changes: list[Change]) -> bool:
    """Not once a refresh is on its way, or has arrived since the check."""
    if not (report and report.is_analysis_stale) or any(change.title == REFRESH_TITLE for change in changes):
        return False
    mirror = Mirror(repository)
    then, now = mirror.find_tree(report.commit), mirror.tree(repository.head_commit)
    return then is not None and then.entries.get(ANALYSIS) == now.entries.get(ANALYSIS)


def _failed_draft(scaffolding: Job | None, latest: Job | None, changes: list[Change]) -> Job | None:
    """The job whose model wrote less than was asked for, for as long as that matters."""
    result = (scaffolding and scaffolding.result) or {}
    is_unmerged = any(str(change.pk) == result.get("message_id") for change in changes)
    is_last_word = scaffolding == latest and not result.get("message_id")
    return scaffolding if result.get("draft_problems") and (is_unmerged or is_last_word) else None


@page
def memory(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    unmerged, jobs = unmerged_changes(found), jobs_about(member.organization, subject_of(found))
    job, changes = jobs.first(), [one.change for one in unmerged]
    report = MemoryReport.objects.filter(repository=found).first()
    context = {
        "repository": found,
        "job": job,
        "unmerged": unmerged,
        "is_being_set_up": any(change.title == SCAFFOLD_TITLE for change in changes),
        "failed_draft": _failed_draft(jobs.filter(kind=scaffold_job.name).first(), job, changes),
        "may_start": member.is_developer and not found.is_archived,
        "report": report,
        "offers_refresh": _offers_refresh(report, found, changes),
        "has_provider": has_provider(member.organization),
    }
    return render(request, "agents/memory/folder.html", context | (_folder(found) if found.head_commit else {}))


def _to_the_tab(repository: Repository) -> HttpResponse:
    return redirect("agents:memory", repository.organization.slug, repository.name)


@action(Role.DEVELOPER)
def scaffold(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), ScaffoldForm(request.POST)
    if not form.is_valid():
        raise InvalidInput(f"QUAD can point only these tools to the folder: {', '.join(TOOLS)}.")
    start_scaffolding(repository=found, actor=member, **form.cleaned_data)
    return _to_the_tab(found)


@action(Role.DEVELOPER)
def refresh(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    start_refresh(repository=found, actor=member)
    return _to_the_tab(found)


@action(Role.DEVELOPER)
def check(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    start_check(repository=found, by=member)
    return _to_the_tab(found)
