"""JPA's tables and Spring's routes, in Java and Kotlin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.routes import join
from indexing.codemap.extractors.syntax import Source, children, field, field_text, line_of, text
from indexing.codemap.extractors.tables import column, table
from indexing.codemap.facts import Fact, Section

_SIGN = rb"@(?:[\w.]+\.)?(?:Entity|MappedSuperclass|(?:Request|Get|Post|Put|Patch|Delete)Mapping)\b"
_RELATIONS = {"ManyToOne", "OneToOne", "OneToMany", "ManyToMany"}
_MAPPING = re.compile(r"(Request|Get|Post|Put|Patch|Delete)Mapping")
_NESTED = re.compile(r'\b\w+\((?:"[^"]*"|[^()"])*\)')  # Such as an index, which has a name too.
_VALUE = r"""[{\[](?:"[^"]*"|[^"}\]])*[}\]]|(?:"[^"]*"|[^",)])+"""

Annotations = dict[str, str]  # Each name, with the text of its arguments.


@dataclass(frozen=True)
class _Entity:
    name: str
    path: str
    line: int
    stored_as: str
    parent: str
    columns: list[str]
    is_table: bool


def _annotations(node: Node) -> Annotations:
    written = [each for part in children(node, "modifiers") for each in children(part) if "annotation" in each.type]
    texts = [text(each) for each in written]
    # The Kotlin grammar reads the annotations above some classes as an expression of their own.
    if (before := node.prev_named_sibling) and before.type == "annotated_expression":
        texts += re.split(r"(?=@)", text(before))
    found = (re.match(r"@(?:\w+:)?(?:\w+\.)*(\w+)\s*\(?(.*)", each, re.DOTALL) for each in texts)
    return {each[1]: each[2] for each in found if each}


def _values(arguments: str, keys: str) -> list[str]:
    """An annotation's strings under one of these keys, or else its first argument's. Constants become `${NAME}`."""
    found = re.search(rf"\b(?:{keys})\s*=\s*({_VALUE})", arguments) or re.match(
        rf"(?!\s*\w+\s*=)\s*({_VALUE})", arguments
    )
    values = re.findall(r'(?:"[^"]*"|[^",{}\[\]])+', found[1]) if found else []
    parts = (re.findall(r'"([^"]*)"|([\w.]+)', value) for value in values if value.strip())
    return ["".join(f"${{{constant}}}" if constant else string for string, constant in each) for each in parts]


def _members(definition: Node) -> list[Node]:
    constructors = children(definition, "primary_constructor")
    lists = [each for constructor in constructors for each in children(constructor, "class_parameters")]
    return [
        member for part in (*lists, *children(definition, "class_body", "interface_body")) for member in children(part)
    ]


def _columns(member: Node) -> Iterator[str]:
    annotations = _annotations(member)
    modifiers = {text(each) for part in children(member, "modifiers") for each in part.children}
    if "Transient" in annotations or modifiers & {"static", "transient"}:
        return
    if member.type == "field_declaration":
        names = [field_text(each, "name") for each in member.children_by_field_name("declarator")]
        kind = field_text(member, "type")
    elif member.type in ("class_parameter", "property_declaration"):
        declaration = next(iter(children(member, "variable_declaration")), member)
        names = [text(each) for each in children(declaration, "identifier")[:1]]
        kind = "".join(text(each) for each in children(declaration, "user_type", "nullable_type"))
    else:
        return
    target = re.findall(r"\w+", kind)[-1:] if _RELATIONS & annotations.keys() else []
    yield from (column(name, *target) for name in names)


def _entity(path: str, definition: Node, annotations: Annotations) -> _Entity:
    supertypes = field_text(definition, "superclass") or "".join(
        map(text, children(definition, "delegation_specifiers"))
    )
    return _Entity(
        name=field_text(definition, "name"),
        path=path,
        line=line_of(field(definition, "name") or definition),
        stored_as=next(iter(_values(_NESTED.sub("", annotations.get("Table", "")), "name")), ""),
        parent=next(iter(re.findall(r"\w+", supertypes.removeprefix("extends"))), ""),
        columns=[each for member in _members(definition) for each in _columns(member)],
        is_table="Entity" in annotations,
    )


def _routes(path: str, definition: Node, annotations: Annotations) -> Iterator[Fact]:
    prefixes = _values(annotations.get("RequestMapping", ""), "value|path") or [""]
    for member in _members(definition):
        if member.type not in ("method_declaration", "function_declaration"):
            continue
        for name, arguments in _annotations(member).items():
            if mapping := _MAPPING.fullmatch(name):
                stated = re.search(rf"\bmethod\s*=\s*({_VALUE})", arguments)
                listed = "|".join(re.findall(r"\b[A-Z]{3,}\b", stated[1])) if stated else "ANY"
                method = listed if mapping[1] == "Request" else mapping[1].upper()
                handler = (field_text(member, "name"),)
                for prefix in prefixes:
                    for pattern in _values(arguments, "value|path") or [""]:
                        yield Fact(
                            Section.ENDPOINTS, f"{method} {join(prefix, pattern)}", path, line_of(member), handler
                        )


def jvm_facts(codebase: Codebase) -> Iterator[Fact]:
    def extract(path: str) -> Iterator[Fact | _Entity]:
        for definition in Source(path, codebase.code[path]).find("class_declaration", "interface_declaration"):
            annotations = _annotations(definition)
            if "Entity" in annotations or "MappedSuperclass" in annotations:
                yield _entity(path, definition, annotations)
            elif "FeignClient" not in annotations:  # Its mappings are calls to another service.
                yield from _routes(path, definition, annotations)

    found = attempt(extract, codebase.likely(["java", "kotlin"], _SIGN))
    entities = {each.name: each for each in found if isinstance(each, _Entity)}
    for each in found:
        if isinstance(each, Fact):
            yield each
        elif each.is_table:
            lineage = [each]
            while (parent := entities.get(lineage[-1].parent)) and parent not in lineage:
                lineage.append(parent)
            columns = [name for entity in lineage for name in entity.columns]
            yield table(each.name, each.stored_as, each.path, each.line, columns, [entity.path for entity in lineage])
