"""Tools that read a repository: its code, its map and its lessons."""

from typing import Annotated

from pydantic import Field

from agents.context.parts import lines_of
from agents.context.summaries import summaries_for
from agents.mcp.calls import Caller
from agents.mcp.privacy import Redactor
from agents.mcp.tools.base import RepositoryName, Result, Wait, tool
from gitops.edits import split_lines
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.access import access_repository
from indexing.codemap.services import map_for
from indexing.search.services import FileResult, search
from indexing.search.tasks import search_when_indexed, start_when_indexed
from indexing.store.services import is_searchable
from quad.core.errors import Conflict
from quad.core.text import require_within_text_limit
from quad.security.masking import mask
from quality.lessons.models import Lesson, Origin
from quality.lessons.selectors import advice_for, lessons_in_scope

MAX_EXCERPT_LENGTH = 6000
MAX_LISTED_LESSONS = 50


@tool("List the repositories")
def list_repositories(caller: Caller) -> Result:
    """The organization's repositories, with the branch and the commit that QUAD last fetched."""
    organization = caller.member.organization
    rows = [
        {
            "name": repository.name,
            "ticket_prefix": repository.project.key,
            "branch": repository.branch,
            "commit": repository.head_commit,
            "status": repository.status,
        }
        for repository in organization.repositories.active().select_related("project")
    ]
    return {"organization": organization.name, "repositories": rows}


def _with_excerpts(file: FileResult, tree: Tree, redactor: Redactor) -> Result:
    # The file is masked whole, since an excerpt may lack what marks a value as a secret.
    lines = split_lines(mask("".join(lines_of(tree, file.path) or []), file.path, redactor.known))
    excerpts = [
        {
            "start_line": excerpt.start_line,
            "end_line": excerpt.end_line,
            "text": "".join(lines[excerpt.start_line - 1 : excerpt.end_line])[:MAX_EXCERPT_LENGTH],
        }
        for excerpt in file.excerpts
    ]
    return {"path": file.path, "score": file.score, "excerpts": excerpts}


def search_results(repository: Repository, query: str, limit: int) -> Result:
    redactor, asked = Redactor(repository), limit
    while True:
        found = search(repository, query, limit=asked)
        files = [file for file in found.files if not redactor.hides(file.path)]
        if len(files) >= limit or len(found.files) < asked:
            break
        asked *= 4  # Hidden files take none of the places.
    tree = Mirror(repository).tree(found.commit)
    return {"commit": found.commit, "files": [_with_excerpts(file, tree, redactor) for file in files[:limit]]}


@tool("Search the code")
def search_code(
    caller: Caller,
    repository: RepositoryName,
    query: Annotated[str, Field(min_length=1, description="Words, an identifier, an error or a whole ticket.")],
    limit: Annotated[int, Field(ge=1, le=50, description="How many files.")] = 8,
) -> Result | Wait:
    """Finds the files that bear on a question, best first, each with its best excerpts and their line numbers.
    It searches the repository's main branch, by words and by meaning."""
    require_within_text_limit(query, "query")
    found = access_repository(caller.member, repository)
    if is_searchable(found):
        return search_results(found, query, limit)
    return Wait(start_when_indexed(search_when_indexed, found, caller.member, query=query, limit=limit))


@tool("Read the map of a repository")
def get_code_map(
    caller: Caller,
    repository: RepositoryName,
    max_tokens: Annotated[int, Field(ge=200, le=20_000)] = 4000,
) -> Result:
    """An overview of the repository: its toolchain, architecture, key files, tables, endpoints and components."""
    found = access_repository(caller.member, repository)
    if not found.head_commit:
        cause = found.problem or "Try again shortly."
        raise Conflict(f"{found.name} has not been fetched yet. {cause}", code="not_fetched")
    redactor = Redactor(found)
    text = map_for(found).as_text(max_tokens, exclude=redactor.hides, summaries=summaries_for(found))
    return {"commit": found.head_commit, "map": redactor.masked(text)}


def _as_data(lesson: Lesson) -> Result:
    remedy = "not_solved" if lesson.origin == Origin.ESCALATION else "fix"
    return {"problem": lesson.problem, "cause": lesson.cause, remedy: lesson.fix}


@tool("Read the team's lessons")
def get_lessons(
    caller: Caller,
    repository: RepositoryName,
    query: Annotated[str, Field(description="The task or the failure. With none, the newest lessons.")] = "",
) -> Result:
    """What the team has learned from failed tests and reviews. `patterns` are mistakes that keep being made, and
    apply to all work here. `lessons` are those that bear on the query."""
    require_within_text_limit(query, "query")
    found = access_repository(caller.member, repository)
    redactor = Redactor(found)
    if query.strip():
        advice = advice_for(found, query, lambda path: not redactor.hides(path))
        patterns, lessons = advice.patterns, advice.lessons
    else:
        newest = lessons_in_scope(found.organization, found).order_by("-pk")
        shown = [lesson for lesson in newest if not redactor.hides(*lesson.derived_from)]
        patterns, lessons = (
            [lesson for lesson in shown if lesson.standing == standing][:MAX_LISTED_LESSONS]
            for standing in (Lesson.Standing.PATTERN, Lesson.Standing.LESSON)
        )
    return dict(redactor.masked({"patterns": list(map(_as_data, patterns)), "lessons": list(map(_as_data, lessons))}))
