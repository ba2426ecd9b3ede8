"""Fills an empty function. Its signature and documentation stay as they are; only the body comes from the model."""

import re

from tree_sitter import Node

from agents.editor.actions.code.comments import colon_of, docstring_of
from agents.editor.actions.code.definitions import Definition, definitions_named
from agents.editor.actions.code.imports import split_imports, with_imports
from agents.editor.actions.code.sources import Source, is_comment, last_row, require_valid_syntax, text_of, walk
from gitops.edits import EditRefused
from indexing.languages import SCRIPTS
from quad.core.errors import InvalidInput

_PLACEHOLDER = re.compile(
    r"pass|\.\.\.|(?:todo|unimplemented)!\(.*\)|(?:return )?TODO\(.*\)"
    r"|(?:raise|throw|panic|fail)\b[^;\n]*(?:not.?(?:yet.)?implemented|unimplemented|UnsupportedOperation|todo"
    r"|implement me)[^;\n]*",
    re.IGNORECASE,
)
_STUB_RETURN = re.compile(r"return(?: (?:null|nil|None|undefined|0|[fF]alse|\"\"))?")
_WITHOUT_BRACES = ("python", "ruby")


def _body_of(definition: Definition) -> Node | None:
    node = definition.node
    holder = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    unnamed = (child for child in holder.children if child.type == "function_body")
    return holder.child_by_field_name("body") or next(unnamed, None)


def is_empty(definition: Definition) -> bool:
    """It has nothing, or only what people and their tools write in place of code."""
    body = _body_of(definition)
    if body is None:
        return definition.source.language == "ruby"
    code = text_of(body)
    for node in filter(None, [docstring_of(definition.node), *filter(is_comment, walk(body))]):
        code = code.replace(text_of(node), "", 1)
    code = code.strip().removeprefix("{").removesuffix("}").removeprefix("=").strip().rstrip(";")
    is_stub = "TODO" in definition.text and _STUB_RETURN.fullmatch(code)
    return bool(not code or _PLACEHOLDER.fullmatch(code) or is_stub)


def require_empty(definition: Definition) -> None:
    if not definition.is_callable:
        raise InvalidInput(f"{definition} is not a function. Put the cursor in an empty one.", code="not_empty")
    if not is_empty(definition):
        problem = "already has a body. Empty it first" if _body_of(definition) else "has no body to fill. Give it one"
        raise InvalidInput(f"{definition} {problem}.", code="not_empty")


def _heading_end(definition: Definition) -> Node:
    """The last node that stays, in a language without braces."""
    node = definition.node
    if definition.source.language == "python":
        return docstring_of(node) or colon_of(node)
    return node.child_by_field_name("parameters") or node.child_by_field_name("name") or node


def _as_a_function(code: Source, empty: Definition) -> Definition | None:
    """The function in the model's code, which may lack the class that the grammar wants around it."""
    opening = "<?php\n" if code.language == "php" and "<?php" not in code.text else ""
    wrapped = f"{opening}class Reply {{\n{code.text}\n}}\n"
    is_member = empty.symbol.kind == "method" and code.language in (*SCRIPTS, "java", "csharp", "php")
    for text in [*([wrapped] if is_member else []), f"{opening}{code.text}\n", wrapped]:
        found = [one for one in definitions_named(code.with_text(text), empty.symbol.name) if one.is_callable]
        if usable := [one for one in found if not one.node.has_error and _body_of(one)]:
            return usable[0]
    return None


def _is_a_definition(code: Source) -> bool:
    """A body may define a helper, but does not end with one."""
    last = code.text.rstrip().count("\n") + 1
    return any(symbol.end_line >= last and symbol.kind != "variable" for symbol in code.outline.symbols)


def _around(body: Source, empty: Definition) -> Source:
    """The function made of its own signature and a reply that is only a body."""
    source, block = empty.source, _body_of(empty)
    start = empty.node.start_byte - empty.node.start_point[1] + len(empty.indent)
    lines = body.reindented(range(len(body.lines)), body.indent_step, body.indent_step)
    if source.language in _WITHOUT_BRACES:
        end = colon_of(empty.node) if source.language == "python" else _heading_end(empty)
        closing = ["end"] if source.language == "ruby" else []
        return body.with_text("\n".join([source.data[start : end.end_byte].decode(), *lines, *closing]))
    assert block is not None
    return body.with_text("\n".join([source.data[start : block.start_byte].decode() + "{", *lines, "}"]))


def _refuse_other_definitions(written: Definition, empty: Definition) -> None:
    known = {"Reply", *(symbol.name for symbol in empty.source.outline.symbols)}
    inside = range(written.symbol.start_line, written.symbol.end_line + 1)
    for symbol in written.source.outline.symbols:
        if symbol.name not in known and symbol.start_line not in inside:
            raise EditRefused(f"Only the body of {empty} can be written, so {symbol.name} must go inside it.")


def _filled_with_braces(empty: Definition, written: Definition) -> Source:
    old, new = _body_of(empty), _body_of(written)
    assert old is not None
    assert new is not None
    step, first = empty.source.indent_step, new.start_point[0]
    if last_row(new) == first:
        return empty.source.with_bytes(old.start_byte, old.end_byte, text_of(new))
    code = written.source.with_bytes(new.end_byte, len(written.source.data), "")
    closes_a_block = code.lines[-1].lstrip().startswith(("}", ")"))
    rest = code.reindented(range(first + 1, len(code.lines)), empty.indent + step * (not closes_a_block), step)
    return empty.source.with_bytes(old.start_byte, old.end_byte, "\n".join([text_of(new).partition("\n")[0], *rest]))


def _filled_without_braces(empty: Definition, written: Definition) -> Source:
    source, body = empty.source, _body_of(written)
    assert body is not None
    # The model's docstring is taken only where the function has none.
    has_own = source.language == "ruby" or docstring_of(empty.node)
    above = _heading_end(written) if has_own else colon_of(written.node)
    step = source.indent_step
    if above.end_point[0] == last_row(body):
        lines = [empty.indent + step + written.source.data[above.end_byte : body.end_byte].decode().strip(" ;")]
    else:
        lines = written.source.reindented(range(above.end_point[0] + 1, last_row(body) + 1), empty.indent + step, step)
    kept = _heading_end(empty)
    remark = re.match(r"[ \t]*#[^\n]*", source.data[kept.end_byte :].decode())
    closing = [f"{empty.indent}end"] if source.language == "ruby" else []
    text = "\n".join([remark[0] if remark else "", *lines, *closing])
    return source.with_bytes(kept.end_byte, max(empty.node.end_byte, kept.end_byte), text)


def with_body(empty: Definition, code: str) -> Source:
    """`code` is the whole function or its body alone, after any imports that it needs."""
    imports, rest = split_imports(empty.source.with_text(code))
    written = _as_a_function(rest, empty)
    if written is None and not _is_a_definition(rest):
        written = _as_a_function(_around(rest, empty), empty)
    if written is None:
        raise EditRefused(f"The reply has no complete function named {empty.symbol.name} that parses.")
    if is_empty(written):
        raise EditRefused("The function is still empty. Write its code out.")
    _refuse_other_definitions(written, empty)
    fill = _filled_without_braces if empty.source.language in _WITHOUT_BRACES else _filled_with_braces
    result = with_imports(fill(empty, written), imports)
    require_valid_syntax(empty.source, result)
    return result
