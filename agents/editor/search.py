"""Finding files, topics and definitions. All of it sees the draft as it stands, not only what is committed."""

import re
from pathlib import PurePosixPath

from agents.chat.mentions import complete_mention
from agents.editor.grep import MAX_QUERY_LENGTH, SHOWN_IN_ALL, Hit, require_query
from gitops.drafts.services import paths_of, read_text, tree_of_draft
from gitops.models import EditorDraft
from indexing.languages.outlines import Symbol, outline
from indexing.search.previews import preview
from indexing.search.services import Definition, find_definitions, search
from indexing.store.services import is_searchable
from quad.core.errors import Conflict

MAX_PATHS = 50
MAX_RANKED_FILES = 20

_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod")


def find_paths(draft: EditorDraft, typed: str) -> list[str]:
    return complete_mention(typed[:MAX_QUERY_LENGTH].replace(" ", "").replace("\\", "/"), paths_of(draft), MAX_PATHS)


def _require_index(draft: EditorDraft) -> None:
    if not is_searchable(draft.repository):
        raise Conflict(f"{draft.repository} is still being indexed. Try again shortly.", code="not_indexed")


def find_by_meaning(draft: EditorDraft, query: str) -> list[Hit]:
    """The index's best files first, each with the line that tells most in each excerpt."""
    require_query(query)
    _require_index(draft)
    found = search(draft.repository, query, limit=MAX_RANKED_FILES, tree=tree_of_draft(draft))
    previews = ((file.path, preview(excerpt, query, length=1)) for file in found.files for excerpt in file.excerpts)
    return [Hit(path, one.start_line, 1, "", one.lines[0].strip()[:SHOWN_IN_ALL]) for path, one in previews]


def symbols_in(draft: EditorDraft, path: str) -> tuple[Symbol, ...]:
    return outline(path, (read_text(draft, path) or "").encode()).symbols


def _module_parts(path: str) -> tuple[str, ...]:
    parts = PurePosixPath(path).with_suffix("").parts
    return parts[:-1] if parts[-1] in _STANDS_FOR_ITS_FOLDER else parts


def definitions_of(draft: EditorDraft, name: str, *, path: str, qualifier: str = "") -> list[Definition]:
    """The likeliest for a use of `qualifier.name` in that file. There are several only if nothing tells them apart."""
    _require_index(draft)
    imports = outline(path, (read_text(draft, path) or "").encode()).imports
    sources = [re.findall(r"[\w-]+", one.module) for one in imports if (qualifier or name) in one.members]
    sources += [words for one in imports if (words := re.findall(r"[\w-]+", one.module))[-1:] == [qualifier or name]]
    is_own = qualifier in ("", "self", "this", "cls")

    def likelihood(definition: Definition) -> tuple[bool, ...]:
        module, owner = _module_parts(definition.path), definition.qualified_name.rpartition(".")[0]
        return (
            bool(qualifier) and owner.rpartition(".")[2] == qualifier,
            is_own and definition.path == path and bool(owner) == bool(qualifier),
            any(words and list(module[-len(words) :]) == words for words in sources),
            any(words and set(words) <= set(module) for words in sources),
            not owner and (not qualifier or qualifier in module),
        )

    found = find_definitions(draft.repository, name[:MAX_QUERY_LENGTH], tree=tree_of_draft(draft))
    best = max(map(likelihood, found), default=())
    return [definition for definition in found if likelihood(definition) == best]
