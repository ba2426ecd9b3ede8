"""Disables the functions that a change touches. A test that still passes did not need them."""

import posixpath
from collections.abc import Collection, Iterator

import tree_sitter

from gitops.git.trees import Tree
from quality.evidence.harness import RUST_TESTS, Harness, Part
from quality.evidence.syntax import is_docstring, shape_of, syntax_of
from quality.runners.javascript import JAVASCRIPT

_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "method_definition",
    "arrow_function",
    "method_declaration",
    "function_item",
    "method",
    "singleton_method",
)
# Not an Exception, which a broad `except` or `raises` would take for the function's own.
_RAISE = b'raise BaseException("This function is disabled.")'
# JavaScript has no such error, and `toThrow()` accepts any, so returning nothing is tried as well.
_SCRIPT_STATEMENTS = (b'if (Math.PI) throw new Error("This function is disabled.");', b"if (Math.PI) return;")
# The condition keeps a compiler from refusing the rest as unreachable.
_COMPILED_STATEMENTS = {
    ".go": b' if true { panic("This function is disabled.") };',
    ".java": b' if (true) throw new Error("This function is disabled.");',
    ".rb": b'raise Exception, "This function is disabled."; ',
    ".rs": b' if true { panic!("This function is disabled."); }',
}


def _functions(root: tree_sitter.Node | None) -> Iterator[tree_sitter.Node]:
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in _FUNCTIONS:
            yield node


def _insertions(function: tree_sitter.Node, content: bytes, statement: bytes) -> Iterator[tuple[int, bytes]]:
    """The old body stays as text, so that a test which only reads the source gains nothing."""
    body = function.child_by_field_name("body")
    if body is None:
        return
    if function.type == "function_definition":
        statements = (child for child in body.named_children if child.type != "comment" and not is_docstring(child))
        if first := next(statements, None):
            lead = content[content.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte]
            yield first.start_byte, _RAISE + (b"; " if lead.strip() else b"\n" + lead)
    elif function.type in ("method", "singleton_method"):
        yield from [(body.start_byte, statement)] * (body.type == "body_statement")
    elif body.type in ("statement_block", "block"):
        yield body.start_byte + 1, statement
    else:
        yield body.start_byte, b"{" + statement + b" return ("
        yield body.end_byte, b")}"


def _names_around(function: tree_sitter.Node) -> set[str]:
    """Its own, and those of the variables and classes that hold it."""
    names, node = set(), function
    while node.parent:
        if named := node.child_by_field_name("name") or node.child_by_field_name("left"):
            names.add((named.text or b"").decode(errors="replace").rpartition(".")[2])
        node = node.parent
    return names


def mutate(path: str, old: bytes, new: bytes, statement: bytes, only: Collection[str] | None) -> bytes:
    statement = _COMPILED_STATEMENTS.get(posixpath.splitext(path)[1], statement)
    source = new.partition(RUST_TESTS)[0] if path.endswith(".rs") else new
    unchanged = {shape_of(function) for function in _functions(syntax_of(path, old))}
    changed = (
        function
        for function in _functions(syntax_of(path, source))
        if shape_of(function) not in unchanged and (only is None or _names_around(function) & set(only))
    )
    for place, text in sorted(
        (row for function in changed for row in _insertions(function, new, statement)), reverse=True
    ):
        new = new[:place] + text + new[place:]
    return new


def mutated_trees(harness: Harness, only: Collection[str] | None = None) -> list[Tree]:
    """Empty if the change touches no function that can be disabled. `only` limits them to those with some names."""
    paths = [
        path
        for path in harness.changed(Part.SOURCE)
        if path.endswith((".py", *JAVASCRIPT.extensions, *_COMPILED_STATEMENTS)) and path in harness.tree
    ]
    versions = [(path, harness.base.get(path, b""), harness.tree[path]) for path in paths]
    try:
        edits = [
            {
                path: mutated
                for path, old, new in versions
                if (mutated := mutate(path, old, new, statement, only)) != new
            }
            for statement in _SCRIPT_STATEMENTS
        ]
    except RecursionError:  # Reported as an alteration.
        return []
    return list(dict.fromkeys(harness.with_change.with_files(files) for files in edits if files))
