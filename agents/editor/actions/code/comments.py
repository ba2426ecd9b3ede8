"""Writes a documentation comment in a language's own form and place. Only the words come from the model."""

import inspect
import re
import textwrap
from dataclasses import dataclass

from tree_sitter import Node

from agents.editor.actions.code.definitions import Definition
from agents.editor.actions.code.sources import JVM, Source, is_comment, last_row, text_of, unwrapped
from gitops.edits import EditRefused, indent_of
from quality.evidence.syntax import is_docstring


@dataclass(frozen=True)
class Form:
    title: str
    marker: str  # What such a comment starts with.


DOCSTRING = Form("a docstring", '"""')
_FORMS = {
    "python": Form("a comment", "#"),
    "java": Form("Javadoc", "/**"),
    "kotlin": Form("KDoc", "/**"),
    "javascript": Form("JSDoc", "/**"),
    "typescript": Form("TSDoc, with no types in its tags", "/**"),
    "tsx": Form("TSDoc, with no types in its tags", "/**"),
    "php": Form("PHPDoc", "/**"),
    "c": Form("a Doxygen comment", "/**"),
    "cpp": Form("a Doxygen comment", "/**"),
    "go": Form("a Go doc comment, which starts with the name", "//"),
    "rust": Form("rustdoc, with no code examples", "///"),
    "csharp": Form("an XML documentation comment, with <summary>", "///"),
    "ruby": Form("a YARD comment", "#"),
    "sql": Form("a comment", "--"),
}
# Comments that a tool reads. They stay as they are.
_DIRECTIVE = re.compile(
    r"//(?:go:|export |line |nolint|lint:)|#!|/// *<reference"
    r"|(?://|/\*|#|--)\s*(?:eslint|@ts-|tslint|prettier-|biome-|istanbul |c8 |NOLINT|noinspection|rubocop:|pylint:|noqa"
    r"|type:|fmt:|ruff:|mypy:|typed:|frozen_string_literal|(?:-\*- *)?(?:en)?coding[:=]|\+\w+[:= ]|@flow|SPDX-)"
)
_QUOTED = re.compile(r"""^([ \t]*)[rRuU]?(\"\"\"|''')(.*?)\2[ \t]*$""", re.MULTILINE | re.DOTALL)
_STARRED = re.compile(r"^[ \t]*/\*[*!]?(.*?)\*/[ \t]*$", re.MULTILINE | re.DOTALL)


def form_of(definition: Definition) -> Form:
    language = definition.source.language
    return DOCSTRING if language == "python" and definition.symbol.kind != "variable" else _FORMS[language]


def docstring_of(node: Node) -> Node | None:
    body = node.child_by_field_name("body")
    first = next((child for child in body.named_children if not is_comment(child)), None) if body else None
    return first if first and is_docstring(first) else None


def _old_comments(definition: Definition) -> list[Node]:
    form = form_of(definition)
    if form is DOCSTRING:
        return list(filter(None, [docstring_of(definition.node)]))
    markers = ("/**", "/*!", "///") if definition.source.language in ("c", "cpp", "rust") else (form.marker,)
    found = [node for node in definition.preamble if text_of(node).startswith(markers)]
    found = [node for node in found if not _DIRECTIVE.match(text_of(node))]
    # Of two blocks, the upper one is about the file.
    return found[-1:] if found and text_of(found[-1]).startswith("/*") else found


def old_comment(definition: Definition) -> str:
    return "\n".join(text_of(node).rstrip() for node in _old_comments(definition))


def words_in(reply: str, definition: Definition) -> str:
    """The comment's text without its markers, whether the reply is the text, the comment, or code with the comment."""
    form, text = form_of(definition), unwrapped(reply)
    line_marker = re.escape(form.marker if form.marker in ("#", "--") else "//")
    marked = re.search(rf"(?:^[ \t]*{line_marker}.*\n?)+", text, re.MULTILINE)
    if form is DOCSTRING and (quoted := _QUOTED.search(text)):
        words = inspect.cleandoc(quoted[3]) if not _starts_a_section(quoted[3]) else _dedented(quoted[3], quoted[1])
    elif form is not DOCSTRING and (starred := _STARRED.search(text)):
        words = inspect.cleandoc(re.sub(r"(?m)^[ \t]*\*(?!\S) ?", "", starred[1]))
    elif marked and form is not DOCSTRING:
        words = textwrap.dedent(re.sub(rf"(?m)^[ \t]*{line_marker}[/!]?", "", marked[0]))
    elif _repeats_the_code(text, definition):
        raise EditRefused("The reply has code, but no comment. Send the comment alone.")
    else:
        words = textwrap.dedent(text)
    if not re.search(r"\w", words):
        raise EditRefused("The reply has no comment in it.")
    return "\n".join(line.rstrip() for line in words.strip("\n").rstrip().splitlines())


