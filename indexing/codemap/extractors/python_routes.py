"""Routes of Django, Django REST framework, Flask and FastAPI, and of the frameworks that copy their style."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.names import Name, Names
from indexing.codemap.extractors.routes import METHODS, Mount, Piece, Route, Router, endpoints, join
from indexing.codemap.extractors.syntax import (
    Call,
    ancestors,
    children,
    field,
    field_text,
    line_of,
    literal,
    spelled,
    text,
)
from indexing.codemap.facts import Fact

_SIGN = (
    rb"urlpatterns|def get_urls|Router\(|Blueprint\(|include_router|register_blueprint|\.mount\("
    rb"|\.add_(?:url_rule|api_route|resource)\(|@[\w.]+\.(?:\w*route|get|post|put|patch|delete|head|options|websocket)\("
)
_ROOT_URLCONF = rb"""ROOT_URLCONF = ["']([\w.]+)"""
_DJANGO_ROUTES = ("django.urls.path", "django.urls.re_path", "django.conf.urls.url")
_DECORATORS = (*METHODS, "route", "api_route", "websocket")


def python_endpoints(codebase: Codebase) -> Iterator[Fact]:
    names = Names(codebase)
    pieces = attempt(functools.partial(_pieces, names), codebase.likely(["python"], _SIGN))
    return endpoints([*pieces, *_unknown_places(names, pieces)])


def _unknown_places(names: Names, pieces: list[Piece]) -> Iterator[Mount]:
    """Django serves only its root URLconf, so one that nothing seems to include lies under some unknown prefix."""
    roots = {
        names.module(path, module.decode())
        for path in names.codebase.likely(["python"], _ROOT_URLCONF)
        for module in re.findall(_ROOT_URLCONF, names.codebase.code[path])
    } - {None}
    placed = roots | {piece.child.path for piece in pieces if isinstance(piece, Mount) and not piece.child.name}
    for path in names.codebase.likely(["python"], b"urlpatterns") if roots else ():
        if path not in placed:
            yield Mount(Name(path, "…"), Name(path, ""), "…", path)


def _pieces(names: Names, path: str) -> Iterator[Piece]:
    for node in names.source(path).find("call"):
        call = Call(node)
        if node.parent and node.parent.type == "decorator":
            yield from _decorated(names, path, call, node.parent)
        elif _is_django_route(names, path, call):
            yield from _django_route(names, path, call)
        elif call.name.endswith(("Router", "Blueprint")) and (variable := field_text(node.parent, "left")):
            yield Router(Name(path, variable), spelled(call.argument(None, "prefix", "url_prefix")))
        elif call.receiver:
            yield from _registered(names, path, call)


def _router(names: Names, path: str, call: Call) -> Name:
    return names.locate(path, text(call.receiver)) or Name(path, text(call.receiver))


def _methods(call: Call, default: str) -> str:
    listed = [literal(node) for node in children(call.argument(None, "methods", "method"))]
    return "|".join(method.upper() for method in listed if method) or default


def _handler(node: Node | None) -> str:
    if call := Call.of(node):  # A class-based view, or a view inside a decorator.
        return text(call.receiver) if call.name == "as_view" else _handler(call.argument(0)) or call.name
    return text(node) if node and node.type in ("identifier", "attribute") else ""


def _decorated(names: Names, path: str, call: Call, decorator: Node) -> Iterator[Route]:
    pattern = literal(call.argument(0, "path", "rule"))
    if call.receiver and call.name in _DECORATORS and pattern is not None and pattern[:1] in ("", "/", "{"):
        unstated = "ANY" if call.argument(None, "methods") else "GET"
        method = _methods(call, unstated) if call.name.endswith("route") else call.name.upper()
        handler = field_text(field(decorator.parent, "definition"), "name")
        yield Route(_router(names, path, call), method, pattern, handler, path, line_of(decorator))


def _registered(names: Names, path: str, call: Call) -> Iterator[Piece]:
    def route(method: str, pattern: Node | None, handler: Node | None) -> Route:
        return Route(_router(names, path, call), method, spelled(pattern), _handler(handler), path, line_of(call.node))

    def mount(child: Node | None, prefix: Node | None) -> Iterator[Mount]:
        if found := names.locate(path, text(child)):
            replaces = call.name == "register_blueprint" and prefix is not None
            yield Mount(_router(names, path, call), found, spelled(prefix), path, replaces)

    if call.name in ("include_router", "register_blueprint"):
        yield from mount(call.argument(0, "router", "blueprint"), call.argument(None, "prefix", "url_prefix"))
    elif call.name == "mount":
        yield from mount(call.argument(1, "app"), call.argument(0, "path"))
    elif (
        call.name.startswith("add_")
        and call.name != "add_resource"
        and literal(call.argument(0, "rule", "path")) is None
    ):
        return  # A helper that adds other code's routes.
    elif call.name == "add_url_rule":
        view = call.argument(2, "view_func")
        yield route(_methods(call, "ANY" if Call.of(view) else "GET"), call.argument(0, "rule"), view)
    elif call.name == "add_api_route":
        yield route(_methods(call, "GET"), call.argument(0, "path"), call.argument(1, "endpoint"))
    elif call.name == "add_resource":
        yield from (route("REST", node, call.argument(0)) for node in call.arguments[1:] if literal(node))
    elif call.name == "register" and "router" in text(call.receiver).lower() and literal(call.argument(0)) is not None:
        yield route("REST", call.argument(0), call.argument(1, "viewset"))


def _is_django_route(names: Names, path: str, call: Call) -> bool:
    is_likely = call.name in ("path", "re_path", "url")
    return is_likely and names.origin(path, field_text(call.node, "function")) in _DJANGO_ROUTES


def _django_pattern(call: Call) -> str:
    pattern = spelled(call.argument(0, "route"))
    if call.name == "path":
        return pattern
    return re.sub(r"\(\?P(<\w+>)[^()]*\)", r"\1", pattern.removeprefix("^").removesuffix("$"))


def _django_route(names: Names, path: str, call: Call) -> Iterator[Piece]:
    parts, router = [_django_pattern(call)], Name(path, "urlpatterns")
    for outer in ancestors(call.node):
        if (enclosing := Call.of(outer)) and _is_django_route(names, path, enclosing):
            parts.insert(0, _django_pattern(enclosing))
        elif outer.type in ("assignment", "augmented_assignment"):
            router = Name(path, field_text(outer, "left"))
        elif outer.type == "function_definition":  # Its caller decides where these go.
            parts.insert(0, "…")
            break
    view = call.argument(1, "view")
    include = Call.of(view)
    if not (include and include.name == "include"):
        yield Route(router, "ANY", join(*parts), _handler(view), path, line_of(call.node))
        return
    included = include.argument(0, "arg")
    if included and included.type == "tuple":
        included = children(included)[0]
    if included is None or included.type == "list":
        return
    modules = _modules(included)
    for name in modules or [text(included)]:
        if modules:
            child = Name(found, "") if (found := names.module(path, name)) else None
        else:
            child = names.locate(path, name)
        if child:
            whole = Name(child.path, "") if child.name == "urlpatterns" else child
            yield Mount(router, whole, join(*parts), path)
        else:
            yield Route(router, "ANY", join(*parts, "…"), name, path, line_of(call.node))


def _modules(included: Node) -> list[str]:
    """What a string names. For `f"{app}.urls" for app in ("a", "b")`, that is several modules."""
    if not (module := literal(included)):
        return []
    for outer in ancestors(included):
        for loop in children(outer, "for_in_clause"):
            placeholder = f"{{{field_text(loop, 'left')}}}"
            if placeholder in module and (values := list(filter(None, map(literal, children(field(loop, "right")))))):
                return [module.replace(placeholder, value) for value in values]
    return [module]
