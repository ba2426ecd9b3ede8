"""Takes the imports out of a model's code, and adds those that a file lacks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from agents.editor.actions.code.sources import JVM, Source, is_comment, last_row, text_of, walk
from indexing.languages import SCRIPTS
from quality.evidence.syntax import is_docstring

_STATEMENTS = (
    *("import_statement", "import_from_statement", "future_import_statement", "import_declaration", "import"),
    *("use_declaration", "using_directive", "preproc_include", "namespace_use_declaration"),
)
PACKAGES = ("package_declaration", "package_header", "package_clause")
_REQUIRE = re.compile(r"(?:const|let|var)\s+[^=]+=\s*require\([^()]*\)[\w.]*;?")
_PYTHON_LIST = re.compile(r"\bimport\s+\(?([^()]*)\)?\s*\Z")
_BRACED_LIST = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Statement:
    """One import. In Go, which groups them, it is one path with any alias."""

    language: str
    text: str

    @property
    def _list(self) -> re.Match[str] | None:
        pattern = _PYTHON_LIST if self.language == "python" else _BRACED_LIST
        return pattern.search(re.sub(r"(?m)\s*(?:#|//).*$", "", self.text))

    def _items(self) -> dict[str, str]:
        """Each name that its list binds, with the list's entry for it."""
        entries = [entry.strip() for entry in self._list[1].split(",")] if self._list else []
        return {re.split(r"[\s:]+", entry)[-1]: entry for entry in entries if entry and entry not in ("*", "self")}

    @property
    def names(self) -> list[str]:
        """What it binds. One that binds nothing by name stands for itself."""
        if self.language == "go":
            alias, _, path = self.text.partition('"')
            return [alias.strip() or re.sub(r"[/.]v\d+$", "", path.rstrip('"')).rpartition("/")[2]]
        if self.language in SCRIPTS:
            default = re.match(r"(?:import(?: type)?|const|let|var)\s+(?!type\b)(?:\* as )?([\w$]+)", self.text)
            found = [*(default.groups() if default else ()), *self._items()]
        elif self.language in (*JVM, "rust") and not self._list:
            found = re.findall(r"(\w+)\s*;?\s*\Z", self.text)
        else:
            found = list(self._items())
        return found or [" ".join(self.text.replace('"', "'").rstrip(";").split())]

    def without(self, bound: set[str]) -> "Statement | None":
        if set(self.names) <= bound:
            return None
        if not (found := self._list) or bound.isdisjoint(self.names):
            return self
        kept = ", ".join(entry for name, entry in self._items().items() if name not in bound)
        listed = f" {kept} " if self.language in SCRIPTS else kept
        before = found.string[: found.start(1)]
        if self.language in SCRIPTS and self.names[0] in bound:
            before = re.sub(r"^import\s+[\w$]+\s*,", "import", before)
        return Statement(self.language, before + listed + found.string[found.end(1) :])


def _is_import(node: Node) -> bool:
    return node.is_named and (node.type in _STATEMENTS or bool(_REQUIRE.fullmatch(text_of(node))))


def import_nodes(source: Source) -> list[Node]:
    return [node for node in source.root.children if _is_import(node)]


def statements_in(source: Source) -> Iterator[Statement]:
    for node in import_nodes(source):
        parts = [part for part in walk(node) if part.type == "import_spec"] if source.language == "go" else [node]
        yield from (Statement(source.language, text_of(part).strip()) for part in parts)


def bound_names(source: Source) -> set[str]:
    return {name for statement in statements_in(source) for name in statement.names}


def split_imports(code: Source) -> tuple[list[Statement], Source]:
    """The imports, and the rest without them and without a package line."""
    rest = code
    for node in reversed(code.root.children):
        if _is_import(node) or node.type in PACKAGES:
            rest = rest.with_bytes(node.start_byte, node.end_byte, "")
    return list(statements_in(code)), rest.with_text(re.sub(r"\A(?:[ \t;]*\n)+", "", rest.text))


def with_imports(source: Source, wanted: Iterable[Statement]) -> Source:
    bound = bound_names(source) | {symbol.name for symbol in source.outline.symbols if not symbol.parent}
    missing = []
    for statement in wanted:
        if needed := statement.without(bound):
            missing.append(needed.text)
            bound.update(needed.names)
    if not missing:
        return source
    if source.language == "go":
        return with_go_imports(source, missing)
    if existing := _leading_imports(source):
        row = last_row(existing[-1]) + 1
        return source.with_rows(row, row, missing)
    return _below_the_heading(source, missing)


def _leading_imports(source: Source) -> list[Node]:
    """An import further down may come after the code that needs the new ones."""
    first = min((symbol.start_line for symbol in source.outline.symbols), default=len(source.lines) + 1)
    return [node for node in import_nodes(source) if node.start_point[0] < first]


def with_go_imports(source: Source, paths: list[str]) -> Source:
    specs = [part for node in import_nodes(source) for part in walk(node) if part.type == "import_spec"]
    grouped = [spec for spec in specs if spec.parent and spec.start_point[0] > spec.parent.start_point[0]]
    if grouped:
        for path in sorted(paths, reverse=True):
            row = next((spec.start_point[0] for spec in grouped if text_of(spec) > path), last_row(grouped[-1]) + 1)
            source = source.with_rows(row, row, [f"\t{path}"])
        return source
    if len(specs) == 1 and specs[0].parent and text_of(specs[0]) != '"C"':
        listed = "".join(f"\t{path}\n" for path in sorted([text_of(specs[0]), *paths]))
        return source.with_bytes(specs[0].parent.start_byte, specs[0].parent.end_byte, f"import (\n{listed})")
    group = ["import (", *(f"\t{path}" for path in sorted(paths)), ")"]
    return _below_the_heading(source, group if len(paths) > 1 else [f"import {paths[0]}"])


def _below_the_heading(source: Source, lines: list[str]) -> Source:
    """After a package line, a module's docstring, or opening comments that stand apart from the code."""
    row = 0
    for node in source.root.named_children:
        is_heading = node.type in (
            *PACKAGES,
            "php_tag",
            "namespace_definition",
            "inner_attribute_item",
            "hash_bang_line",
        )
        if not (is_heading or is_comment(node) or is_docstring(node)):
            break
        below = "".join(source.lines[last_row(node) + 1 : last_row(node) + 2])
        if not is_comment(node) or not below.strip() or text_of(node).startswith(("#!", "//!")):
            row = last_row(node) + 1
    following = next((index for index in range(row, len(source.lines)) if source.lines[index].strip()), row)
    starts_a_block = re.match(r"def |class |async |@", "".join(source.lines[following : following + 1]))
    gap = ["", ""] if source.language == "python" and starts_a_block else [""]
    return source.with_rows(row, following, [*([""] if row else []), *lines, *gap])
