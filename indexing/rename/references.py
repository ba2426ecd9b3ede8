"""Decides, for each place where the old name stands, whether it means the thing that is renamed."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from indexing.languages.nodes import access_of, word_set
from indexing.languages.paths import PathKind, classify
from indexing.rename.definitions import Family
from indexing.rename.matches import Match, Place, match_at
from indexing.rename.parsing.scopes import Kind, Level
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.resolver import Resolver, want_at
from indexing.rename.resolving.targets import Meaning, Module, Package, Unresolved
from indexing.rename.sites import Site, meaning_at, sites_of

# Methods of the standard libraries' own types. On a value of unknown type, such a name proves nothing.
COMMON_METHODS = word_set("""
    all any apply as_ref at begin bind build call cancel catch clone close collect compare concat connect contains
    create data delete each emit empty empty? end entries equals error every execute exists fetch fill filter
    finally first flush foreach group has hash hashcode id include? includes indexof into is_empty isempty iter json
    last len length load lock log map match max merge min name new next on open parse path push put read reduce
    reset resolve run save select send set shift size slice some start status stop stream string sum test text then
    to_s to_string tolist tostring trim type unwrap value wait write
""") | {name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind)}

IsTarget = Callable[[Meaning | None], bool]


def references_to(family: Family, rivals: list[Family], new: str) -> Iterator[tuple[Site, Match]]:
    """Every match in source files, prose included. `rivals` are the other definitions of the name."""
    resolver, old = family.resolver, family.main.name
    sites = [site for file in resolver.codebase.sources_containing(old) for site in sites_of(file, old)]
    language = family.main.file.dialect.family
    meanings = {site: meaning_at(resolver, site) for site in sites}
    own = {site: meaning for site, meaning in meanings.items() if site.file.dialect.family == language}
    is_distinctive = family.is_member and not _has_namesakes(family, rivals, own)
    for site, meaning in meanings.items():
        if meaning is None or (not site.is_code and meaning not in family):
            place, replacement = _kind_of_prose(site), new
        elif site not in own:
            continue
        elif certain := replacement_at(resolver, site, meaning, family.__contains__, new):
            place, replacement = Place.CODE, certain
        elif doubt := _doubt_about(family, site, meaning):
            place = Place.LIKELY if doubt is Unresolved.UNKNOWN and is_distinctive else Place.UNCERTAIN
            replacement = _spelled_at(site, new)
        else:
            continue
        yield site, match_at(site.file.path, site.file.source, (site.start, site.end), place, replacement)


def replacement_at(resolver: Resolver, site: Site, meaning: Meaning | None, is_target: IsTarget, new: str) -> str:
    """Empty if the site does not mean the target."""
    binding = site.file.declared.get(site.start)
    if binding and binding.route and binding.route.names and site.start in site.file.routes:
        # A Python module can import a name and also define it. The two then part ways.
        in_module = resolver.names.choose(binding.scope.names[binding.name])
        if site.file.dialect.family == "python" and is_target(in_module) != is_target(meaning):
            return f"{new} as {site.word}" if is_target(meaning) else f"{site.word} as {new}"
    return _spelled_at(site, new) if is_target(meaning) else ""


def mentions_outside_code(codebase: Codebase, word: str, new: str, pattern: str = "") -> Iterator[Match]:
    """The word, or else `pattern`, in the files that hold the word and are not parsed."""
    pattern = pattern or rf"(?<!\w){re.escape(word)}(?!\w)"
    for path in codebase.containing(word):
        if codebase.source(path) is None:
            source = codebase.text(path).encode()
            place = Place.CONFIGURATION if classify(path) is PathKind.CONFIGURATION else Place.DOCUMENT
            for found in re.finditer(pattern.encode(), source):
                yield match_at(path, source, found.span(), place, new)


def _kind_of_prose(site: Site) -> Place:
    is_docstring = (statement := site.node.parent and site.node.parent.parent) and statement.child_count == 1
    return Place.COMMENT if site.is_comment or (is_docstring and site.file.dialect.family == "python") else Place.STRING


def _spelled_at(site: Site, new: str) -> str:
    """A shorthand is a key and a variable at once, and only one of them changes."""
    node, file, old = site.node, site.file, site.word
    if node.type == "shorthand_property_identifier_pattern" and site.start not in file.routes:
        return f"{new}: {old}"
    if node.type == "shorthand_property_identifier":
        return new if file.scope_at(node).level != Level.CLASS else f"{old}: {new}"
    if node.parent is not None and node.parent.type == "shorthand_field_initializer":
        return f"{old}: {new}"
    return new


def _doubt_about(family: Family, site: Site, meaning: Meaning) -> Unresolved | None:
    """Why a name that was not traced to the family might still mean it."""
    file, main = site.file, family.main
    if not want_at(file, site.node).accepts(main) or (family.is_local and not family.is_member):
        return None
    if _may_fill_a_shape(family, site) or _is_from_a_namesake_module(family, meaning):
        return Unresolved.DOUBTFUL
    if meaning in (Unresolved.UNKNOWN, Unresolved.DOUBTFUL):
        is_method = file.dialect.has_namespaces and access_of(site.node, file.dialect.separators)[0] in (".", "->")
        return meaning if isinstance(meaning, Unresolved) and (family.is_member or not is_method) else None
    is_unbound = site.stands_alone and meaning == Package(file.dialect.family, (site.word,))
    if is_unbound and file.dialect.has_implicit_self:
        cls = family.resolver.classes.around(file.scope_at(site.node))
        is_mixed_in = cls and file.dialect.family == "ruby" and not family.resolver.classes.has_outside_base(cls)
        return Unresolved.UNKNOWN if is_mixed_in else Unresolved.DOUBTFUL
    # A library can hand the repository's own constants back, as `settings.DEBUG` does.
    is_setting = main.kind == Kind.VARIABLE and site.word.isupper() and file.dialect.family == "python"
    is_attribute = isinstance(meaning, Module) and not site.stands_alone and site.start not in file.routes
    return Unresolved.DOUBTFUL if is_setting and is_attribute else None


def _may_fill_a_shape(family: Family, site: Site) -> bool:
    """An object's key or a JSX attribute can supply an interface's method without naming the interface."""
    owner, parent = family.resolver.classes.container(family.main), site.node.parent
    is_key = site.node.type == "property_identifier" and parent is not None and parent.type in ("pair", "jsx_attribute")
    return is_key and owner is not None and owner.is_structural


def _is_from_a_namesake_module(family: Family, meaning: Meaning) -> bool:
    """An import that leads nowhere may still reach the file, through a search path that is set when the code runs."""
    stem = PurePosixPath(family.main.file.path).stem
    return isinstance(meaning, Module) and not meaning.path and re.split("[./]", meaning.written)[-2:-1] == [stem]


def _has_namesakes(family: Family, rivals: list[Family], meanings: dict[Site, Meaning | None]) -> bool:
    main = family.main
    if main.name.lower() in COMMON_METHODS:
        return True
    for rival in rivals:
        dialect = rival.main.file.dialect
        is_apart = dialect.separates_calls and (rival.main.kind == Kind.FUNCTION) != (main.kind == Kind.FUNCTION)
        if rival.is_member and dialect.family == main.file.dialect.family and not is_apart:
            return True
    return any(
        meaning is Unresolved.OUTSIDE and access_of(site.node, site.file.dialect.separators)[1] is not None
        for site, meaning in meanings.items()
    )