def _starts_a_section(content: str) -> bool:
    return content.partition("\n")[0].rstrip().endswith(":")


def _dedented(content: str, margin: str) -> str:
    return "\n".join(line.removeprefix(margin) for line in content.split("\n")).strip()


def _repeats_the_code(text: str, definition: Definition) -> bool:
    heading = next((line for line in definition.text.split("\n") if definition.symbol.name in line), "").strip()
    return heading in map(str.strip, text.split("\n"))


def _docstring_lines(words: str) -> list[str]:
    words = words.replace('"""', "'''")
    prefix = "r" if "\\" in words.replace("\\\\", "") else ""
    first, *rest = words.split("\n")
    if rest or first.endswith(('"', "\\")):
        return [f'{prefix}"""{first}', *rest, '"""']
    return [f'{prefix}"""{first}"""']


def _comment_lines(words: str, form: Form, language: str) -> list[str]:
    if form.marker != "/**":
        return [f"{form.marker} {line}".rstrip() for line in words.split("\n")]
    if language in JVM:  # Kotlin's comments nest, and Java reads \u escapes before it finds a comment's end.
        words = words.replace("*/", "*&#47;").replace("/*", "/&#42;").replace("\\u", "&#92;u")
    return ["/**", *(f" * {line}".rstrip() for line in words.replace("*/", "*\\/").split("\n")), " */"]


def _indented(lines: list[str], indent: str) -> list[str]:
    return [indent + line if line else "" for line in lines]


def colon_of(node: Node) -> Node:
    return next(child for child in node.children if child.type == ":")


def _with_docstring(definition: Definition, words: str) -> Source:
    source, node = definition.source, definition.node
    colon, body = colon_of(node), node.child_by_field_name("body")
    first = next((child for child in body.named_children if not is_comment(child)), None) if body else None
    row = colon.end_point[0]
    is_inline = first is not None and first.start_point[0] == row
    indent = definition.indent + source.indent_step
    if first and not is_inline:
        indent = indent_of(source.lines[first.start_point[0]])
    lines = _indented(_docstring_lines(words), indent)
    if old := docstring_of(node):
        start, lead = (colon.end_byte, "\n") if is_inline else (old.start_byte - len(indent), "")
        return source.with_bytes(start, old.end_byte, lead + "\n".join(lines))
    if first and is_inline:
        return source.with_bytes(colon.end_byte, first.start_byte, "\n".join(["", *lines, indent]))
    wants_a_gap = definition.symbol.kind == "class" and "".join(source.lines[row + 1 : row + 2]).strip()
    return source.with_rows(row + 1, row + 1, [*lines, ""] if wants_a_gap else lines)


def _with_comment_above(definition: Definition, words: str) -> Source:
    source, old = definition.source, _old_comments(definition)
    lines = _indented(_comment_lines(words, form_of(definition), source.language), definition.indent)
    if old:
        for node in reversed(old):
            source = source.with_rows(node.start_point[0], last_row(node) + 1, lines if node == old[0] else [])
        return source
    row = definition.symbol.start_line - 1
    for node in reversed(definition.preamble):
        is_about_the_file = node.start_point[0] < 2 and text_of(node).startswith("#") and is_comment(node)
        if is_about_the_file or (is_comment(node) and not _DIRECTIVE.match(text_of(node))):
            break
        row = node.start_point[0]
    return source.with_rows(row, row, lines)


def with_comment(definition: Definition, words: str) -> Source:
    write = _with_docstring if form_of(definition) is DOCSTRING else _with_comment_above
    return write(definition, words)


def _code_of(source: Source) -> list[tuple[int, str, bytes]]:
    """Each node's depth and type, and each token's text, without comments and docstrings."""
    found, pending, docstrings = [], [(0, source.root)], set()
    while pending:
        depth, node = pending.pop()
        if node in docstrings or (is_comment(node) and not _DIRECTIVE.match(text_of(node))):
            continue
        if source.language == "python" and node.type in ("function_definition", "class_definition"):
            docstrings.add(docstring_of(node))
        is_token = node.type == "string_content" or not (node.child_count or node.type == "block")
        found.append((depth * (not is_comment(node)), node.type, (node.text or b"") if is_token else b""))
        pending += [(depth + 1, child) for child in reversed(node.children)]
    return found


def require_only_comments_changed(before: Source, after: Source) -> None:
    if _code_of(before) != _code_of(after):
        raise EditRefused("That would change more than comments. Send plain words, with no comment markers inside.")
