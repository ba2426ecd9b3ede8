"""React's components and hooks, and the HTTP calls that scripts make."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.express import routers_in
from indexing.codemap.extractors.routes import METHODS
from indexing.codemap.extractors.syntax import (
    Call,
    Source,
    children,
    field,
    field_text,
    line_of,
    literal,
    spelled,
    text,
)
from indexing.codemap.facts import Fact, Section
from indexing.languages import SCRIPTS

_SIGN = rb"react|/>|</\w*>|use[A-Z]|fetch\(|axios|\.(?:get|post|put|patch|delete)(?:<.{1,80}>)?\(\s*[`'\"](?:/|http|\$)"
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function")
_HOOK = re.compile(r"use[A-Z]\w*")
_REACTS_OWN = re.compile(r"use(State|(Layout)?Effect|Memo|Callback|Ref|Context|Reducer|Id|ImperativeHandle)")
_CLIENT = re.compile(r"(?i)axios|api|client|http|request|instance|\bky\b")


def ui_facts(codebase: Codebase) -> list[Fact]:
    def extract(path: str) -> Iterator[Fact]:
        source = Source(path, codebase.code[path])
        routers = routers_in(source)
        for name, definition, node in _top_level(source):
            calls = [Call(each) for each in source.find("call_expression", within=node)]
            yield from _component_or_hook(source, name, definition, calls)
            for call in calls:
                if request := _request(call, routers):
                    yield Fact(Section.UI, f"calls {request}", path, line_of(call.node), (name and f"in {name}",))

    return attempt(extract, codebase.likely(SCRIPTS, _SIGN))


def _top_level(source: Source) -> Iterator[tuple[str, Node | None, Node]]:
    """Each statement's name, the value that it gives that name, and the whole of it."""
    for statement in children(source.root):
        inner = field(statement, "declaration") or statement
        if declarators := children(inner, "variable_declarator"):
            for each in declarators:
                name = field_text(each, "name")
                yield name if name.isidentifier() else "", field(each, "value"), each
        elif statement.type == "export_statement" and (value := field(statement, "value")):
            *_, folder, file = ["", *source.path.split("/")]
            stem = file.partition(".")[0]
            yield field_text(value, "name") or (folder if stem == "index" else stem), value, statement
        else:
            yield field_text(inner, "name"), inner, statement


def _unwrapped(definition: Node | None) -> Node | None:
    """The function inside `memo(forwardRef(…))` and the like."""
    while call := Call.of(definition):
        definition = call.argument(0)
    return definition


def _props(function: Node) -> list[str]:
    parameters = children(field(function, "parameters"))[:1]
    pattern = next((field(each, "pattern") or field(each, "left") or each for each in parameters), None)
    parts = children(pattern) if pattern and pattern.type == "object_pattern" else []
    return [
        field_text(part, "key") or field_text(part, "left") or text(part)
        for part in parts
        if part.type != "rest_pattern"
    ]


def _component_or_hook(source: Source, name: str, definition: Node | None, calls: list[Call]) -> Iterator[Fact]:
    body = _unwrapped(definition)
    if body is None or body.type not in (*_FUNCTIONS, "class_declaration", "class"):
        return
    hooks = [call.name for call in calls if _HOOK.fullmatch(call.name)]
    details = [hook for hook in hooks if not _REACTS_OWN.fullmatch(hook)]
    # Listing the files that are named after their contents together saves a path for each.
    file = PurePosixPath(source.path)
    group = str(file.with_stem("*")) if file.stem == name else ""
    if _HOOK.fullmatch(name) and hooks:
        yield Fact(Section.UI, f"{name}()", source.path, line_of(body), tuple(details), group)
    elif name[:1].isupper() and source.find("jsx_element", "jsx_self_closing_element", within=body):
        yield Fact(Section.UI, f"<{name}>", source.path, line_of(body), (*_props(body), *details), group)


def _request(call: Call, routers: set[str]) -> str | None:
    if call.name in ("fetch", "axios"):
        options = call.argument(1)
        pairs = {field_text(pair, "key").strip("'\""): field(pair, "value") for pair in children(options, "pair")}
        is_known = options is None or (options.type == "object" and not children(options, "spread_element"))
        method = (literal(pairs["method"]) or "") if "method" in pairs else "GET" if is_known else ""
    elif call.name in METHODS and text(call.receiver) not in routers and _CLIENT.search(text(call.receiver)[-40:]):
        method = call.name
    else:
        return None
    address = spelled(call.argument(0))
    return f"{method.upper()} {address}".strip() if "/" in re.sub(r"\$\{.*?\}", "", address, flags=re.DOTALL) else None
