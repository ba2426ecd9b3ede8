"""The runtimes and tools that QUAD can install for a suite. Any other name is taken for a conda-forge package."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

VERSION = r"\d{1,9}(?:\.\d{1,9}){0,3}"
RUNTIME = re.compile(rf"([a-z0-9_][a-z0-9_.+-]{{,99}})(?:[ @=]+v?({VERSION}))?")


class Channel(Enum):
    CONDA = auto()
    PYPI = auto()
    NPM = auto()


@dataclass(frozen=True)
class Program:
    name: str
    commands: str = ""  # A pattern for the commands that it provides, if they are not just its name.
    channel: Channel = Channel.CONDA
    package: str = ""  # If that is not its name.
    needs: tuple[str, ...] = ()
    default: str = ""  # For a repository that names no version. Its length is that of a release series.
    aliases: tuple[str, ...] = ()  # Its names in .tool-versions, in mise.toml, as a CI action and as an image.


@dataclass(frozen=True)
class Runtime:
    name: str
    version: str = ""
    source: str = field(default="", compare=False)  # Where it was read.

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def program(self) -> Program:
        return PROGRAMS.get(self.name) or Program(self.name)

    @classmethod
    def parse(cls, text: str, source: str = "") -> "Runtime":
        """Raises ValueError."""
        if not (found := RUNTIME.fullmatch(text.strip().lower())):
            raise ValueError(text)
        name = next((one.name for one in PROGRAMS.values() if found[1] in one.aliases), found[1])
        return cls(name, found[2] or "", source)


PROGRAMS: dict[str, Program] = {}


def register_programs(*programs: Program) -> None:
    PROGRAMS.update((program.name, program) for program in programs)


def programs_in(command: str) -> list[Program]:
    start, end = r"(?:^|[;&|(\n`]|\b(?:then|do|env|exec)\b)\s*(?:\w+=\S*\s+)*", r"(?![\w./-])"
    return [one for one in PROGRAMS.values() if re.search(f"{start}(?:{one.commands or one.name}){end}", command)]


def first_of_each(runtimes: Iterable[Runtime]) -> tuple[Runtime, ...]:
    found: dict[str, Runtime] = {}
    for runtime in runtimes:
        found.setdefault(runtime.name, runtime)
    return tuple(found.values())


register_programs(
    Program("compilers", r"g?cc|g\+\+|c\+\+", package="gcc", needs=("gxx", "make", "pkg-config")),
    Program("cmake", needs=("compilers",)),
    Program("make"),
)
