"""Which files import which."""

from collections.abc import Iterator

from indexing.codemap.codebase import Codebase, attempt
from indexing.languages import Import, outline, resolve_import
from indexing.languages.imports import RESOLVERS


def imports_between(codebase: Codebase) -> list[tuple[str, str, Import]]:
    """Each importer, the file that it imports, and how. An import inside a function says little of the architecture."""

    def extract(path: str) -> Iterator[tuple[str, str, Import]]:
        for imported in outline(path, codebase.code[path]).imports:
            targets = [] if imported.deferred else resolve_import(path, imported, codebase.index)
            yield from ((path, target, imported) for target in targets)

    return attempt(extract, codebase.likely(RESOLVERS, rb"import|require|include|use "))
