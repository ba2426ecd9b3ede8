"""Takes a test file apart into its tests, groups, imports, definitions and loose statements."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node

from indexing.languages.bindings import Route, read_import, unquoted
from quality.evidence.syntax import Shape, shape_of, syntax_of, with_renames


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


BLOCKS = ("block", "statement_block", "class_body", "declaration_list", "function_body", "body_statement")
_NAMES = (
    "identifier",
    "type_identifier",
    "simple_identifier",
    "field_identifier",
    "constant",
    "scope_resolution",
    "name",
)
_CLASSES = ("class_definition", "class_declaration", "mod_item", "class", "module", "namespace_declaration")
_FUNCTIONS = ("function_definition", "function_declaration", "method_declaration", "function_item", "method")
_VARIABLES = ("lexical_declaration", "variable_declaration", "field_declaration", "property_declaration")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement", "import_declaration", "import")
_PREAMBLE = (
    *("package_declaration", "package_header", "package_clause", "use_declaration", "empty_statement"),
    *("using_directive", "file_scoped_namespace_declaration", "namespace_use_declaration", "php_tag"),
)
_TEST_MARK = re.compile(r"@ (\w+ \. )*(\w*Test|TestFactory)\b|# (\w+ :: )*(test|rstest)\b|^(Fact|Theory|Test\w*)\b")


def _own_name(shape: Shape) -> str:
    names = [child.words for child in shape.children if child.type in _NAMES]
    return next((child.text for child in shape.children if child.type == "identifier"), "".join(names[:1]))


def _without(shape: Shape, part: Shape) -> Shape:
    return shape._replace(children=tuple(_without(child, part) for child in shape.children if child is not part))


def _first_name(shape: Shape) -> str:
    found = shape.find("identifier", "shorthand_property_identifier_pattern", "type_identifier")
    return found.text if found else ""


def _imports(node: Node, path: str) -> Iterator[tuple[str, str]]:
    """Each name that is bound, with what it stands for. `*` is for an import that may do anything."""
    if path.endswith(".go"):
        return
    parts = [child for child in node.named_children if child.type == "variable_declarator"] or [node]
    for statement in (read_import(path, part) for part in parts):
        routes = [(bound.name, bound.route) for bound in statement.bound] + [("*", one) for one in statement.wildcards]
        if not routes and (source := node.child_by_field_name("source")):
            routes = [("*", Route(unquoted(source)))]
        for name, (module, names) in routes:
            if path.endswith(".py"):
                module = module.lstrip(".")
            elif module.startswith("."):  # So that a moved file's imports stay the same.
                module = "./" + posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
            yield name, " ".join(filter(None, [module, *names]))


def _is_require(shape: Shape) -> bool:
    calls = [part for part in shape.walk() if part.type == "call_expression"]
    return len(calls) == 1 and _first_name(calls[0]) == "require" and not shape.find(*BLOCKS, "arrow_function")


def _is_import(shape: Shape) -> bool:
    return shape.type in _IMPORTS or (shape.type in _VARIABLES and _is_require(shape))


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


def _ruby_call_units(shape: Shape, scope: tuple[str, ...], path: str) -> Iterator[Unit]:
    """describe "title" do … end, it "title" do … end, and require."""
    callee, arguments = shape.code, next((part for part in shape.children if part.type == "argument_list"), Shape(""))
    block = shape.children[-1] if shape.children[-1].type in ("do_block", "block") else Shape("")
    body = next((part for part in block.children if part.type in ("body_statement", "block_body")), Shape(""))
    if re.match(r"(RSpec \. )?[fx]?(describe|context)\b", callee) and block.type:
        yield Unit(Kind.GROUP, scope, arguments.words, _without(shape, body))
        yield from _units(body.children, (*scope, arguments.words), path)
    elif re.match(r"[fx]?(it|specify|test)\b", callee):
        yield Unit(Kind.TEST, scope, arguments.words, shape)
    elif re.match(r"require(_relative)?\b", callee):
        yield Unit(Kind.IMPORT, scope, arguments.words, Shape("", arguments.words))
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
    if path.endswith((".py", ".rb", ".php")):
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
        if _is_import(core):
            if scope:  # Those at the top are read by `units_of`.
                yield Unit(Kind.IMPORT, scope, _first_name(core), Shape("", core.words))
        elif core.type in _CLASSES:
            yield from _class_units(shape, core, scope, path)
        elif core.type in _FUNCTIONS:
            name = _own_name(core)
            if path.endswith(".go") and core.type == "method_declaration":  # Each type has its own of that name.
                name = f"{core.children[1].code.rpartition(' ')[2]}.{name}"
            yield Unit(Kind.TEST if _is_test(shape, name, path) else Kind.DEFINITION, scope, name, shape)
        elif first.type == "assignment" and first.children[0].type in ("identifier", "pattern_list"):
            yield Unit(Kind.DEFINITION, scope, _first_name(first), shape)
        elif core.type in _VARIABLES or core.type.endswith(("_declaration", "_item")):
            if core.type not in _PREAMBLE:
                yield Unit(Kind.DEFINITION, scope, _first_name(core.find("variable_declarator") or core), shape)
        elif core.type == "expression_statement" and core.children:
            yield from _call_units(shape, scope, path)
        elif core.type == "call" and path.endswith(".rb"):
            yield from _ruby_call_units(shape, scope, path)
        elif core.type not in _PREAMBLE:
            yield Unit(Kind.STATEMENT, scope, "", shape)


def units_of(path: str, content: bytes, renamed: Mapping[str, str]) -> list[Unit]:
    if (root := syntax_of(path, content)) is None:
        return []
    nodes = (
        node for node in root.named_children if node.type in (*_IMPORTS, *_VARIABLES) and _is_import(shape_of(node))
    )
    imports = [
        Unit(Kind.IMPORT, (), renamed.get(name, name), Shape("", with_renames(origin, renamed)))
        for node in nodes
        for name, origin in _imports(node, path)
    ]
    return [*imports, *_units(shape_of(root, renamed).children, (), path)]
