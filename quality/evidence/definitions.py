"""Tells the names that a change adds to the source from the definitions whose behaviour it alters."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import tree_sitter

from gitops.git.trees import Tree
from indexing.languages.paths import PathKind, classify
from quality.evidence.alterations.units import Kind, units_of
from quality.evidence.harness import RUST_TESTS, Harness, Part
from quality.evidence.syntax import Shape, shape_of, syntax_of

_CLASS = re.compile(r"(?:abstract_)?class_(?:definition|declaration)|(?:impl|mod)_item")
_WRAPPERS = {"decorated_definition": "definition", "export_statement": "declaration"}
_PYTHON_IMPORTS = ("import_statement", "import_from_statement")
_LISTS_OF_NAMES = ("__all__", "module.exports", "exports")


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))


def _text(node: tree_sitter.Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class Definition(NamedTuple):
    name: str
    node: tree_sitter.Node
    shape: Shape


def _name_of(node: tree_sitter.Node) -> str:
    """Of a function, class, type or variable. Empty for any other statement."""
    for _ in range(3):
        if named := node.child_by_field_name("name") or node.child_by_field_name("left"):
            return "" if _text(named) in _LISTS_OF_NAMES or node.type in _PYTHON_IMPORTS else _text(named)
        if node.type == "impl_item":
            return _text(node.child_by_field_name("type"))
        if not (node.type.endswith(("declaration", "declarator", "expression_statement")) and node.named_children):
            break
        node = node.child_by_field_name("declarator") or node.named_children[0]
    return ""


def _definitions(parent: tree_sitter.Node, scope: str = "") -> Iterator[tuple[str, Definition]]:
    """Each under its qualified name. A class stands for itself only if it has no members."""
    for node in parent.named_children:
        core = node.child_by_field_name(_WRAPPERS.get(node.type, "")) or node
        name, body = _name_of(core), core.child_by_field_name("body")
        if name and body and _CLASS.fullmatch(core.type):
            yield f"{scope}{name}", Definition(name, node, Shape("class"))
            yield from _definitions(body, f"{scope}{name}.")
        elif name:
            yield f"{scope}{name}", Definition(name.rpartition(".")[2], node, shape_of(node))


@dataclass(frozen=True)
class _File:
    path: str
    content: bytes

    @cached_property
    def root(self) -> tree_sitter.Node | None:
        return syntax_of(
            self.path, self.content.partition(RUST_TESTS)[0] if self.path.endswith(".rs") else self.content
        )

    @cached_property
    def definitions(self) -> dict[tuple[str, int], Definition]:
        """Overloads, and a property's getter and setter, are told apart by their order."""
        found: dict[tuple[str, int], Definition] = {}
        for name, definition in _definitions(self.root) if self.root else ():
            found[name, sum(known == name for known, _ in found)] = definition
        return found

    @property
    def imports(self) -> list[str]:
        nodes = self.root.named_children if self.root else []
        return [
            _text(node)
            for node in nodes
            if re.match("import|export_statement|use_", node.type)
            and not _name_of(node.child_by_field_name("declaration") or node)
        ]


@dataclass(frozen=True)
class SourceChanges:
    harness: Harness

    @cached_property
    def _pairs(self) -> list[tuple[_File, _File]]:
        harness = self.harness
        paths = [path for path in harness.changed(Part.SOURCE) if not harness.is_only_renamed(path)]
        return [(_File(path, harness.base.get(path, b"")), _File(path, harness.tree.get(path, b""))) for path in paths]

    def _is_in_both(self, path: str) -> bool:
        return path in self.harness.base and path in self.harness.tree

    @property
    def is_only_comments(self) -> bool:
        """Docstrings may hold doctests, and so they count."""
        return bool(self._pairs) and all(
            old.root and new.root and self._is_in_both(new.path) and _tokens(old.root) == _tokens(new.root)
            for old, new in self._pairs
        )

    @cached_property
    def _added(self) -> list[Definition]:
        return [one for old, new in self._pairs for key, one in new.definitions.items() if key not in old.definitions]

    def _altered_in(self, old: _File, new: _File) -> list[tuple[Definition, Definition]]:
        shared = ((old.definitions[key], one) for key, one in new.definitions.items() if key in old.definitions)
        return [(before, after) for before, after in shared if before.shape != after.shape]

    @cached_property
    def new_names(self) -> set[str]:
        """Definitions, modules, and names that a module now takes from another."""
        names = {definition.name for definition in self._added}
        for old, new in self._pairs:
            names |= words_in(" ".join(new.imports)) - words_in(old.content.decode(errors="replace")) - _KEYWORDS
            if new.root and new.path not in self.harness.base:
                names.add(posixpath.basename(new.path).partition(".")[0])
        return names

    @cached_property
    def standalone_names(self) -> set[str]:
        """New definitions that no altered one uses. A test of a fix's helper does not show that the fix is made."""
        altered = (after for pair in self._pairs for _, after in self._altered_in(*pair))
        used = {word for one in altered for word in one.shape.code.split()}
        while helpers := {word for one in self._added if one.name in used for word in one.shape.code.split()} - used:
            used |= helpers
        return {definition.name for definition in self._added} - used

    @property
    def has_tested_data(self) -> bool:
        """Whether a changed test uses a new name that has no function to disable, such as a constant."""
        harness, functions = (
            self.harness,
            {one.name for one in self._added if one.shape.find("parameters", "formal_parameters", "parameter_list")},
        )
        paths = (path for path in harness.parts if path in harness.tree)
        tests = (unit for path in paths for unit in units_of(path, harness.tree[path], {}) if unit.kind is Kind.TEST)
        used = {word for unit in tests for word in unit.shape.code.split()}
        modules = {posixpath.basename(new.path).partition(".")[0] for _, new in self._pairs}
        return bool(used & self.new_names - functions - modules)

    @property
    def alters_behaviour(self) -> bool:
        return self.with_old_behaviour != self.harness.with_change

    @cached_property
    def with_old_behaviour(self) -> Tree:
        """The change, with every definition and data file that the base also has put back as it was."""
        files = {}
        for old, new in self._pairs:
            is_prose = classify(new.path) in (PathKind.DOCS, PathKind.CONFIGURATION)
            if not new.root and self._is_in_both(new.path) and not is_prose:
                files[new.path] = old.content
            elif altered := self._altered_in(old, new):
                files[new.path] = _put_back(old, new, altered)
        return self.harness.with_change.with_files(files)


_KEYWORDS = {"import", "from", "as", "export", "use", "type"}


def _tokens(root: tree_sitter.Node) -> tuple[Shape, list[str]]:
    return shape_of(root), re.findall(r">>> .*(?:\n.+)*", _text(root))


def _put_back(old: _File, new: _File, altered: list[tuple[Definition, Definition]]) -> bytes:
    """What the old definitions may need, and the change removed, comes back at the end."""
    content = new.content
    for before, after in sorted(altered, key=lambda pair: -pair[1].node.start_byte):
        content = content[: after.node.start_byte] + (before.node.text or b"") + content[after.node.end_byte :]
    removed = [
        _text(one.node) for key, one in old.definitions.items() if key not in new.definitions and "." not in key[0]
    ]
    imports = [text for text in old.imports if text not in new.imports and "__future__" not in text]
    return content + "\n".join(["", *(imports if new.path.endswith(".py") else []), *removed, ""]).encode()
