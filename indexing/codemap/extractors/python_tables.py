"""Tables of Django, SQLAlchemy and SQLModel."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.names import Name, Names
from indexing.codemap.extractors.syntax import Call, children, field, field_text, line_of, literal, text
from indexing.codemap.extractors.tables import column, table
from indexing.codemap.facts import Fact

_SIGN = (
    rb"models\.(?:Model\b|ForeignKey\(|[A-Z]\w*Field\()|\(Model\)|Column\(|mapped_column|Mapped\[|__table|SQLModel"
    rb"|table=True|class \w+\((?:[\w.]*Abstract|[\w.]*Base\)|[\w.]*Model\))"
)
_DJANGO_MODEL = re.compile(r"django\.[\w.]*(?:models\.(?:base\.)?Model|\.Abstract\w+)")
_RELATIONS = ("ForeignKey", "OneToOneField", "ManyToManyField")


@dataclass(frozen=True)
class _Class:
    name: Name
    line: int
    bases: list[Name]
    columns: dict[str, str]
    annotated: dict[str, str]  # These are columns only in SQLModel.
    table_name: str
    is_abstract: bool
    is_sql_model: bool
    is_django_model: bool
    has_declarative_base: bool


def python_tables(codebase: Codebase) -> Iterator[Fact]:
    names = Names(codebase)
    found = attempt(functools.partial(_definitions, names), codebase.likely(["python"], _SIGN))
    classes = {each.name: each for each in found if isinstance(each, _Class)}
    for each in found:
        if isinstance(each, Fact):
            yield each
        elif not each.is_abstract:
            yield from _table(each, _lineage(each, classes))


def _lineage(start: _Class, classes: dict[Name, _Class]) -> list[_Class]:
    lineage = {start.name: start}
    waiting = list(start.bases)
    while waiting:
        if (name := waiting.pop(0)) in classes and name not in lineage:
            lineage[name] = classes[name]
            waiting += classes[name].bases
    return list(lineage.values())


def _table(found: _Class, lineage: list[_Class]) -> Iterator[Fact]:
    columns: dict[str, str] = {}
    for each in lineage:  # Its own come first, because they say the most about it.
        for name, described in (each.columns | (each.annotated if found.is_sql_model else {})).items():
            columns.setdefault(name, described)
    is_a_base = found.name.name in ("Base", "BaseModel", "Model")
    is_mapped = found.table_name or found.is_sql_model or (columns and found.has_declarative_base and not is_a_base)
    if is_mapped or any(each.is_django_model for each in lineage):
        sources = {each.name.path for each in lineage if each.columns or each.annotated}
        yield table(found.name.name, found.table_name, found.name.path, found.line, columns.values(), sources)


def _definitions(names: Names, path: str) -> Iterator[_Class | Fact]:
    source = names.source(path)
    for node in source.find("class_definition"):
        if field_text(node, "name") != "Meta":
            yield _class(names, path, node)
    if b"Table(" in names.codebase.code[path]:
        for call in map(Call, source.find("call")):
            if call.name == "Table" and (name := literal(call.argument(0))):
                parts = filter(None, map(Call.of, call.arguments))
                columns = [
                    column(literal(part.argument(0)) or "", _foreign_table(part))
                    for part in parts
                    if part.name == "Column"
                ]
                if columns:
                    yield table(name, "", path, line_of(call.node), columns)


def _assignments(definition: Node) -> dict[str, Node]:
    statements = children(field(definition, "body"))
    nodes = (
        node for statement in statements for node in (statement, *children(statement)) if node.type == "assignment"
    )
    return {field_text(node, "left"): node for node in nodes}


def _foreign_table(call: Call | None) -> str:
    found = re.search(r"""(?:ForeignKey\(|foreign_key=)\s*["']?([\w.]+)\.\w+""", text(call.node)) if call else None
    return found[1] if found else ""


def _is_django_field(names: Names, path: str, name: str, call: Call) -> bool:
    if not (call.name.endswith("Field") or call.name in _RELATIONS) or name == "output_field":
        return False
    return bool(
        re.match(r"django\.[\w.]*(models|postgres\.fields)\.", names.origin(path, field_text(call.node, "function")))
    )


def _class(names: Names, path: str, node: Node) -> _Class:
    superclasses = field(node, "superclasses")
    bases = [text(base) for base in children(superclasses, "identifier", "attribute")]
    inner = children(field(node, "body"), "class_definition")
    own = _assignments(node)
    meta = next((_assignments(each) for each in inner if field_text(each, "name") == "Meta"), {})
    calls = {name: call for name, each in own.items() if (call := Call.of(field(each, "right")))}
    has_django_fields = any(_is_django_field(names, path, name, call) for name, call in calls.items())
    has_django_base = any(_DJANGO_MODEL.fullmatch(names.origin(path, base)) for base in bases)

    columns, annotated = {}, {}
    for name, assignment in own.items():
        call, annotation = calls.get(name), field_text(assignment, "type")
        kind = call.name if call else ""
        if call and (has_django_fields or has_django_base) and kind.endswith(("Field", *_RELATIONS)):
            target = call.argument(0, "to") if kind.endswith(_RELATIONS) and kind != "GenericForeignKey" else None
            columns[name] = column(name, literal(target) or text(target))
        elif kind in ("Column", "mapped_column") or ("Mapped[" in annotation and not kind):
            columns[name] = column(name, _foreign_table(call))
        elif annotation and kind != "Relationship" and not name.startswith("_") and "ClassVar" not in annotation:
            annotated[name] = column(name, _foreign_table(call))

    switches = (own.get("__abstract__"), meta.get("abstract"), meta.get("proxy"))
    return _Class(
        name=Name(path, field_text(node, "name")),
        line=line_of(node),
        bases=[found for base in bases if (found := names.locate(path, base))],
        columns=columns,
        annotated=annotated,
        table_name=literal(field(own.get("__tablename__") or meta.get("db_table"), "right")) or "",
        is_abstract=any(field_text(switch, "right") == "True" for switch in switches),
        is_sql_model="table=True" in text(superclasses).replace(" ", ""),
        is_django_model=has_django_base or (has_django_fields and any(base.endswith("Model") for base in bases)),
        has_declarative_base=any(re.search(r"(?<!Declarative)Base$|\bModel$", base) for base in bases),
    )
