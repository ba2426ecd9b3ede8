"""Import cycles that a change closes, in the languages where a cycle can break a program."""

import re
from collections.abc import Iterable

from gitops.git.trees import Tree
from indexing.languages import PathIndex, language_for, outline, resolve_import
from quality.validation.changed_files import ChangedText
from quality.validation.findings import Finding, Kind

_LANGUAGES = frozenset({"python", "javascript", "typescript", "tsx", "go"})
_MAX_FILES_READ = 3000
# Indented imports are deferred, optional or for type checkers. Leaving out the rest also makes parsing quick.
_PYTHON_IMPORT = re.compile(
    r"""(^(?:from [\w.]+ import \([^)]*\)|(?:from [\w.]+ )?import (?:\\\r?\n|.)*))|"{3}(?s:.*?)"{3}|[^\n"]+|\"""",
    re.MULTILINE,
)
_TYPE_IMPORT = re.compile(r"^(?:import|export) type\b[^;'\"]*['\"].*", re.MULTILINE)


def _imported_on_loading(path: str, text: str, paths: PathIndex) -> dict[str, int]:
    """The files that load with this one, each with the line that imports it."""
    language = language_for(path)
    if language is None or language.name not in _LANGUAGES:
        return {}
    if language.name == "python":
        text = _PYTHON_IMPORT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    else:
        text = _TYPE_IMPORT.sub(lambda found: "\n" * found[0].count("\n"), text)
    imports = [each for each in outline(path, text.encode()).imports if not each.deferred]
    return {target: each.line for each in reversed(imports) for target in resolve_import(path, each, paths)}


class _Graph:
    """Reads a file only when a search reaches it."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.paths = tree, PathIndex(tree)
        self.edges: dict[str, Iterable[str]] = {}

    def route(self, start: str, goal: str) -> list[str]:
        """The shortest chain of imports from one file to the other, or nothing."""
        routes, frontier = {start: [start]}, [start]
        while frontier and goal not in routes:
            unread = [path for path in frontier if path not in self.edges][: _MAX_FILES_READ - len(self.edges)]
            for path, content in self.tree.read_many(unread) if unread else ():
                self.edges[path] = _imported_on_loading(path, content.decode(errors="replace"), self.paths)
            steps = {
                to: [*routes[path], to] for path in frontier for to in self.edges.get(path, ()) if to not in routes
            }
            routes |= steps
            frontier = list(steps)
        return routes.get(goal, [])


def find_new_cycles(base: Tree, tree: Tree, files: list[ChangedText]) -> list[Finding]:
    code = [file for file in files if file.new and (found := language_for(file.path)) and found.name in _LANGUAGES]
    if not code:
        return []
    graph, old_paths = _Graph(tree), PathIndex(base)
    moved = {file.old_path: file.path for file in files}
    findings: dict[frozenset[str], Finding] = {}
    for file in code:
        before = {moved.get(path, path) for path in _imported_on_loading(file.old_path, file.old or "", old_paths)}
        for target, line in _imported_on_loading(file.path, file.new or "", graph.paths).items():
            if target not in before and (route := graph.route(target, file.path)):
                message = f"This import closes a cycle: {' → '.join([file.path, *route])}."
                findings.setdefault(frozenset(route), Finding(file.path, line, Kind.IMPORT_CYCLE, message))
    return list(findings.values())
