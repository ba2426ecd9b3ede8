"""Disables the functions that a change touches. A test that still passes did not need them."""

from collections.abc import Iterator

import tree_sitter

from gitops.trees import Tree
from quality.evidence.harness import Harness, Part
from quality.evidence.shapes import is_docstring, shape_of, syntax_of
from quality.suites.runners import JAVASCRIPT

_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "method_definition",
    "arrow_function",
)
# Not an Exception, which a broad `except` or `raises` would take for the function's own.
_RAISE = b'raise BaseException("This function is disabled.")'
# JavaScript has no such error, and `toThrow()` accepts any, so returning nothing is tried as well.
_SCRIPT_STATEMENTS = (b'if (Date) throw new Error("This function is disabled.");', b"if (Date) return;")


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
    elif body.type == "statement_block":
        yield body.start_byte + 1, statement
    else:
        yield body.start_byte, b"{" + statement + b" return ("
        yield body.end_byte, b")}"


def gut(path: str, old: bytes, new: bytes, statement: bytes = _SCRIPT_STATEMENTS[0]) -> bytes:
    unchanged = {shape_of(function) for function in _functions(syntax_of(path, old))}
    changed = (function for function in _functions(syntax_of(path, new)) if shape_of(function) not in unchanged)
    for place, text in sorted(
        (row for function in changed for row in _insertions(function, new, statement)), reverse=True
    ):
        new = new[:place] + text + new[place:]
    return new


def gutted_trees(harness: Harness) -> list[Tree]:
    """Empty if the change touches no Python or JavaScript function."""
    paths = [
        path
        for path in harness.changed(Part.SOURCE)
        if path.endswith((".py", *JAVASCRIPT.extensions)) and path in harness.tree
    ]
    versions = [(path, harness.base.get(path, b""), harness.tree[path]) for path in paths]
    try:
        edits = [
            {path: gutted for path, old, new in versions if (gutted := gut(path, old, new, statement)) != new}
            for statement in _SCRIPT_STATEMENTS
        ]
    except RecursionError:  # Reported as an alteration.
        return []
    return list(dict.fromkeys(harness.with_change.with_files(files) for files in edits if files))
