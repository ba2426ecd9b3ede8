from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.models import Repository
from gitops.repositories.access import access_repository
from indexing.models import Index
from indexing.retrieval.exclusions import Skipped
from indexing.search.previews import preview
from indexing.search.services import search, search_commits
from indexing.search.tasks import is_indexing, start_indexing
from indexing.store.services import index_of, set_ignore_patterns
from indexing.store.vectors import describe_vectors
from quad.core.text import require_within_text_limit
from quad.models import Membership, Role
from quad.web.pages import action, page, paginate, redirect_back

FILES_SHOWN = 15
EXCERPTS_SHOWN = 2
COMMITS_SHOWN = 5


@page
def search_page(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    index = index_of(access_repository(member, repository))
    query = request.GET.get("q", "").strip()
    require_within_text_limit(query, "query")
    context = {"repository": index.repository, "index": index, "query": query}
    if query and index.is_searchable:
        context |= _results(index.repository, query)
    return render(request, "indexing/search.html", context)


def _results(repository: Repository, query: str) -> dict[str, Any]:
    result = search(repository, query, limit=FILES_SHOWN)
    files = []
    for file in result.files:
        previews = [preview(excerpt, query) for excerpt in file.excerpts[:EXCERPTS_SHOWN]]
        in_order = sorted(previews, key=lambda each: each.start_line)
        files.append({"path": file.path, "line": previews[0].match_line, "previews": in_order})
    return {"result": result, "files": files, "commits": search_commits(repository, query, COMMITS_SHOWN)}


@page
def status(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    index = index_of(access_repository(member, repository))
    counts = dict(index.files.values_list("skipped").annotate(Count("pk")))
    state, problem = index.status, index.problem
    if is_indexing(index.repository):
        state = Index.Status.SYNCING
    elif index.repository.problem and not index.is_searchable:
        state, problem = Index.Status.FAILED, f"The repository could not be fetched. {index.repository.problem}"
    context = {
        "repository": index.repository,
        "index": index,
        "state": state,
        "problem": problem,
        "vectors": describe_vectors(index),
        "indexed": counts.get("", 0),
        "skipped": [(reason, counts[reason]) for reason in Skipped if reason in counts],
    }
    response = render(request, "indexing/status.html", context)
    if "awaited" in request.GET and index.is_searchable:
        response["HX-Refresh"] = "true"  # The page around it was waiting for a first index.
    return response


@page
def skipped(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    index = index_of(access_repository(member, repository))
    files = index.files.exclude(skipped="").order_by("path")
    if reason := request.GET.get("reason"):
        files = files.filter(skipped=reason)
    context = {"repository": index.repository, "page": paginate(request, files, 100)}
    return render(request, "indexing/skipped.html", context)


@action(Role.DEVELOPER)
def reindex(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    found.require_active()
    start_indexing(found, member)
    return redirect_back(request, found)


@action(Role.MAINTAINER)
def ignore(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    found.require_active()
    set_ignore_patterns(repository=found, patterns=request.POST.get("patterns", ""), actor=member)
    start_indexing(found, member)
    messages.success(request, "The patterns are saved, and the index is being updated.")
    return redirect_back(request, found)
