"""Renames a file that bears the old name, and the imports that name the file."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from indexing.languages import Import, resolve_import
from indexing.languages.nodes import ancestors, text_of, word_set
from indexing.rename.conflicts import holder_of
from indexing.rename.definitions import Family
from indexing.rename.matches import Match, Place, match_at
from indexing.rename.parsing.files import namespace_of
from indexing.rename.parsing.scopes import Kind, Level, SourceFile
from indexing.rename.references import mentions_outside_code, replacement_at
from indexing.rename.resolving.resolver import Resolver
from indexing.rename.resolving.targets import Meaning, Module, Package
from indexing.rename.sites import Site, meaning_at, sites_of

# Tools and frameworks find these files by their names.
_FIXED_STEMS = word_set("""
    admin app apps build conftest index layout lib loading main manage middleware mod models page route settings
    setup tasks tests urls
""")
_BUILD_FILE = re.compile(
    r"(?:^|/)(?:(?:GNU)?[mM]akefile[\w.]*|CMakeLists\.txt|meson\.build|BUILD(?:\.bazel)?|package\.json|Cargo\.toml"
    r"|pyproject\.toml|setup\.cfg)$|\.(?:mk|cmake|csproj|vcxproj|gemspec)$"
)
_LOADS_A_FILE = re.compile(r"#\s*include|(?:require|include|autoload|load)")


@dataclass
class Moves:
    paths: dict[str, str] = field(default_factory=dict)  # Old to new.
    matches: list[Match] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def restyled(stem: str, old: str, new: str, family: str) -> str:
    """The new name in the style in which `stem` spells the old one, or "" if it does not."""
    words, new_words = _words(old), _words(new)
    separators = ["-", "_", ""] if family == "script" else ["_", "-", ""]
    styles = [(separator.join(words), separator.join(new_words)) for separator in separators]
    camel, new_camel = ("".join([each[0], *map(str.title, each[1:])]) for each in (words or [""], new_words or [""]))
    exact = [(old, new)]
    styles = [*styles, *exact] if old.islower() and family in ("python", "rust", "ruby") else [*exact, *styles]
    styles += [(camel, new_camel), (camel[:1].upper() + camel[1:], new_camel[:1].upper() + new_camel[1:])]
    return next((after for before, after in styles if before == stem), "")


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\W_A-Z]+", name)]


def plan_moves(family: Family, new: str) -> Moves:
    resolver, moves = family.resolver, Moves()
    bearers = [each for each in family.bindings if each.kind == Kind.CLASS or each.scope.level == Level.NAMESPACE]
    for binding in bearers:
        file, is_ruby = binding.file, binding.file.dialect.family == "ruby"
        stem = _stem(file.path)
        new_stem = restyled(stem, binding.name, new, file.dialect.family)
        is_fixed = stem in _FIXED_STEMS or (binding.kind == Kind.VARIABLE and binding.name.isupper())
        if file.path in moves.paths or new_stem in ("", stem) or is_fixed or (family.is_member and not is_ruby):
            continue
        paths = {path: _with_stem(path, new_stem) for path in _companions(resolver, file)}
        found = list(_references_to_file(resolver, file, set(paths), stem, new_stem))
        if obstacle := _obstacle(resolver, paths, [site for site, _ in found], new_stem):
            moves.notes.append(f"{file.path} keeps its name, because {obstacle}.")
            continue
        moves.paths |= paths
        moves.matches += [match for _, match in found]
        moves.matches += [match for path in paths for match in _mentions_of_file(resolver, path, stem, new_stem)]
    return moves


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].removesuffix(".d")


def _with_stem(path: str, stem: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, stem + name.removeprefix(_stem(path)))


def _companions(resolver: Resolver, file: SourceFile) -> list[str]:
    """The file with its header, source or stub."""
    beside = resolver.codebase.paths.in_folder(posixpath.dirname(file.path))
    alike = (resolver.codebase.source(path) for path in beside if _stem(path) == _stem(file.path))
    return [each.path for each in alike if each and each.dialect.family == file.dialect.family]


def _obstacle(resolver: Resolver, paths: dict[str, str], sites: list[Site], new_stem: str) -> str:
    for old, new in paths.items():
        # On macOS and Windows, names that differ only in case are one file.
        others = [path.lower() for path in resolver.codebase.files if path != old]
        if new.lower() in others or any(path.startswith(posixpath.splitext(new.lower())[0] + "/") for path in others):
            return f"{posixpath.splitext(new)[0]} exists"
        if old.endswith(".rs") and any(path.startswith(old.lower().removesuffix(".rs") + "/") for path in others):
            return "it has submodules"
    taken = holder_of(resolver, [site for site in sites if site.is_code], new_stem)
    return f"{new_stem} already means something in {taken.path}" if taken else ""


def _references_to_file(
    resolver: Resolver, file: SourceFile, paths: set[str], stem: str, new_stem: str
) -> Iterator[tuple[Site, Match]]:
    def is_moved(meaning: Meaning | None) -> bool:
        is_rust_module = meaning == Package("rust", namespace_of(file.path))
        return is_rust_module or (isinstance(meaning, Module) and meaning.path in paths)

    family = file.dialect.family
    for user in resolver.codebase.sources_containing(stem, family) if family not in ("jvm", "csharp", "go") else ():
        for site in sites_of(user, stem):
            if family in ("python", "rust"):
                replacement = replacement_at(resolver, site, meaning_at(resolver, site), is_moved, new_stem)
            else:
                replacement = new_stem if _loaded_at(resolver, site) in paths else ""
            if replacement:
                yield site, match_at(user.path, user.source, (site.start, site.end), Place.CODE, replacement)


def _loaded_at(resolver: Resolver, site: Site) -> str:
    """The file that a quoted path names, if the site is that path's last part."""
    file, node = site.file, site.node
    if site.is_code or site.is_comment or b"/" in file.source[site.end : node.end_byte]:
        return ""
    if file.source[site.start - 1 : site.start] not in b"/\"'`<":
        return ""
    written = text_of(node).strip("\"'`")
    if file.dialect.family == "script":
        module = resolver.names.modules.script(file.path, written)
        return module.path if isinstance(module, Module) else ""
    if not any(_LOADS_A_FILE.match(text_of(each)) for each in list(ancestors(node))[1:5]):
        return ""
    return next(iter(resolve_import(file.path, Import(written, 0), resolver.codebase.paths)), "")


def _mentions_of_file(resolver: Resolver, path: str, stem: str, new_stem: str) -> Iterator[Match]:
    """Its name in documents and configuration. A build cannot do without it."""
    codebase, name = resolver.codebase, posixpath.basename(path)
    endings = [re.escape(name.removeprefix(stem))] + [r"\.o"] * path.endswith((".c", ".cc", ".cpp", ".cxx"))
    pattern = rf"(?<![\w-]){re.escape(stem)}(?=(?:{'|'.join(endings)})\b)"
    if (package := posixpath.basename(posixpath.dirname(path))) and path.endswith(".py"):
        pattern += rf"|(?<=\b{re.escape(package)}\.){re.escape(stem)}\b"
    is_unique = len(codebase.paths.ending_with(name)) == 1
    for match in mentions_outside_code(codebase, stem, new_stem, pattern):
        yield replace(match, place=Place.CODE) if is_unique and _BUILD_FILE.search(match.path) else match
