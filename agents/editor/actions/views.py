"""What static/js/editor/actions/ calls, and the actions' part of a repository's settings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from agents.editor.actions.code.sources import Source
from agents.editor.actions.custom.templates import templates_of
from agents.editor.actions.forms import ActionSettingsForm, PointerForm
from agents.editor.actions.models import ActionSettings, DraftAction
from agents.editor.actions.outcomes import settle
from agents.editor.actions.services import start_commit_message, start_completion, start_editor_action
from agents.editor.endpoints import Answer, reads, ticks_in, writes
from agents.gateway.providers import has_provider
from gitops.drafts.services import read_text, tree_of_draft
from gitops.models import EditorDraft
from gitops.repositories.access import access_repository
from quad.accounts import audit
from quad.core.errors import InvalidInput, NotFound
from quad.core.locks import exclusive
from quad.core.markdown import render_markdown
from quad.models import Membership, Role
from quad.web.pages import form_page


def _described(action: DraftAction) -> Answer:
    return {
        "job_id": action.job_id,
        "title": action.job.title,
        "path": action.preview_path,
        "line": action.preview_line,
        "shows_reply": action.job.arguments["action"] in ("explain", "custom", "generate-tests"),
    }


@reads
def overview(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    templates = templates_of(draft.repository, tree_of_draft(draft))
    return {
        "has_model": has_provider(member.organization),
        "custom": [{"name": template.name, "title": template.title} for template in templates],
        "pending": [_described(action) for action in draft.actions.select_related("job").defer("text")],
    }


@writes
def start(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    asked = {"action": data.get("action", ""), "name": data.get("name", "")[:200]}
    return _described(start_editor_action(draft=draft, actor=member, pointer=PointerForm.read(data), **asked))


@writes
def finish(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    with exclusive(f"actions of {draft.job_subject}"):  # The editor may be open twice.
        pending = {str(action.job_id): action for action in draft.actions.select_related("job")}
        if data.get("job_id") not in pending:
            raise NotFound("This action's outcome went to another window of the editor.")
        answer = settle(pending[data.get("job_id", "")])
    return answer | ({"html": render_markdown(answer["content"])} if "content" in answer else {})


@writes
def complete(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    pointer = PointerForm.read(data)
    if (text := read_text(draft, pointer.path)) is None:
        raise NotFound(f"There is no text file {pointer.path}.")
    source = Source(pointer.path, text)
    offset = source.offset(pointer.line, pointer.column or 1)
    return {"job_id": start_completion(repository=draft.repository, actor=member, source=source, offset=offset).pk}


@writes
def commit_message(draft: EditorDraft, member: Membership, data: QueryDict) -> Answer:
    job = start_commit_message(repository=draft.repository, actor=member, about=draft, **ticks_in(data))
    return {"job_id": job.pk}


@form_page(Role.MAINTAINER)
def action_settings(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    """A fragment of the repository's settings page."""
    found = access_repository(member, repository)
    if request.method != "POST":
        context = {"repository": found, "form": ActionSettingsForm(instance=ActionSettings.of(found))}
        return render(request, "agents/action_settings.html", context)
    form = ActionSettingsForm(request.POST, instance=ActionSettings.of(found))
    if not form.is_valid():
        raise InvalidInput("The documentation rules are over 4,000 characters. Shorten them.")
    form.save()
    audit.record(member, "changed the settings of code actions", found, ", ".join(form.changed_data))
    messages.success(request, "Saved.")
    return redirect("gitops:settings", member.organization.slug, found.name)
