"""Finding files, text and definitions. All of it sees the draft as it stands, not only what is committed."""

import re
import threading
from dataclasses import dataclass
from pathlib import PurePosixPath

from agents.chat.mentions import complete_mention
from gitops.drafts.services import paths_of, read_text, tree_of_draft
from gitops.git.commands import error_summary, start_git
from gitops.models import EditorDraft
from indexing.languages.outlines import Symbol, outline
from indexing.search.previews import preview
from indexing.search.services import Definition, find_definitions, search
from indexing.store.services import is_searchable
from quad.core.errors import Conflict, InvalidInput

MAX_PATHS = 50
MAX_HITS = 500
MAX_RANKED_FILES = 20
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_SEARCH_SECONDS = 20
MAX_QUERY_LENGTH = 500
SHOWN_BEFORE, SHOWN_IN_ALL = 24, 200

_HIT = re.compile(rb"[0-9a-f]+:([^\0]+)\0(\d+)\0(\d+)\0([^\n]*)\n")
_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod")


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    column: int
    before: str
    rest: str  # From the match on.


def find_paths(draft: EditorDraft, typed: str) -> list[str]:
    return complete_mention(typed[:MAX_QUERY_LENGTH].replace(" ", "").replace("\\", "/"), paths_of(draft), MAX_PATHS)


def _require_query(query: str) -> None:
    if not query.strip() or len(query) > MAX_QUERY_LENGTH or "\n" in query:
        raise InvalidInput(f"Search for one line of at most {MAX_QUERY_LENGTH} characters.")


def _hit(found: re.Match[bytes]) -> Hit:
    start = int(found[3]) - 1
    path, before, rest = (part.decode(errors="replace") for part in (found[1], found[4][:start], found[4][start:]))
    column = len(before.encode("utf-16-le")) // 2 + 1  # As the browser counts.
    shown = before.lstrip()
    shown = shown if len(shown) <= SHOWN_BEFORE else f"…{shown[-SHOWN_BEFORE:]}"
    return Hit(path, int(found[2]), column, shown, rest[:SHOWN_IN_ALL].rstrip("\r"))


def find_text(
    draft: EditorDraft, query: str, *, matches_case: bool = False, is_pattern: bool = False
) -> tuple[list[Hit], bool]:
    """The first hits, and whether they are all."""
    _require_query(query)
    tree = tree_of_draft(draft)
    options = ["-z", "-I", "--line-number", "--column", "-E" if is_pattern else "-F", *["-i"] * (not matches_case)]
    with start_git(tree.folder, "grep", *options, "-e", query, tree.sha, env={"LC_ALL": "C.UTF-8"}) as process:
        assert process.stdout is not None
        assert process.stderr is not None
        limit = threading.Timer(MAX_SEARCH_SECONDS, process.kill)
        limit.start()
        lines: list[bytes] = []
        remaining = MAX_OUTPUT_BYTES
        while len(lines) <= MAX_HITS and remaining:
            if not (line := process.stdout.readline(remaining)):
                process.wait()
                break
            lines.append(line)
            remaining -= len(line)
        limit.cancel()
        process.kill()
        if process.wait() > 1:
            cause = error_summary(process.stderr.read()).rpartition("': ")[2]
            raise InvalidInput(f"That cannot be searched for: {cause}. Correct it, or turn patterns off.")
    hits = [_hit(found) for found in _HIT.finditer(b"".join(lines))]
    return hits[:MAX_HITS], process.returncode >= 0 and bool(remaining) and len(hits) <= MAX_HITS


def _require_index(draft: EditorDraft) -> None:
    if not is_searchable(draft.repository):
        raise Conflict(f"{draft.repository} is still being indexed. Try again shortly.", code="not_indexed")


def find_by_meaning(draft: EditorDraft, query: str) -> list[Hit]:
    """The index's best files first, each with the line that tells most in each excerpt."""
    _require_query(query)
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
