"""The editor's page, on a branch or on a change that is under review."""

from collections.abc import Sequence
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from agents.editor import monaco
from agents.editor.agent_work import draft_of_work
from agents.editor.console import environments_of, suggested_command
from agents.editor.draft_status import draft_status
from gitops.changes.services import require_open
from gitops.drafts.rebasing import catch_up
from gitops.drafts.services import draft_on, draft_on_change
from gitops.mirrors.mirror import Mirror
from gitops.models import EditorDraft
from gitops.repositories.access import access_change, access_repository
from quad.core.errors import InvalidInput
from quad.core.links import OPERATOR
from quad.models import Membership, Role
from quad.web.pages import action, form_page, redirect_back
from quad.web.views.jobs import access_job
from quality.review.bases import base_for
from quality.review.commit_messages import uses_sign_off
from tickets.models import CLOSED
from tickets.selectors.access import access_ticket

SUGGESTED_TICKETS = 200


def _editor_page(
    request: HttpRequest, member: Membership, draft: EditorDraft, ticket_key: str = "", conflicts: Sequence[str] = ()
) -> HttpResponse:
    repository, slug = draft.repository, member.organization.slug
    context: dict[str, object] = {"repository": repository, "change": draft.change, "monaco_version": monaco.VERSION}
    if not monaco.is_installed():
        return render(request, "agents/editor/missing.html", context)
    org_url = reverse("inbox", args=[slug]).removesuffix("inbox")
    config = {
        "orgUrl": org_url,
        "repository": repository.name,
        "defaultBranch": repository.branch,
        "draftId": draft.pk,
        "draftUrl": reverse("agents:draft", args=[slug, draft.pk]),
        "monacoUrl": reverse("monaco", args=["vs"]),
        "reviewUrl": draft.change and draft.change.get_absolute_url(),
        "ticket": ticket_key,
        "conflicts": conflicts,
        "roles": [role for role in Role if member.has_role(role)] + [OPERATOR] * member.user.is_superuser,
        "state": draft_status(draft),
    }
    open_tickets = repository.tickets.filter(is_archived=False).exclude(status__in=CLOSED)
    context |= {
        "config": config,
        "draft": draft,
        "signs_off": uses_sign_off(repository, draft.base_commit),
        "environments": [(suite, suggested_command(suite)) for suite in environments_of(draft)],
        "tickets": open_tickets.order_by("-updated_at")[:SUGGESTED_TICKETS],
    }
    return render(request, "agents/editor/page.html", context)


@form_page(Role.DEVELOPER)
def editor(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    """With `ticket`, it opens on that ticket's branch if there is one."""
    found, branch = access_repository(member, repository), request.GET.get("branch", "")
    ticket = access_ticket(member, key) if (key := request.GET.get("ticket")) else None
    if ticket and not branch and ticket.repository == found and found.head_commit:
        branch = base_for(ticket).branch
    draft = draft_on(member, found, branch)
    is_lost = Mirror(found).find_tree(draft.base_commit) is None  # It was pushed away, and this mirror never had it.
    conflicts = catch_up(draft) if is_lost else []
    return _editor_page(request, member, draft, ticket.key if ticket else "", conflicts)


@form_page(Role.DEVELOPER)
def edit_change(request: HttpRequest, member: Membership, change_id: UUID) -> HttpResponse:
    change = access_change(member, change_id)
    if not change.editor_drafts.filter(user=member.user, files__isnull=False).exists():
        if successor := change.revisions.first():
            return redirect("agents:edit_change", member.organization.slug, successor.pk)
        require_open(change)
    return _editor_page(request, member, draft_on_change(member, change))


@action(Role.DEVELOPER)
def edit_work(request: HttpRequest, member: Membership, job_id: UUID) -> HttpResponse:
    return redirect(draft_of_work(job=access_job(member, job_id), actor=member))


@action(Role.DEVELOPER)
def install(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    """Not a job, because it is this machine that lacks the files."""
    found = access_repository(member, repository)
    if request.POST.get("version") != monaco.VERSION:
        raise InvalidInput("QUAD has been upgraded since this page was shown. Reload it.")
    monaco.install()
    return redirect_back(request, found)


@require_safe
def monaco_file(request: HttpRequest, path: str) -> HttpResponse:
    if (file := monaco.find_file(path)) is None:
        raise Http404
    kind = {"js": "text/javascript", "css": "text/css"}.get(path.rpartition(".")[2], "text/plain")
    headers = {"Content-Encoding": "gzip", "Cache-Control": "private, max-age=31536000, immutable"}
    return HttpResponse(file.read_bytes(), content_type=f"{kind}; charset=utf-8", headers=headers)
