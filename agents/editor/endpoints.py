"""What the editor's scripts call. Each answers JSON; a refusal is its `code` and `message`, with its status."""

import functools
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Concatenate
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, JsonResponse, QueryDict

from agents.editor import search as finding
from agents.editor import tasks
from agents.editor.commits import CommitOptions, save_revision
from agents.editor.draft_status import draft_status
from agents.editor.grep import find_text
from gitops.drafts import browsing, files
from gitops.drafts.rebasing import catch_up
from gitops.drafts.services import access_draft, discard_file, renames_of, write_text
from gitops.mirrors.mirror import Mirror
from gitops.models import EditorDraft, PullRequest
from quad.core.errors import InvalidInput, QuadError
from quad.jobs.models import Job
from quad.jobs.services import cancel_job
from quad.models import Membership, Role
from quad.web.pages import View, action, form_page
from quad.web.views.jobs import access_job

Answer = dict[str, Any]
Handler = Callable[Concatenate[EditorDraft, Membership, QueryDict, ...], Answer]


def _on_a_draft(guard: Callable[[View], View]) -> Callable[[Handler], View]:
    def decorate(handler: Handler) -> View:
        @functools.wraps(handler)
        def view(request: HttpRequest, member: Membership, draft_id: UUID, **ids: UUID) -> JsonResponse:
            try:
                return JsonResponse(handler(access_draft(member, draft_id), member, request.POST or request.GET, **ids))
            except QuadError as error:
                return JsonResponse(error.as_data(), status=error.status)

        return guard(view)

    return decorate


reads = _on_a_draft(form_page(Role.DEVELOPER))
writes = _on_a_draft(action(Role.DEVELOPER))


def _field(data: QueryDict, name: str) -> str:
    if (value := data.get(name)) is None:
        raise InvalidInput(f"The request lacks {name}. Reload the editor.")
    return value


def ticks_in(data: QueryDict) -> dict[str, list[str]]:
    """How the ticks in the list of changed files differ from the default."""
    return {name: data.getlist(name) for name in ("left_out", "include_ignored")}


def _with_state(draft: EditorDraft, **answer: Any) -> Answer:
    return answer | {"state": draft_status(draft)}


def _started(job: Job) -> Answer:
    return {"job_id": job.pk}


@reads
def state(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return _with_state(draft)


@reads
def folder(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return {"children": browsing.list_folder(draft, data.get("path", ""))}


@reads
def file(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return browsing.show_file(draft, _field(data, "path"))


@reads
def paths(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return {"paths": finding.find_paths(draft, data.get("q", ""))}


@reads
def search(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    query, mode = _field(data, "q"), data.get("mode")
    if mode == "meaning":
        hits, are_all = finding.find_by_meaning(draft, query), True
    else:
        hits, are_all = find_text(draft, query, matches_case="case" in data, is_pattern=mode == "pattern")
    return {"hits": [asdict(hit) for hit in hits], "are_all": are_all}


@reads
def symbols(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    found = finding.symbols_in(draft, _field(data, "path"))
    return {"symbols": [asdict(symbol) | {"qualified_name": symbol.qualified_name} for symbol in found]}


@reads
def definitions(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    place = {"path": _field(data, "path"), "qualifier": data.get("qualifier", "")}
    return {"definitions": [asdict(found) for found in finding.definitions_of(draft, _field(data, "name"), **place)]}


@reads
def branches(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    repository = draft.repository
    own = repository.editor_drafts.filter(user=member.user, change=None, files__isnull=False)
    drafted = set(own.values_list("branch", flat=True))
    still_open = repository.pull_requests.filter(state=PullRequest.State.OPEN).defer("body")
    references = {one.head_branch: one.reference for one in still_open}
    heads = dict.fromkeys(drafted, "") | Mirror(repository).branches()  # A draft outlives its branch.
    names = sorted(heads, key=lambda name: (name != repository.branch, name not in drafted, name))
    return {
        "branches": [
            {"name": name, "head": heads[name], "has_draft": name in drafted, "pull_request": references.get(name)}
            for name in names
        ]
    }


@writes
def write(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    version = write_text(draft, _field(data, "path"), _field(data, "text"), version=data.get("version"))
    return _with_state(draft, version=version)


@writes
def create(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return _with_state(draft, path=files.create_file(draft, _field(data, "path"), data.get("text", "")))


@writes
def rename(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return _with_state(draft, moves=files.rename_path(draft, _field(data, "path"), _field(data, "new_path")))


@writes
def delete(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    files.delete_path(draft, _field(data, "path"))
    return _with_state(draft)


@writes
def discard(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    if "all" in data:
        moves = renames_of(draft)
        files.discard_all(draft)
    else:
        moves = discard_file(draft, _field(data, "path"))
    return _with_state(draft, moves=moves)


@writes
def update(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    conflicts = catch_up(draft)
    return _with_state(draft, conflicts=conflicts, url=draft.get_absolute_url())


@writes
def commit(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    options = CommitOptions(
        message=_field(data, "message").replace("\r\n", "\n"),
        new_branch=data.get("new_branch", "").strip(),
        ticket_key=data.get("ticket", "").strip(),
        despite_findings="despite_findings" in data,
        **ticks_in(data),
    )
    return _started(tasks.start_commit(draft=draft, actor=member, options=options))


@writes
def revise(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    revision = save_revision(draft=draft, actor=member, note=data.get("message", ""), **ticks_in(data))
    return {"url": revision.get_absolute_url()}


@writes
def pull_request(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return _started(tasks.start_pull_request(draft=draft, actor=member))


@writes
def create_branch(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    return _started(tasks.start_creating_branch(draft=draft, name=_field(data, "name").strip(), actor=member))


@writes
def delete_branch(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    name, head = _field(data, "name"), _field(data, "head")
    return _started(tasks.start_deleting_branch(draft=draft, name=name, head=head, actor=member))


@writes
def run(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    command, environment = _field(data, "command"), data.get("environment", "")
    job = tasks.start_command(draft=draft, actor=member, command=command, environment=environment)
    return _started(job) | {"command": job.arguments["command"]}  # Another one, if that is still running.


@form_page(Role.DEVELOPER)
def job(request: HttpRequest, member: Membership, job_id: UUID) -> JsonResponse:
    """A job's status. A POST cancels it first, and is no error if the job has just ended."""
    found = access_job(member, job_id)
    if request.method == "POST":
        with transaction.atomic():
            found.refresh_from_db(from_queryset=Job.objects.select_for_update(no_key=True))
            found = cancel_job(job=found, actor=member) if found.is_unfinished else found
    return JsonResponse({"state": found.state, "result": found.result, "error": found.error})
