"""Scaffolding, refreshing and checking a connected repository's memory."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from django.urls import reverse
from django.utils import timezone

from agents.memory.models import MemoryReport
from agents.memory.prose import REQUEST, DraftedProse, DraftingContext, draft_prose
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, Repository
from gitops.repositories.services import sync_repository
from quad.core.errors import QuadError
from quad.core.locks import exclusive
from quad.core.text import storable_json
from quad.jobs.running import RunningJob
from quad.models import Role
from quad.notifications.services import notify
from quality.ai_folder.analysis import refreshed
from quality.ai_folder.bridges import Tool
from quality.ai_folder.checks import check
from quality.ai_folder.contract_sync import NamedRepository, compare_contracts
from quality.ai_folder.layout import ANALYSIS
from quality.ai_folder.scaffolding import scaffold
from quality.ai_folder.sources import CommitSource
from quality.evidence.services import start_validation
from quality.gates.trail import Output, Trail
from quality.review.drafts import Draft
from quality.review.memory_entries import REFRESH_TITLE, SCAFFOLD_TITLE, open_change
from quality.review.submission import Origin, submit_change


def source_at(repository: Repository, commit: str) -> CommitSource:
    return CommitSource(repository.name, Mirror(repository).tree(commit), commit, repository.path_rules.restricts)


def _fetched(job: RunningJob, repository: Repository) -> Base:
    job.report(f"Fetching {repository.name}")
    sync_repository(repository)
    return Base.head_of(repository)


def _offer(job: RunningJob, base: Base, draft: Draft, title: str) -> Change:
    """It replaces an earlier offer of the same kind, so that asking twice leaves one change to review."""
    with exclusive(f"memory {base.repository.job_subject}"):
        change = open_change(base.repository, title)
        if change is None or (change.base_commit, change.tree) != (base.commit, draft.tree.sha):
            change = submit_change(
                base,
                draft,
                title,
                actor=job.actor,
                previous=change,
                origin=Origin(job.row),
                by_hand=True,
                writing=job.writing,
            )
    start_validation(change, job.actor)
    job.report("Ready for review", url=change.get_absolute_url())
    return change


def offer_scaffold(
    job: RunningJob, repository: Repository, tools: Sequence[Tool], *, drafts: bool
) -> tuple[Change | None, list[str]]:
    """Also return what went wrong with the model's draft."""
    ctx = DraftingContext(**vars(RunContext.begin(job, repository, REQUEST))) if drafts else None
    base = ctx.base if ctx else _fetched(job, repository)
    job.report("Reading the code")
    planned = scaffold(
        source_at(repository, base.commit),
        today=timezone.localdate(job.row.created_at),
        tools=tools,
        developer=str(job.actor),
    )
    tree, said = base.tree().with_files(planned.files), list(planned.skipped)
    if planned.files:
        said.insert(0, "Adds what the `.ai/` folder lacks, filled from the code. No existing text is changed.")
    prose, trail = draft_prose(ctx, tree) if ctx else DraftedProse(tree), Trail()
    for problem in prose.problems:
        job.report(problem)
    if prose.drafted:
        sections = ", ".join(f"{blank.heading} in `{blank.path}`" for blank in prose.drafted)
        said.append(f"**A model drafted these sections, so read them with care:** {sections}.")
        trail = Trail(outputs=[Output(paths=sorted({blank.path for blank in prose.drafted}), is_memory_draft=True)])
    if prose.tree == base.tree():
        job.report(" ".join(["The folder has all its files, so there is nothing to review.", *said]))
        return None, prose.problems
    return _offer(job, base, Draft(prose.tree, "\n\n".join(said), trail=trail), SCAFFOLD_TITLE), prose.problems


def offer_refresh(job: RunningJob, repository: Repository) -> Change | None:
    base = _fetched(job, repository)
    job.report("Reading the code")
    if not (files := refreshed(source_at(repository, base.commit))):
        job.report("analysis.md is up to date, so there is nothing to review")
        return None
    explanation = f"Generates `{ANALYSIS}` again, from the code at {base.commit[:10]}. No model was used."
    return _offer(job, base, Draft(base.tree().with_files(files), explanation), REFRESH_TITLE)


def _other_repositories(repository: Repository) -> Iterator[NamedRepository]:
    """As of their last fetch."""
    for other in repository.organization.repositories.exclude(pk=repository.pk).exclude(head_commit=""):
        with suppress(QuadError):  # One that cannot be read is reported, if it is a peer, as not found.
            yield NamedRepository(other.name, Mirror(other).tree(other.head_commit))


def check_memory(job: RunningJob, repository: Repository) -> MemoryReport:
    source = source_at(repository, _fetched(job, repository).commit)
    job.report("Checking the folder against the code")
    findings = check(source)
    job.report("Comparing its contracts with the organization's other repositories")
    contracts = compare_contracts(
        NamedRepository(repository.name, source),
        list(_other_repositories(repository)),
        how_to_add="Connect it to QUAD.",
    )
    rows = [asdict(finding) for finding in dict.fromkeys([*findings, *contracts.findings])]
    fields = {"commit": source.commit, "rows": storable_json(rows), "compared": contracts.compared}
    with job.writing():
        return MemoryReport.objects.update_or_create(repository=repository, defaults=fields)[0]


def announce_staleness(report: MemoryReport) -> None:
    repository = report.repository
    if report.is_analysis_stale and not open_change(repository, REFRESH_TITLE):
        members = repository.organization.memberships.all()
        url = reverse("agents:memory", args=[repository.organization.slug, repository.name])
        text = f"The code of {repository} has changed since its .ai/analysis.md was written. QUAD can refresh it."
        notify([member for member in members if member.has_role(Role.MAINTAINER)], text, url)
