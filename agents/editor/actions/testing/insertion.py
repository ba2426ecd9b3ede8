"""Adds a model's tests to a file. What is there stays as it is, even if the model has repeated it."""

from tree_sitter import Node

from agents.editor.actions.code.imports import split_imports, with_imports
from agents.editor.actions.code.sources import JVM, Source, is_comment, last_row, text_of
from gitops.edits import indent_of

_LEADS_INTO_THE_NEXT = ("attribute_item",)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _new_rows(container: Node, existing: Node | None) -> list[range]:
    """The rows of each member that `existing` lacks, with the comments and attributes above it."""
    known = {_squeezed(text_of(node)) for node in existing.named_children} if existing else set()
    found: list[range] = []
    start = None
    for node in container.named_children:
        start = node.start_point[0] if start is None else start
        if not (is_comment(node) or node.type in _LEADS_INTO_THE_NEXT):
            start = max(start, found[-1].stop) if found else start
            if _squeezed(text_of(node)) not in known and start <= last_row(node):
                found.append(range(start, last_row(node) + 1))
            start = None
    return found


def _written(code: Source, members: list[range], indent: str, step: str, gap: int) -> list[str]:
    lines: list[str] = []
    for index, rows in enumerate(members):
        is_apart = index == 0 or members[index - 1].stop < rows.start
        lines += [""] * gap * is_apart + code.reindented(rows, indent, step)
    return lines


def _body(node: Node) -> Node | None:
    return next((child for child in node.children if child.type in ("class_body", "declaration_list")), None)


def _test_class(source: Source) -> Node | None:
    """The body of the class, or in Rust of the module, that holds the tests."""
    if source.language == "rust":
        modules = [node for node in source.root.children if node.type == "mod_item"]
        holders = [node for node in modules if "cfg(test)" in text_of(node.prev_sibling or node)]
        holders = holders or [node for node in modules if text_of(node).startswith("mod tests")]
    else:
        classes = [node for node in source.root.children if node.type == "class_declaration"]
        holders = sorted(classes, key=lambda node: "@Test" not in text_of(node))
    return next(filter(None, map(_body, holders)), None)


def _in_a_class(code: Source) -> tuple[Source, Node]:
    if (body := _test_class(code)) and body.start_point[0] < last_row(body):
        return code, body
    opening = "mod tests" if code.language == "rust" else "class Tests"
    inner = code.reindented(range(len(code.lines)), code.indent_step, code.indent_step)
    wrapped = code.with_text("\n".join([f"{opening} {{", *inner, "}", ""]))
    return wrapped, _test_class(wrapped) or wrapped.root


def _into_the_class(existing: Source, body: Node, code: Source) -> Source:
    code, members = _in_a_class(code)
    margin = indent_of(existing.lines[body.start_point[0]])
    step = existing.indent_step
    lines = _written(code, _new_rows(members, body), margin + step, step, gap=1)
    kept = existing.data[: body.end_byte - 1].rstrip()
    return existing.with_bytes(len(kept), body.end_byte - 1, "\n".join(["", *lines[kept.endswith(b"{") :], margin]))


def _at_the_end(existing: Source, code: Source) -> Source:
    gap = 2 if existing.language == "python" else 1
    lines = _written(code, _new_rows(code.root, existing.root), "", existing.indent_step, gap)
    last = existing.root.named_children[-1]
    if text_of(last).startswith("if __name__"):  # unittest.main() finds only what stands above it.
        row = last.start_point[0]
        return existing.with_rows(row, row, [*lines[gap:], *[""] * gap])
    return existing.with_text("\n".join([existing.text.rstrip("\n"), *lines, ""]))


def joined(existing: Source | None, code: Source) -> Source:
    """`existing` is None for a new file."""
    if existing is None or not existing.text.strip():
        is_bare = code.language in JVM and _test_class(code) is None
        if not is_bare:
            return code.with_text(code.text.rstrip() + "\n")
        name = code.path.rpartition("/")[2].partition(".")[0]
        existing = code.with_text(f"{'public ' * (code.language == 'java')}class {name} {{\n}}\n")
    if existing.language == "rust":
        if _test_class(existing) is None:
            module = f"#[cfg(test)]\nmod tests {{\n{existing.indent_step}use super::*;\n}}\n"
            existing = existing.with_text(f"{existing.text.rstrip()}\n\n{module}")
        return _into_the_class(existing, _test_class(existing) or existing.root, code)
    imports, rest = split_imports(code)
    body = _test_class(existing) if existing.language in JVM else None
    return with_imports(_into_the_class(existing, body, rest) if body else _at_the_end(existing, rest), imports)
