"""The occurrences of a name in a source file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexing.languages.bindings import Route
from indexing.languages.nodes import access_of, ancestors, is_name, text_of
from indexing.rename.parsing.scopes import Binding, SourceFile
from indexing.rename.resolving.resolver import Resolver
from indexing.rename.resolving.targets import Meaning, Module, Package, Unresolved

_SYMBOLS = ("simple_symbol", "hash_key_symbol")
_NAMES_IN_MODULE = re.compile(r"__all__\b")
_TAKES_ATTRIBUTE = re.compile(r"(?:^|\.)(?:(?:get|set|has|del)attr|patch\.object)$")
_SPIES_ON = re.compile(r"(?:^|\.)(?:spyOn|stub|spy|replaceProperty|mock\.method)$")


@dataclass(frozen=True)
class Site:
    """`node` is the name itself, or the string or comment that holds it. Positions are in bytes."""

    file: SourceFile
    node: Node
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.file.source[self.start : self.end].decode()

    @property
    def is_code(self) -> bool:
        file, start = self.file, self.node.start_byte
        if self.node.type in _SYMBOLS:
            return start in file.references or start in file.members or start in file.declared
        return is_name(self.node)

    @property
    def is_comment(self) -> bool:
        return any("comment" in node.type for node in ancestors(self.node))

    @property
    def stands_alone(self) -> bool:
        """Whether it is looked up in the scopes around it, or binds a name in them."""
        file, start = self.file, self.node.start_byte
        if not self.is_code:
            return False
        if start in file.declared:
            return True
        is_placed = start in file.routes or start in file.members or start in file.labels
        return not is_placed and not access_of(self.node, file.dialect.separators)[0]


def sites_of(file: SourceFile, word: str) -> Iterator[Site]:
    for found in re.finditer(rb"(?<!\w)" + re.escape(word.encode()) + rb"(?!\w)", file.source):
        node = file.root.descendant_for_byte_range(*found.span())
        is_other_name = node is not None and is_name(node) and text_of(node) != word
        if node is not None and not is_other_name and (node.is_named or node.end_byte - node.start_byte > len(word)):
            yield Site(file, node, *found.span())


def meaning_at(resolver: Resolver, site: Site) -> Meaning | None:
    """None for prose. Some strings are code, which stops working if they keep an old name."""
    file, node = site.file, site.node
    if site.is_code:
        return resolver.meaning_of(file, node)
    before = file.source[node.start_byte : site.start].decode(errors="replace")
    after = file.source[site.end : node.end_byte].decode(errors="replace")
    if node.type == "string_content" and file.dialect.family == "python":
        return _in_python_string(resolver, site, before, after)
    if node.type == "string_fragment" and file.dialect.family == "script" and not (before or after):
        return _in_script_string(resolver, site)
    if node.type == "preproc_arg":
        in_prose = before.count('"') % 2 or "//" in before or before.rfind("/*") > before.rfind("*/")
        if in_prose or before.endswith(("#", "## ")):
            return None
        is_member = before.rstrip().endswith((".", "->", "::"))
        return Unresolved.UNKNOWN if is_member else _alone(resolver, site)
    is_rust_format = file.dialect.family == "rust" and any(each.type == "token_tree" for each in ancestors(node))
    if is_rust_format and re.search(r"(?<!\{)\{$", before) and after.startswith(("}", ":")):
        return _alone(resolver, site)
    if node.type == "string_content" and file.path.endswith((".kt", ".kts")):
        return _alone(resolver, site) if re.search(rb"(?<!\\)\$$", file.source[site.start - 2 : site.start]) else None
    return None


def _alone(resolver: Resolver, site: Site) -> Meaning:
    found = resolver.names.in_scope(site.file.scope_at(site.node), site.word, site.start)
    return found or Package(site.file.dialect.family, (site.word,))


def _in_script_string(resolver: Resolver, site: Site) -> Meaning | None:
    """A module's export, as in `price["total"]` and `jest.spyOn(price, "total")`."""
    _, string, around, *outer = ancestors(site.node)
    is_spied_on = around.type == "arguments" and _SPIES_ON.search(text_of(outer[0].children[0]))
    if not (is_spied_on or around.type == "subscript_expression") or around.named_children[1:2] != [string]:
        return None
    module = resolver.value_of(site.file, around.named_children[0])
    found = resolver.names.member(module, site.word) if isinstance(module, Module) else None
    return found if isinstance(found, Binding) else None


def _in_python_string(resolver: Resolver, site: Site, before: str, after: str) -> Meaning | None:
    """`__all__`, a quoted annotation, `getattr(cart, "total")`, and a dotted path such as `mock.patch` takes."""
    file, around = site.file, list(ancestors(site.node))
    statement = next((node for node in around if node.type.endswith("statement")), site.node)
    if not (before or after) and _NAMES_IN_MODULE.match(text_of(statement)):
        module = resolver.names.at_end_of(file.top, Route("."))
        is_package = file.path.endswith("__init__.py")
        return resolver.names.member(module, site.word) if is_package else _alone(resolver, site)
    annotations = [text_of(node) for node in around if node.type == "type"]
    if annotations and not re.search(r"\b(?:Literal|Annotated)\[", annotations[-1]):
        return resolver.names.dotted(file.top, re.split(r"[^\w.]", before)[-1] + site.word, site.start)
    call = around[3] if len(around) > 3 and around[3].type == "call" else None
    if call is not None and not (before or after) and _TAKES_ATTRIBUTE.search(text_of(call.children[0])):
        holder, *others = around[2].named_children
        if others[:1] == [around[1]]:
            found = resolver.names.member(resolver.value_of(file, holder), site.word)
            return None if isinstance(found, Unresolved) else found
    written = re.fullmatch(r"(\w+(?:\.\w+)+)(?::([\w.]+))?|(\w+):([\w.]+)", before + site.word + after)
    if written and (before or written[1]):
        first, *rest = re.split("[.:]", before + site.word)
        found = resolver.names.at_end_of(file.top, Route(first, tuple(rest)))
        return found if before and not isinstance(found, Unresolved) else None
    return None
