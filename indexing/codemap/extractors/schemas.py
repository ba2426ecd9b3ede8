"""Tables of Prisma schemas and of SQL files. Migrations are played in order, so the tables are today's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from indexing.codemap.codebase import Codebase
from indexing.codemap.extractors.tables import column, table
from indexing.codemap.facts import Fact

_NAME = r"""(?:[\w$]+|"[^"\n]+"|`[^`\n]+`|\[[^]\n]+])"""
_QUALIFIED = rf"({_NAME}(?:\.{_NAME})*)"
_IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
_CREATE = re.compile(rf"\bcreate\s+(?:or\s+replace\s+|unlogged\s+)?table\s+{_IF}{_QUALIFIED}\s*\((.*)", re.I | re.S)
_ALTER = re.compile(rf"\balter\s+table\s+{_IF}(?:only\s+)?{_QUALIFIED}\s+(.*)", re.I | re.S)
_DROP = re.compile(rf"\bdrop\s+table\s+{_IF}(.*)", re.I | re.S)
_REFERENCES = re.compile(rf"\breferences\s+{_QUALIFIED}", re.I)
_FOREIGN_KEY = re.compile(rf"\bforeign\s+key\s*(?:{_NAME}\s*)?\(\s*({_NAME})", re.I)
_CONSTRAINT = re.compile(
    rf"(?:constraint|primary|foreign|unique|check|exclude|like|fulltext|spatial)\b"
    rf"|(?:key|index)\s*(?!\w*(?:char|int|binary)\b)(?:{_NAME}\s*)?\(",
    re.I,
)
# Comments, strings and the bodies of functions.
_NOT_SCHEMA = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*(?:'|\Z)|(\$\w*\$).*?(?:\1|\Z)", re.S)
_UNDO_FILE = re.compile(r"(?:^|[/._-])(?:down|rollback|revert|undo)(?:\.sql$|/)|(?:^|/)U[\d._]+__", re.I)
_UNDO_PART = re.compile(r"^--\s*(?:\+goose down|\+migrate down|migrate:down|!downs)", re.I | re.M)


@dataclass
class _Table:
    name: str
    path: str
    line: int
    columns: dict[str, str] = field(default_factory=dict)  # Each with the table that it refers to.
    sources: set[str] = field(default_factory=set)

    def find(self, name: str) -> str:
        return next((known for known in self.columns if known.lower() == _bare(name).lower()), _bare(name))

    def define(self, clause: str) -> None:
        refers_to = _bare(found[1]) if (found := _REFERENCES.search(clause)) else ""
        if key := _FOREIGN_KEY.search(clause):
            self.columns[self.find(key[1])] = refers_to
        elif not _CONSTRAINT.match(clause) and (name := re.match(_NAME, clause)):
            self.columns[_bare(name[0])] = refers_to

    def alter(self, clause: str) -> None:
        if added := re.match(rf"add\s+(?:column\s+)?{_IF}(.*)", clause, re.I | re.S):
            self.define(added[1])
        elif renamed := re.match(rf"rename\s+to\s+{_QUALIFIED}", clause, re.I):
            self.name = _bare(renamed[1])
        elif renamed := re.match(rf"(?:rename|change)\s+(?:column\s+)?({_NAME})\s+(?:to\s+)?({_NAME})", clause, re.I):
            old = self.find(renamed[1])
            self.columns = {_bare(renamed[2]) if name == old else name: to for name, to in self.columns.items()}
        elif dropped := re.match(rf"drop\s+(?:column\s+)?{_IF}({_NAME})", clause, re.I):
            self.columns.pop(self.find(dropped[1]), None)


def _bare(name: str) -> str:
    return re.sub(r'["`\[\]]', "", name).removeprefix("public.").removeprefix("dbo.")


def _clauses(text: str) -> Iterator[str]:
    """Split at the outermost commas, up to the bracket that closes the list."""
    depth = start = 0
    for mark in re.finditer("[(),]", text):
        depth += {"(": 1, ")": -1, ",": 0}[mark[0]]
        if depth < 0 or (depth == 0 and mark[0] == ","):
            yield text[start : mark.start()].strip()
            start = mark.end()
            if depth < 0:
                return
    yield text[start:].strip()


def _play(path: str, script: str, tables: dict[str, _Table]) -> None:
    script = _NOT_SCHEMA.sub(lambda found: " " + "\n" * found[0].count("\n"), _UNDO_PART.split(script)[0])
    line = 1
    for statement in re.split(r"(?i);|(?=\bcreate\s+table\b)", script):
        if created := _CREATE.search(statement):
            new = _Table(_bare(created[1]), path, line + statement.count("\n", 0, created.start()))
            tables[new.name.lower()] = new
            for clause in _clauses(created[2]):
                new.define(clause)
        elif (altered := _ALTER.search(statement)) and (known := tables.pop(_bare(altered[1]).lower(), None)):
            for clause in _clauses(altered[2]):
                known.alter(clause)
            known.sources.add(path)
            tables[known.name.lower()] = known
        elif dropped := _DROP.search(statement):
            for name in re.findall(_QUALIFIED, dropped[1]):
                tables.pop(_bare(name).lower(), None)
        line += statement.count("\n")


def _in_order_of_versions(path: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.replace("__", " "))


def sql_tables(codebase: Codebase) -> Iterator[Fact]:
    tables: dict[str, _Table] = {}
    for path in sorted(codebase.likely(["sql"]), key=_in_order_of_versions):
        if not _UNDO_FILE.search(path) and "prisma/migrations/" not in path:  # Prisma's schema says the same.
            _play(path, codebase.code[path].decode(errors="replace"), tables)
    for found in tables.values():
        columns = [column(name, refers_to) for name, refers_to in found.columns.items()]
        yield table(found.name, "", found.path, found.line, columns, found.sources)


def prisma_tables(codebase: Codebase) -> Iterator[Fact]:
    for path, content in codebase.read(path for path in codebase.paths if path.endswith(".prisma")):
        schema = re.sub(
            r"(?m)(?:^|\s)//.*", lambda found: "\n" * found[0].count("\n"), content.decode(errors="replace")
        )
        for model in re.finditer(r"(?m)^[ \t]*model (\w+)\s*\{((?>\n?[ \t]*[^\s}].*|\s*?\n)*+)", schema):
            stored_as = re.search(r'@@map\((?:name:\s*)?"([^"]+)"', model[2])
            fields = re.findall(r"(?m)^[ \t]*(\w+)[ \t]+(\w+)(.*)", model[2])
            columns = [column(name, kind if "@relation" in rest else "") for name, kind, rest in fields]
            line = schema.count("\n", 0, model.start()) + 1
            yield table(model[1], stored_as[1] if stored_as else "", path, line, columns)
