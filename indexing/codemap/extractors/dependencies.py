"""Which files import which. Regular expressions suffice for a count, and parsing every file would not be cheap."""

import re
from collections.abc import Iterator

from indexing.codemap.reading import Codebase, attempt
from indexing.languages import SCRIPTS, Import, resolve_import

# The first group is the module; for a plain import in Python, the third is.
_PATTERNS = {
    "python": rb"\n(?:from ([\w.]+) import (?P<members>\([^)]*|.*)|import ([\w.]+))",
    **dict.fromkeys(SCRIPTS, rb"""(?:from |require\(|import\()["']([.@~][^"'\n]*)"""),
    **dict.fromkeys(("java", "kotlin"), rb"\nimport (?:static )?([\w.]+)"),
    **dict.fromkeys(("c", "cpp"), rb'\n#include "([^"\n]+)'),
    "go": rb'\n(?:import |\t)(?:\w+ )?"([\w./-]+)"\r?(?=\n)',
    "rust": rb"\n(?:pub )?use ((?:crate|super)(?:::\w+)+)",
    "ruby": rb"""\nrequire(?:_relative)? ["']([^"'\n]+)""",
    "php": rb"\nuse ([\w\\]+)",
}


def _imports(language: str, content: bytes) -> Iterator[Import]:
    for found in re.finditer(_PATTERNS[language], b"\n" + content):
        members = re.sub(rb"#.*|\bas \w+", b"", found.groupdict().get("members") or b"")
        module = found[1] or found[3]
        yield Import(module.decode(errors="replace"), 0, tuple(re.findall(r"\w+", members.decode(errors="replace"))))


def imports_between(codebase: Codebase) -> list[tuple[str, str, Import]]:
    """Each importer, the file that it imports, and how."""

    def extract(path: str) -> Iterator[tuple[str, str, Import]]:
        for imported in _imports(codebase.languages[path], codebase.code[path]):
            yield from ((path, target, imported) for target in resolve_import(path, imported, codebase.index))

    return attempt(extract, codebase.likely(_PATTERNS))
