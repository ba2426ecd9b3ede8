"""Whether a new name is free."""

from indexing.rename.definitions import Candidate, Family, candidate_for, families_named
from indexing.rename.parsing.scopes import Binding, Kind
from indexing.rename.resolving.resolver import Resolver, want_at
from indexing.rename.resolving.targets import Module
from indexing.rename.sites import Site, sites_of


def holder_of(resolver: Resolver, sites: list[Site], new: str) -> Candidate | None:
    """What would capture one of these sites once it is spelled `new`, or be captured by it."""
    for site in sites:
        file, scope = site.file, site.file.scope_at(site.node)
        declared = file.declared.get(site.start)
        if declared and declared.kind not in (Kind.IMPORT, Kind.LOCAL) and resolver.classes.container(declared):
            continue
        if site.stands_alone:
            want = want_at(file, site.node)
            found = resolver.names.in_scope(declared.scope if declared else scope, new, site.start, want)
            if found is not None and not isinstance(found, Binding):
                return Candidate(new, "import", file.path, site.node.start_point[0] + 1)
        else:
            found = resolver.meaning_of(file, site.node, new)
        if isinstance(found, Binding):
            return candidate_for(resolver, found)
        if isinstance(found, Module) and found.path and found.written.endswith(new):
            return Candidate(new, "module", found.path, 1)
        if declared and (captured := _captured(resolver, declared, new)):
            return captured
    return None


def _captured(resolver: Resolver, declared: Binding, new: str) -> Candidate | None:
    """A use of a built-in, or of a library's name, that the renamed declaration would shadow."""
    file = declared.file
    for use in sites_of(file, new):
        is_inside = use.stands_alone and declared.scope in file.scope_at(use.node).outward()
        could_mean_it = use.node.type != "property_identifier" and want_at(file, use.node).accepts(declared)
        if is_inside and could_mean_it and not isinstance(resolver.meaning_of(file, use.node), Binding):
            return Candidate(new, "built-in", file.path, use.node.start_point[0] + 1)
    return None


def member_named(family: Family, new: str) -> Candidate | None:
    """A member of the family's classes, of their ancestors or of their heirs."""
    classes = family.resolver.classes
    owners = [cls for each in family.bindings if (cls := classes.container(each))]
    own = {classes.key(cls) for cls in owners}
    inherited = {classes.key(each) for cls in owners for each in classes.lineage(cls)}
    is_function = family.main.kind == Kind.FUNCTION
    for other in families_named(family.resolver, new) if owners else ():
        for binding in other.bindings:
            cls = classes.container(binding)
            if cls is None or (binding.file.dialect.separates_calls and (binding.kind == Kind.FUNCTION) != is_function):
                continue
            if classes.key(cls) in inherited or own & {classes.key(each) for each in classes.lineage(cls)}:
                return candidate_for(family.resolver, binding)
    return None
