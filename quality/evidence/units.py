"""Takes a test file apart into its tests, groups, imports, definitions and loose statements."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from quality.evidence.shapes import Shape, shape_of, syntax_of


class Kind(Enum):
    TEST = auto()
    GROUP = auto()
    IMPORT = auto()
    DEFINITION = auto()
    STATEMENT = auto()


@dataclass(frozen=True)
class Unit:
    kind: Kind
    scope: tuple[str, ...]
    name: str
    shape: Shape  # A group's is without its members, and an import's is what the name stands for.


BLOCKS = ("block", "statement_block", "class_body", "declaration_list", "function_body")
_NAMES = ("identifier", "type_identifier", "simple_identifier", "field_identifier")
_CLASSES = ("class_definition", "class_declaration", "mod_item")
_FUNCTIONS = ("function_definition", "function_declaration", "method_declaration", "function_item")
_VARIABLES = ("lexical_declaration", "variable_declaration", "field_declaration", "property_declaration")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement", "import_declaration", "import")
_PREAMBLE = ("package_declaration", "package_header", "package_clause", "use_declaration", "empty_statement")
_TEST_MARK = re.compile(r"@ (\w+ \. )*(\w*Test|TestFactory)\b|# (\w+ :: )*(test|rstest)\b")


def _own_name(shape: Shape) -> str:
    names = [child.text for child in shape.children if child.type in _NAMES]
    return next((child.text for child in shape.children if child.type == "identifier"), "".join(names[:1]))


def _without(shape: Shape, part: Shape) -> Shape:
    return shape._replace(children=tuple(_without(child, part) for child in shape.children if child is not part))


def _first_name(shape: Shape) -> str:
    found = shape.find("identifier", "shorthand_property_identifier_pattern", "type_identifier")
    return found.text if found else ""


def _python_imports(shape: Shape) -> Iterator[tuple[str, str]]:
    names = [child for child in shape.children if child.children or child.type == "wildcard_import"]
    module = names.pop(0).words.lstrip(". ") if shape.type == "import_from_statement" and names else ""
    for name in names:
        origin, _, alias = name.words.partition(" as ")
        bound = alias or origin.partition(" ")[0]
        yield bound, f"{module} {origin if alias or module else bound}"


def _script_imports(shape: Shape, path: str) -> Iterator[tuple[str, str]]:
    source = shape.find("string")
    module = source.words if source else ""
    if module.startswith("."):  # So that a moved file's imports stay the same.
        module = "./" + posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
    has_alias = set()
    for part in shape.walk():
        if part.type in ("import_specifier", "pair_pattern"):
            words = part.words.split()
            has_alias |= set(words)
            yield words[-1], f"{module} {words[0]}"
        elif part.type in ("identifier", "shorthand_property_identifier_pattern") and part.text not in has_alias | {
            "require"
        }:
            yield part.text, f"{module} {part.text}"
    if not re.search(r"\b(from|=) ", shape.code + " ") and not shape.find("variable_declarator"):
        yield "*", module


def _imports(shape: Shape, path: str) -> Iterator[tuple[str, str]]:
    """Each name that is bound, with what it stands for. `*` is for an import that may do anything."""
    if path.endswith(".py"):
        yield from _python_imports(shape)
    elif path.endswith((".java", ".kt")):
        yield shape.words.split()[-1].replace("*", shape.words), shape.words
    elif not path.endswith(".go"):
        yield from _script_imports(shape, path)


def _is_require(shape: Shape) -> bool:
    calls = [part for part in shape.walk() if part.type == "call_expression"]
    return len(calls) == 1 and _first_name(calls[0]) == "require" and not shape.find(*BLOCKS, "arrow_function")


def _call_units(shape: Shape, scope: tuple[str, ...], path: str) -> Iterator[Unit]:
    """test("title", …), describe.each(…)("title", …) and the like."""
    call = shape.children[0]
    if call.type == "await_expression":
        call = call.children[-1]
    arguments = call.children[-1].children if call.type == "call_expression" else ()
    callee = call.children[0].code if arguments else ""
    body = arguments[-1].find(*BLOCKS) if arguments else None
    if re.match(r"([fx]?describe|suite|context|test \. describe)\b", callee) and body:
        yield Unit(Kind.GROUP, scope, arguments[0].words, _without(shape, body))
        yield from _units(body.children, (*scope, arguments[0].words), path)
    elif re.match(r"[fx]?(test|it)\b(?! \. (before|after|use|extend))", callee):
        yield Unit(Kind.TEST, scope, arguments[0].words, shape)
    else:
        yield Unit(Kind.STATEMENT, scope, "", shape)


def _class_units(shape: Shape, core: Shape, scope: tuple[str, ...], path: str) -> Iterator[Unit]:
    name, body = _own_name(core), next((child for child in core.children if child.type in BLOCKS), Shape(""))
    header = _without(shape, body)
    if path.endswith((".java", ".kt")) and not scope:  # It is named after its file, which may move.
        header, name = header._replace(children=tuple(part for part in header.children if part.text != name)), ""
    yield Unit(Kind.GROUP, scope, name, header)
    yield from _units(body.children, (*scope, name), path)


def _is_test(shape: Shape, name: str, path: str) -> bool:
    if path.endswith(".py"):
        return name.startswith("test") and "fixture" not in shape.code.partition(" def ")[0]
    if path.endswith(".go"):
        return name != "TestMain" and name.startswith(("Test", "Example", "Fuzz", "Benchmark"))
    return bool(_TEST_MARK.search(shape.code.partition(f" {name} ")[0]))


def _units(statements: Sequence[Shape], scope: tuple[str, ...], path: str) -> Iterator[Unit]:
    attributes: list[Shape] = []
    for statement in statements:
        if statement.type == "attribute_item":  # Rust's stand beside what they mark.
            attributes.append(statement)
            continue
        shape = Shape("marked", "", (*attributes, statement)) if attributes else statement
        core = shape.children[-1] if shape.type in ("decorated_definition", "export_statement", "marked") else shape
        attributes, first = [], core.children[0] if core.children else core
        if core.type in _IMPORTS or (core.type in _VARIABLES and _is_require(core)):
            yield from (Unit(Kind.IMPORT, scope, name, Shape("", origin)) for name, origin in _imports(core, path))
        elif core.type in _CLASSES:
            yield from _class_units(shape, core, scope, path)
        elif core.type in _FUNCTIONS:
            name = _own_name(core)
            yield Unit(Kind.TEST if _is_test(shape, name, path) else Kind.DEFINITION, scope, name, shape)
        elif first.type == "assignment" and first.children[0].type in ("identifier", "pattern_list"):
            yield Unit(Kind.DEFINITION, scope, _first_name(first), shape)
        elif core.type in _VARIABLES or core.type.endswith(("_declaration", "_item")):
            if core.type not in _PREAMBLE:
                yield Unit(Kind.DEFINITION, scope, _first_name(core.find("variable_declarator") or core), shape)
        elif core.type == "expression_statement" and core.children:
            yield from _call_units(shape, scope, path)
        elif core.type not in _PREAMBLE:
            yield Unit(Kind.STATEMENT, scope, "", shape)


def units_of(path: str, content: bytes, renamed: Mapping[str, str]) -> list[Unit]:
    root = syntax_of(path, content)
    return list(_units(shape_of(root, renamed).children, (), path)) if root else []
