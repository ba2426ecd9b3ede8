"""Routes of Express, and of the frameworks that copy its style."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.names import Name, Names, required_module
from indexing.codemap.extractors.routes import METHODS, Mount, Piece, Route, endpoints
from indexing.codemap.extractors.syntax import Call, Source, children, field, field_text, line_of, spelled, text
from indexing.codemap.facts import Fact
from indexing.languages import SCRIPTS

_SIGN = rb"express|Router\(|fastify|\b(?:app|router|server)\s*\.(?:get|post|put|patch|delete|all|route|use)\("
_MAKES_A_ROUTER = re.compile(r"(?:new )?(?:.*\W)?(?:_?express\d*|Router|[fF]astify|Hono)(?:\.default)?\)?\(")
_USUAL_NAMES = ("app", "router", "server", "fastify")


def routers_in(source: Source) -> set[str]:
    """The variables that serve routes, as opposed to HTTP clients, whose methods have the same names."""
    values = {field_text(node, "name"): field_text(node, "value")[:60] for node in source.find("variable_declarator")}
    made = {name for name, value in values.items() if _MAKES_A_ROUTER.match(value)}
    return made | {name for name in _USUAL_NAMES if "axios" not in values.get(name, "")}


def express_endpoints(codebase: Codebase) -> Iterator[Fact]:
    pieces = attempt(functools.partial(_pieces, Names(codebase)), codebase.likely(SCRIPTS, _SIGN))
    routers = {piece.router for piece in pieces if isinstance(piece, Route)}
    routers |= {piece.parent for piece in pieces if isinstance(piece, Mount)}

    def settled(piece: Piece) -> Piece:
        """A router may be exported under another name, or by a function that makes it."""
        if not isinstance(piece, Mount) or piece.child in routers or piece.child.path == piece.path:
            return piece
        return replace(piece, child=Name(piece.child.path, "")) if "rout" in piece.child.name.lower() else piece

    return endpoints(map(settled, pieces))


def _chain(call: Call) -> tuple[str, Node | None]:
    """For `router.route("/a").get(…).post(…)`, the variable at its start and the argument of `route`."""
    pattern = None
    while earlier := Call.of(call.receiver):
        call = earlier
        pattern = pattern or (call.argument(0) if call.name == "route" else None)
    return text(call.receiver), pattern


def _mounted(names: Names, path: str, node: Node) -> Name | None:
    if module := required_module(node):
        return Name(found, "") if (found := names.module(path, module)) else None
    if Call.of(node) and (factory := field(node, "function")):
        return _mounted(names, path, factory)
    return names.locate(path, text(node)) if node.type in ("identifier", "member_expression") else None


def _patterns(node: Node) -> list[str]:
    spellings = map(spelled, children(node) if node.type == "array" else [node])
    return [pattern for pattern in spellings if pattern.startswith(("/", "*", "${"))]


def _pieces(names: Names, path: str) -> Iterator[Piece]:
    source = names.source(path)
    routers = routers_in(source)
    for call in map(Call, source.find("call_expression")):
        if call.name not in (*METHODS, "all", "use") or not call.arguments:
            continue
        variable, chained = _chain(call)
        if variable not in routers:
            continue
        router, first, last = Name(path, variable), call.arguments[0], call.arguments[-1]
        if call.name == "use":
            is_prefix = first != last and (
                "string" in first.type or re.search("(?i)prefix|path|base", text(first)[:40])
            )
            if child := _mounted(names, path, last):
                yield Mount(router, child, spelled(first) if is_prefix else "", path)
        elif (chained or first != last) and last.type != "object":
            method = "ANY" if call.name == "all" else call.name.upper()
            handler = text(last) if last.type in ("identifier", "member_expression") else ""
            for pattern in _patterns(chained or first):
                yield Route(
                    router, method, "" if pattern == "/" else pattern, handler, path, line_of(call.name_node or first)
                )
