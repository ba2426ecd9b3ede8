"""How a table is described, whatever declared it."""

from collections.abc import Iterable

from indexing.codemap.facts import Fact, Section


def column(name: str, refers_to: str = "") -> str:
    return f"{name}→{refers_to}" if refers_to else name


def table(name: str, stored_as: str, path: str, line: int, columns: Iterable[str], sources: Iterable[str] = ()) -> Fact:
    title = f"{name} [{stored_as}]" if stored_as and stored_as != name else name
    return Fact(Section.TABLES, title, path, line, tuple(columns), sources=tuple(sorted(set(sources) - {path})))
