"""Joins routes to the prefixes that their routers are mounted under, whatever the framework."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from indexing.codemap.extractors.names import Name
from indexing.codemap.facts import Fact, Section

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
MAX_PLACES = 4
MAX_DEPTH = 8


@dataclass(frozen=True)
class Route:
    router: Name
    method: str
    pattern: str
    handler: str
    path: str
    line: int


@dataclass(frozen=True)
class Router:
    """One that was created with a prefix of its own."""

    name: Name
    prefix: str


@dataclass(frozen=True)
class Mount:
    parent: Name
    child: Name
    prefix: str
    path: str
    replaces_own_prefix: bool = False


Piece = Route | Router | Mount


def join(*parts: str) -> str:
    joined = "/".join(filter(None, parts))
    joined = re.sub("^…/…", "…", joined)
    return re.sub("/+", "/", joined if joined.startswith(("${", "…")) else f"/{joined}")


def endpoints(pieces: Iterable[Piece]) -> Iterator[Fact]:
    routes, own_prefixes, mounts = [], {}, defaultdict(list)
    for piece in pieces:
        if isinstance(piece, Route):
            routes.append(piece)
        elif isinstance(piece, Router):
            own_prefixes[piece.name] = piece.prefix
        else:
            mounts[piece.child].append(piece)

    def places(router: Name, below: tuple[Name, ...] = ()) -> Iterator[tuple[list[str], list[str]]]:
        """Each place that the router is served at: its prefixes, and the files that they come from."""
        own = own_prefixes.get(router, "")
        above = mounts.get(router) or mounts.get(Name(router.path, ""), [])
        above = [mount for mount in above if mount.parent not in (router, *below)] if len(below) < MAX_DEPTH else []
        if not above:
            yield [own], [router.path]
        for mount in above:
            for prefixes, paths in places(mount.parent, (router, *below)):
                yield (
                    [*prefixes, mount.prefix, "" if mount.replaces_own_prefix else own],
                    [*paths, mount.path, router.path],
                )

    for route in routes:
        found = {join(*prefixes, route.pattern): paths for prefixes, paths in islice(places(route.router), MAX_PLACES)}
        for address, paths in found.items():
            sources = tuple(sorted(set(paths) - {route.path}))
            name = f"{route.method} {address}"
            yield Fact(Section.ENDPOINTS, name, route.path, route.line, (route.handler,), sources=sources)
