"""Finds the files of a repository that an import refers to, from paths alone."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable

from indexing.languages.grammars import language_for
from indexing.languages.outlines import Import

_SCRIPT_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json", ".vue", ".svelte")


class PathIndex:
    """A repository's paths, arranged for look-up by their ending. Build it once for many imports."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            folder, _, name = path.rpartition("/")
            self._by_ending[name].append(path)
            if folder:  # Thousands of files may be called __init__.py or index.js.
                self._by_ending[_last_two_parts(path)].append(path)
            self._by_folder[folder].append(path)

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def ending_with(self, ending: str) -> list[str]:
        """Paths whose last whole components are `ending`."""
        named = self._by_ending.get(_last_two_parts(ending), ())
        return [path for path in named if path == ending or path.endswith(f"/{ending}")]

    def in_folder(self, folder: str) -> list[str]:
        return self._by_folder.get(folder, [])


def resolve_import(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    """Usually one path; several for a Go package or `from package import a, b`; none for an outside library."""
    language = language_for(importer)
    resolver = RESOLVERS.get(language.name) if language else None
    found = resolver(importer, imported, paths) if resolver else []
    return [path for path in dict.fromkeys(found) if path != importer]


def _python(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    name = imported.module.lstrip(".")
    dots = len(imported.module) - len(name)

    def find(module: str) -> list[str]:
        if dots:
            stem = _beside(importer, "../" * (dots - 1) + module)
            return _first(paths, [f"{stem}.py", posixpath.normpath(f"{stem}/__init__.py")])
        # An absolute import starts in a folder that is not itself a package, so `import json` is not app/json.py.
        rooted = [
            path
            for ending in (f"{module}.py", f"{module}/__init__.py")
            for path in paths.ending_with(ending)
            if path == ending or f"{path.removesuffix(ending)}__init__.py" not in paths
        ]
        return _nearest(importer, rooted)

    module = name.replace(".", "/")
    submodules = [find(posixpath.join(module, member)) for member in imported.members]
    itself = [] if submodules and all(submodules) else find(module)
    return itself + [path for found in submodules for path in found]


def _script(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    def spellings(stem: str) -> list[str]:
        compiled_from = [stem.removesuffix(".js") + extension for extension in (".ts", ".tsx")]
        indexes = [posixpath.normpath(f"{stem}/index{extension}") for extension in _SCRIPT_EXTENSIONS]
        return [stem, *(stem + extension for extension in _SCRIPT_EXTENSIONS), *compiled_from, *indexes]

    if imported.module.startswith("."):
        return _first(paths, spellings(_beside(importer, imported.module)))
    if imported.module.startswith(("@/", "~/")):  # The usual aliases for the source folder.
        return _nearest(importer, [path for name in spellings(imported.module[2:]) for path in paths.ending_with(name)])
    return []


def _jvm(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    parts = imported.module.split(".")
    # The last parts may name a nested class or a static member.
    stems = ["/".join(parts[:length]) for length in range(len(parts), 1, -1)]
    return _first_ending(importer, paths, [stem + extension for stem in stems for extension in (".java", ".kt")])


def _go(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    parts = imported.module.split("/")
    roots = [posixpath.dirname(path) for path in _nearest(importer, paths.ending_with("go.mod"))] or [""]
    # The module's own name comes first, and takes a host and at least one more part when it has a host.
    for start in range(2 if "." in parts[0] else 1, len(parts)):
        files = paths.in_folder(posixpath.join(roots[0], *parts[start:]))
        if package := [path for path in files if path.endswith(".go") and not path.endswith("_test.go")]:
            return package
    return []


def _rust(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    folder, name = posixpath.split(importer)
    base = folder if name in ("lib.rs", "main.rs", "mod.rs") else importer.removesuffix(".rs")
    parts = imported.module.split("::")
    while parts and parts[0] in ("crate", "self", "super"):
        step = parts.pop(0)
        if step == "super":
            base = posixpath.dirname(base)
        elif step == "crate":
            roots = _nearest(importer, paths.ending_with("lib.rs") + paths.ending_with("main.rs"))
            base = posixpath.dirname(roots[0]) if roots else folder

    def find(names: list[str]) -> list[str]:
        stems = [posixpath.join(base, *names[:length]) for length in range(len(names), 0, -1)]
        return _first(paths, [stem + ending for stem in stems for ending in (".rs", "/mod.rs")])

    return [path for member in imported.members for path in find([*parts, *member.split("::")])] or find(parts)


def _included(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    name = imported.module.strip("<>").lstrip("/")
    return _first(paths, [_beside(importer, name)]) or _first_ending(importer, paths, [name])


def _ruby(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    name = imported.module.removesuffix(".rb") + ".rb"
    return _first(paths, [_beside(importer, name)]) or _first_ending(importer, paths, [f"lib/{name}"])


def _php(importer: str, imported: Import, paths: PathIndex) -> list[str]:
    if imported.module.endswith(".php"):
        return _included(importer, imported, paths)
    found = []
    for name in [f"{imported.module}\\{member}" for member in imported.members] or [imported.module]:
        parts = name.strip("\\").split("\\")
        # An autoloader maps the first parts of a namespace to a folder of another name.
        endings = ["/".join(parts[start:]) + ".php" for start in range(min(len(parts), 3))]
        found += _first_ending(importer, paths, endings)
    return found


def _last_two_parts(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _beside(importer: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), relative))


def _first(paths: PathIndex, candidates: list[str]) -> list[str]:
    return [path for path in candidates if path in paths][:1]


def _first_ending(importer: str, paths: PathIndex, endings: list[str]) -> list[str]:
    return next((_nearest(importer, found) for ending in endings if (found := paths.ending_with(ending))), [])


def _nearest(importer: str, candidates: list[str]) -> list[str]:
    """The candidate that shares most folders with the importer: a monorepo repeats its names."""

    def distance(path: str) -> tuple[int, int]:
        return -posixpath.commonprefix([importer, path]).count("/"), path.count("/")

    return [min(candidates, key=distance)] if candidates else []


# C# is missing because it imports namespaces, which say nothing certain about files.
RESOLVERS: dict[str, Callable[[str, Import, PathIndex], list[str]]] = {
    "python": _python,
    "javascript": _script,
    "typescript": _script,
    "tsx": _script,
    "java": _jvm,
    "kotlin": _jvm,
    "go": _go,
    "rust": _rust,
    "c": _included,
    "cpp": _included,
    "ruby": _ruby,
    "php": _php,
}
