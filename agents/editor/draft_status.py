"""A draft's status: its changed files, proposed edits, its branch, the last commit's tests and the pull request."""

import re
from typing import Any

from agents.editor.pull_requests import open_pull_request_of
from gitops.drafts.branches import is_pushable
from gitops.drafts.rebasing import newest_base
from gitops.drafts.services import base_of, ignored_paths, renames_in
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, EditorDraft, Proposal, PullRequest
from quad.jobs.models import WORKING, Job
from quality.evidence.services import evidence_for
from quality.evidence.verdicts import Verdict
from quality.evidence.views import VERDICT_STYLES

_TICKET_KEY = re.compile(r"[A-Z][A-Z0-9]*(?:-\d+){1,2}")
_STATUS_OF_ACTION = {"CREATE": "new", "DELETE": "deleted", "RENAME": "renamed", "MODIFY": "modified"}


def _changed_files(draft: EditorDraft) -> list[dict[str, Any]]:
    """Under review, the change's own files are listed too. `is_edited` marks those that the draft holds."""
    reviewed = draft.change.files.defer("content", "old_content") if draft.change else ()
    files: dict[str, dict[str, Any]] = {
        file.path: {"status": _STATUS_OF_ACTION[file.action], "is_edited": False} for file in reviewed
    }
    rows = list(draft.files.defer("content", "old_content"))
    for row in rows:
        status = files[row.path]["status"] if row.status == "modified" and row.path in files else row.status
        files[row.path] = {"status": status, "is_edited": True, "is_new": not row.old_mode}
    for path, old_path in renames_in(rows).items():
        status = "conflict" if files[path]["status"] == "conflict" else "renamed"
        files[path] |= {"status": status, "old_path": old_path}
        files.pop(old_path, None)
    ignored = ignored_paths(draft)
    return [{"path": path, **files[path], "is_ignored": path in ignored} for path in sorted(files)]


def _describe_commit(change: Change) -> dict[str, Any]:
    evidence = evidence_for(change)
    is_testing = Job.objects.filter(subject=change.job_subject, state__in=WORKING).exists()
    return {
        "title": change.title,
        "url": change.get_absolute_url(),
        "is_testing": is_testing,
        "verdict": "Testing" if is_testing else evidence.get_verdict_display(),
        "tone": "info" if is_testing else VERDICT_STYLES[Verdict(evidence.verdict)][0],
    }


def _describe_pull_request(pull_request: PullRequest) -> dict[str, Any]:
    return {"number": pull_request.number, "reference": pull_request.reference, "url": pull_request.get_absolute_url()}


def _on_its_branch(draft: EditorDraft) -> dict[str, Any]:
    repository, mirror = draft.repository, Mirror(draft.repository)
    head, pull_request = mirror.branch_head(draft.branch), open_pull_request_of(repository, draft.branch)
    approved = repository.changes.filter(state=Change.State.APPROVED, approval__branch=draft.branch)
    last = approved.select_related("repository__organization").first()
    named = repository.tickets.filter(key__in=_TICKET_KEY.findall(draft.branch.upper()))
    ticket = (last and last.tickets.first()) or named.first()
    is_own = draft.branch == repository.branch
    is_merged = repository.pull_requests.filter(head_commit=head or "", merge_commit__gt="").exists()
    return {
        "needs_new_branch": not is_pushable(repository, draft.branch),
        "is_gone": head is None,
        "is_ahead": bool(head) and not (is_own or is_merged or mirror.contains(repository.head_commit, head or "")),
        "pull_request": pull_request and _describe_pull_request(pull_request),
        "last_commit": last and _describe_commit(last),
        "ticket": ticket.key if ticket else "",
    }


def draft_status(draft: EditorDraft) -> dict[str, Any]:
    """As of the last fetch."""
    status = {
        "branch": draft.branch,
        "base": f"{draft.base_commit} {draft.change_id or ''}",
        "has_moved": newest_base(draft) != base_of(draft),
        "files": _changed_files(draft),
        "proposals": list(draft.proposals.filter(state=Proposal.State.PENDING).values("id", "title")),
    }
    if change := draft.change:
        return status | {"change_state": change.state, "is_open": change.is_open}
    return status | _on_its_branch(draft)
