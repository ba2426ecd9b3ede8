"""The map's stored summaries, and which are missing. Nothing here calls a model."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from agents.context.models import MapSummary
from agents.gateway.prompt import Part
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.codemap.facts import Section
from indexing.codemap.maps import CodeMap
from indexing.codemap.services import map_for
from quad.security.masking import mask

ARCHITECTURE = ""  # In place of a path, as `CodeMap.as_text` has it.
TOKENS_PER_SECTION = 250
README_CHARACTERS = 2_000
_OVERVIEW = (Section.TOOLCHAIN, Section.ARCHITECTURE)
_READMES = ("README.md", "README.rst", "README.txt", "README")


@dataclass(frozen=True)
class Subject:
    """A key file, or the architecture."""

    path: str
    digest: str
    size: int
    summary: str


def summaries_for(repository: Repository) -> dict[str, str]:
    """By path, for `CodeMap.as_text`. They describe the head commit, and any provider may be shown them."""
    subjects = subjects_of(repository) if MapSummary.objects.filter(repository=repository).exists() else []
    return {subject.path: subject.summary for subject in subjects if subject.summary}


def subjects_of(repository: Repository) -> list[Subject]:
    """Restricted files are never among them, because the map goes to every provider."""
    codemap = map_for(repository)
    if not codemap.facts:
        return []
    tree, is_restricted = Mirror(repository).tree(repository.head_commit), _restriction(repository)
    overview = "\n".join(part.text for part in architecture_parts(repository, codemap, tree)).encode()
    inputs = {ARCHITECTURE: (hashlib.sha256(overview).hexdigest(), len(overview))} if overview else {}
    for path in codemap.key_files:
        if not is_restricted(path):
            inputs[path] = tree.entries[path].sha, tree.entries[path].size
    stored = MapSummary.objects.filter(repository=repository, digest__in=[digest for digest, _ in inputs.values()])
    texts = dict(stored.values_list("digest", "text"))
    return [Subject(path, digest, size, texts.get(digest, "")) for path, (digest, size) in inputs.items()]


def architecture_parts(repository: Repository, codemap: CodeMap, tree: Tree) -> list[Part]:
    """A new path rule changes these, and so withdraws a summary that was made from what it now restricts."""
    is_restricted = _restriction(repository)
    key_files = ", ".join(path for path in codemap.key_files if not is_restricted(path))
    parts = [Part(_sketch(repository, codemap, *_OVERVIEW) + (key_files and f"## Key files\n{key_files}"), "map")]
    if (readme := next(filter(tree.__contains__, _READMES), "")) and not is_restricted(readme):
        opening = mask(tree[readme][: 4 * README_CHARACTERS].decode(errors="replace"))[:README_CHARACTERS]
        parts.append(Part(f"## The start of {readme}\n{opening}", "code", readme))
    return [part for part in parts if part.text]


def project_overview(repository: Repository) -> str:
    """The project's libraries, folders and main names, in a few hundred tokens that any provider may be shown."""
    return _sketch(repository, map_for(repository), *_OVERVIEW, Section.KEY_FILES)


def _sketch(repository: Repository, codemap: CodeMap, *sections: Section) -> str:
    facts = tuple(fact for fact in codemap.facts if fact.section in sections)
    return CodeMap(facts).as_text(TOKENS_PER_SECTION * len(sections), exclude=_restriction(repository))


def _restriction(repository: Repository) -> Callable[[str], bool]:
    rules = repository.path_rules
    return lambda path: rules.never_send(path) or rules.local_only(path)
