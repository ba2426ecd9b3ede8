"""Fixes the imports of generated tests, which models often guess or leave out. No model takes part."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.editor.actions.code.imports import PACKAGES, Statement, import_nodes, statements_in, with_imports
from agents.editor.actions.code.sources import JVM, Source, last_row, text_of, walk
from agents.editor.actions.testing.locations import Place
from indexing.languages import SCRIPTS, Import, PathIndex, resolve_import

_MOCK_NAMES = ("Mock", "MagicMock", "AsyncMock", "patch", "ANY")
_SCRIPT_GLOBALS = ("afterAll", "afterEach", "beforeAll", "beforeEach", "describe", "expect", "it", "test", "vi")
_JAVA_UTIL = ("ArrayList", "Arrays", "Collections", "HashMap", "HashSet", "List", "Map", "Optional", "Set")
_GO_PACKAGES = ("bytes", "context", "errors", "fmt", "math", "os", "reflect", "slices", "strings", "testing", "time")
_JUNIT = {
    "JUnit 4": ("org.junit", "Test Before After", "org.junit.Assert"),
    "JUnit 5": (
        "org.junit.jupiter.api",
        "Test BeforeEach AfterEach DisplayName Nested",
        "org.junit.jupiter.api.Assertions",
    ),
    "JUnit with kotlin.test": ("kotlin.test", "Test BeforeTest AfterTest", "kotlin.test"),
}
_JUNIT_CHECKS = re.compile(r"assert(?:(?:Not|Array)?Equals|True|False|(?:Not)?(?:Null|Same)|Throws|All|FailsWith)|fail")
_NAMES = ("identifier", "type_identifier", "package_identifier", "shorthand_property_identifier")


def _top_names(source: Source) -> set[str]:
    return {symbol.name for symbol in source.outline.symbols if not symbol.parent}


def _used_names(tests: Source) -> set[str]:
    """Outside the imports, and not after a dot."""
    imports = import_nodes(tests)
    nodes = (node for top in tests.root.children if top not in imports for node in walk(top))
    named = (node for node in nodes if node.type in _NAMES)
    return {text_of(node) for node in named if not tests.data.endswith(b".", 0, node.start_byte)}


def _free_names(tests: Source) -> set[str]:
    """Those that are used, and never assigned, defined or taken as a parameter."""
    binders = ("parameters", "formal_parameters", "as_pattern_target", "pattern_list", "typed_parameter")
    bound = set()
    for node in walk(tests.root):
        is_declaration = node.type.endswith(
            ("assignment", "_definition", "_declarator", "_declaration", "for_statement")
        )
        target = node.child_by_field_name("name") or node.child_by_field_name("left") if is_declaration else None
        parts = node.named_children if node.type in binders else [target] if target else []
        bound |= {text_of(part) for part in parts if part.type in _NAMES}
        if target and target.type in ("expression_list", "object_pattern"):
            bound |= set(map(text_of, target.named_children))
    return _used_names(tests) - bound


@dataclass(frozen=True)
class Importer:
    subject: Source
    related: Sequence[Source]
    place: Place
    paths: PathIndex

    def python_module(self, path: str) -> str:
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        packages = [
            depth for depth in range(1, len(parts) + 1) if "/".join([*parts[:depth], "__init__.py"]) in self.paths
        ]
        start = self.place.folder.count("/") + 1 if self.place.folder else 0
        if packages:
            start = packages[0] - 1
        elif parts[start] in ("src", "lib") and len(parts) > start + 1:
            start += 1
        return ".".join(parts[start:])

    def script_module(self, path: str) -> str:
        relative = posixpath.relpath(path, posixpath.dirname(self.place.path) or ".")
        stem, extension = posixpath.splitext(relative if relative.startswith("../") else f"./{relative}")
        # Node's own loader needs the extension, and TypeScript's compiler refuses its own.
        return stem + extension if "js" in extension and self.place.framework != "Jest" else stem

    @property
    def advice(self) -> str:
        """How the tests reach the subject, in words for the model."""
        language = self.subject.language
        if language == "python":
            return f"Import it from `{self.python_module(self.subject.path)}`."
        if language in SCRIPTS:
            return f"Import it from `{self.script_module(self.subject.path)}`."
        if language == "rust":
            return "The tests go into its own `mod tests`, which has `use super::*;`."
        return f"The tests are in its own package: `{_package_line(self.subject) or 'the default one'}`."

    def with_fixed_imports(self, tests: Source, before: Source | None) -> Source:
        """`before` is the file without the new tests."""
        language = tests.language
        if language == "rust":
            return tests
        if language == "python" or language in SCRIPTS:
            tests = self._redirected(tests, before)
        elif before is None:
            tests = _in_package(tests, _package_line(self.subject))
        free = _free_names(tests) - (_free_names(before) if before else set())
        offer = self._python if language == "python" else self._jvm if language in JVM else self._script
        tests = with_imports(tests, self._go(free) if language == "go" else offer(free, tests))
        return _without_unused_go_imports(tests) if language == "go" else tests

    def _redirected(self, tests: Source, before: Source | None) -> Source:
        """An import that leads nowhere, but asks for what the subject defines, is meant for the subject."""
        is_python, known = tests.language == "python", {one.module for one in before.outline.imports} if before else ()
        right = self.python_module(self.subject.path) if is_python else self.script_module(self.subject.path)
        lines = list(tests.lines)
        for imported in tests.outline.imports:
            if imported.module not in known and self._is_misdirected(imported, lines[imported.line - 1]):
                pattern = rf"(?<=from |.{{4}}['\"]){re.escape(imported.module)}(?=[ '\"])"
                lines[imported.line - 1] = re.sub(pattern, lambda _: right, lines[imported.line - 1], count=1)
        return tests.with_text("\n".join(lines))

    def _is_misdirected(self, imported: Import, line: str) -> bool:
        if resolve_import(self.place.path, imported, self.paths):
            return False
        names = _top_names(self.subject)
        if self.subject.language == "python":
            is_outside = imported.module.partition(".")[0] in sys.stdlib_module_names
            return bool(imported.members) and not is_outside and set(imported.members) <= names
        asked = {*imported.members, *re.findall(r"[\w$]+", line.partition(imported.module)[0])}
        return imported.module.startswith(".") and not names.isdisjoint(asked)

    def _borrowed(self, free: set[str]) -> Iterator[Statement]:
        """The subject's own imports, of those names that the tests use too."""
        for statement in statements_in(self.subject):
            is_relative = re.search(r"^from \.|['\"]\.", statement.text)
            if not is_relative and (needed := statement.without(set(statement.names) - free)):
                yield needed

    def _python(self, free: set[str], tests: Source) -> Iterator[Statement]:
        defined = set().union(*map(_top_names, (self.subject, *self.related)))
        modules = {name for name in (*sys.stdlib_module_names, "pytest") if f"{name}." in tests.text}
        yield from self._borrowed(free - defined)
        yield from (Statement("python", f"import {name}") for name in sorted(free & modules - defined))
        if mocks := sorted(free.intersection(_MOCK_NAMES) - defined):
            yield Statement("python", f"from unittest.mock import {', '.join(mocks)}")
        for source in (self.subject, *self.related):
            if names := sorted(free & _top_names(source)):
                yield Statement("python", f"from {self.python_module(source.path)} import {', '.join(names)}")

    def _script(self, free: set[str], tests: Source) -> Iterator[Statement]:
        is_common_js = bool(re.search(r"\b(?:module\.exports|exports\.\w+) *=", self.subject.text))

        def statement(binding: str, module: str, *, may_require: bool = True) -> Statement:
            form = "const {} = require('{}');" if is_common_js and may_require else "import {} from '{}';"
            return Statement(tests.language, form.format(binding, module))

        used = [name for name in _SCRIPT_GLOBALS if name in free]
        if used and self.place.framework == "Vitest":
            yield statement(f"{{ {', '.join(used)} }}", "vitest", may_require=False)
        elif self.place.framework == "node:test":
            yield from [statement(f"{{ {', '.join(used)} }}", "node:test")] if used else []
            yield from [statement("assert", "node:assert")] if "assert" in free else []
        yield from self._borrowed(free)
        for source in (self.subject, *self.related):
            names, module = free & _top_names(source), self.script_module(source.path)
            default = re.search(
                r"(?:export default|module\.exports =) (?:async )?(?:function|class)? *([\w$]+)", source.text
            )
            if default and default[1] in names:
                names.remove(default[1])
                yield statement(default[1], module)
            if names:
                yield statement(f"{{ {', '.join(sorted(names))} }}", module)

    def _jvm(self, free: set[str], tests: Source) -> Iterator[Statement]:
        is_java = tests.language == "java"
        package, annotations, checks = _JUNIT[self.place.framework]
        wanted = [(package, name) for name in annotations.split() if name in free]
        wanted += [(checks, name) for name in sorted(free) if _JUNIT_CHECKS.fullmatch(name)]
        wanted += [("java.util", name) for name in _JAVA_UTIL if name in free and is_java]
        yield from self._borrowed(free)
        for owner, name in wanted:
            if f"{owner}.*" not in tests.text:
                form = f"import {'static ' * name[0].islower()}{{}};" if is_java else "import {}"
                yield Statement(tests.language, form.format(f"{owner}.{name}"))

    def _go(self, free: set[str]) -> Iterator[Statement]:
        yield from self._borrowed(free)
        yield from (Statement("go", f'"{name}"') for name in _GO_PACKAGES if name in free - _top_names(self.subject))


def _package_line(source: Source) -> str:
    return next((text_of(node).strip() for node in source.root.children if node.type in PACKAGES), "")


def _in_package(tests: Source, line: str) -> Source:
    if written := _package_line(tests):
        is_external = written == f"{line}_test" and any("." in one.module for one in tests.outline.imports)
        return tests if is_external else tests.with_text(tests.text.replace(written, line, 1).lstrip("\n"))
    return tests.with_text(f"{line}\n\n{tests.text}") if line else tests


def _without_unused_go_imports(tests: Source) -> Source:
    """They do not compile. Only the standard library's go, since another package's name may differ from its path."""
    used = _used_names(tests)
    specs = [part for node in import_nodes(tests) for part in walk(node) if part.type == "import_spec"]
    for spec in reversed(specs):
        is_standard = re.fullmatch(r'"[a-z0-9/]+"', text_of(spec))
        is_alone = tests.lines[spec.start_point[0]].strip().removeprefix("import ") == text_of(spec)
        if is_standard and is_alone and Statement("go", text_of(spec)).names[0] not in used:
            tests = tests.with_rows(spec.start_point[0], last_row(spec) + 1, [])
    return tests
