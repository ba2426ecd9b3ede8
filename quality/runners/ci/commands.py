"""The single commands that CI runs, followed into shell scripts, Makefiles and tox."""

import configparser
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from indexing.manifests import dig
from quality.runners.ci.workflows import UNKNOWN, Job, listed, mapping, read_yaml, text_of

MAX_DEPTH = 3
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_VALUED = r"(?:group|only-group|extra|with|python|package|source|project|rcfile|concurrency)"
# What only starts the command that follows it.
_WRAPPER = re.compile(
    rf"(?:(?:uv|poetry|pdm|pipenv|rye|pipx|coverage) run|uvx|sudo|time|exec|xvfb-run|bundle exec|python[\d.]* -m)"
    rf"(?: --{_VALUED} (?:'[^']*'|[^\s']+)| -[\w=,./-]*)* "
)


@dataclass(frozen=True)
class Invocation:
    line: str  # As it is written.
    folder: str
    source: str  # The file that holds it.
    variables: Mapping[str, str] = field(default_factory=dict)
    job: Job | None = None
    step: int = 0

    @property
    def command(self) -> str:
        """Without `uv run`, `python -m` and the like."""
        line = self.line
        while found := _WRAPPER.match(line):
            line = line[found.end() :]
        return line

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command)

    @property
    def is_literal(self) -> bool:
        return not re.search(r"[$`{]", self.line)


def _simple_commands(script: str) -> Iterator[list[str]]:
    for line in re.sub(r"\$\{\{.*?}}", UNKNOWN, script).replace("\\\n", " ").splitlines():
        lexer, words = shlex.shlex(line, posix=True, punctuation_chars=";&|<>"), []
        lexer.whitespace_split = True
        with suppress(ValueError):  # A quotation that goes on to the next line.
            for word in (*lexer, ";"):
                if word.strip(";&|<>"):
                    words.append(word)
                elif words:
                    yield words[:-1] if ">" in word and words[-1] == "2" else words
                    words = []


def _text(files: Mapping[str, bytes], folder: str, name: str) -> str:
    return files.get(posixpath.normpath(posixpath.join(folder, name)), b"").decode("utf-8-sig", errors="replace")


def make_recipe(makefile: str, target: str) -> str:
    """With a call of make for each prerequisite."""
    found = re.search(rf"^{re.escape(target)} *:(?!=)([^#\n]*).*\n((?:\t.*\n?)*)", makefile, re.MULTILINE)
    if not found:
        return ""
    return "".join(f"make {name}\n" for name in found[1].split()) + re.sub(r"(?m)^\t[@-]*", "", found[2])


def tox_settings(files: Mapping[str, bytes], folder: str, key: str, sections: str = "testenv") -> list[str]:
    """The lines of one key, in the sections of tox.ini that match. Those that depend on a factor are left out."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(_text(files, folder, "tox.ini"))
    texts = (parser.get(name, key, fallback="") for name in parser.sections() if re.fullmatch(sections, name))
    lines = (line.strip() for text in texts for line in text.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not re.match(r"#|[\w{},.!-]+: ", line)]


def _tox_commands(files: Mapping[str, bytes], folder: str) -> str:
    lines = tox_settings(files, folder, "commands", r"testenv(?::(?:lint|style|typ|mypy|flake8|ruff|check).*)?")
    with suppress(ValueError):
        for name, table in mapping(dig(tomllib.loads(_text(files, folder, "pyproject.toml")), "tool.tox.env")).items():
            rows = listed(mapping(table).get("commands")) if re.match("lint|style|typ|mypy", name) else []
            lines += [shlex.join(filter(text_of, listed(row))) for row in rows]
    return re.sub(r"\{posargs:?([^}]*)}", r"\1", "\n".join(lines))


def _called_by(call: Invocation, files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """The scripts that a command runs, each with its file."""
    program, *arguments = call.words or [""]
    name = next((word for word in arguments if not word.startswith("-")), "") if program in ("sh", "bash") else program
    if program == "make":
        makefile = _text(files, call.folder, "Makefile")
        yield from ((make_recipe(makefile, target), posixpath.join(call.folder, "Makefile")) for target in arguments)
    elif program == "tox":
        yield _tox_commands(files, call.folder), "tox"
    elif (text := _text(files, call.folder, name)) and (name.endswith(".sh") or re.match(r"#!.*sh\b", text)):
        yield text, posixpath.normpath(posixpath.join(call.folder, name))


def invocations(script: str, start: Invocation, files: Mapping[str, bytes], depth: int = 0) -> Iterator[Invocation]:
    """`start` gives the script's folder, file and variables."""
    for words in _simple_commands(script):
        is_export = words[:1] == ["export"]
        words = words[words[:1] in (["export"], ["env"], ["then"], ["do"]) :]
        assigned: dict[str, str] = {}
        while words and _ASSIGNMENT.fullmatch(words[0]):
            name, _, value = words.pop(0).partition("=")
            assigned |= {} if re.search("[$`]", value) else {name: value}
        call = replace(start, line=shlex.join(words), variables={**start.variables, **assigned})
        if is_export:
            start = call
        elif words[:1] == ["cd"] and len(words) == 2:
            start = replace(start, folder=posixpath.normpath(f"/{start.folder}/{words[1]}").lstrip("/"))
        elif words:
            yield call
            for inner, source in _called_by(call, files) if depth < MAX_DEPTH else ():
                yield from invocations(inner, replace(call, source=source), files, depth + 1)


def invocations_of(job: Job, files: Mapping[str, bytes]) -> Iterator[Invocation]:
    for number, step in enumerate(job.steps):
        yield from invocations(step.script, Invocation("", step.folder, job.path, step.variables, job, number), files)


@dataclass(frozen=True)
class Hook:
    """One of pre-commit's."""

    name: str
    version: str
    entry: str


def hooks_in(content: bytes) -> list[Hook]:
    # `pre-commit autoupdate --freeze` leaves the version in a comment.
    content = re.sub(rb"rev: *\w{40} +# *(?:frozen: *)?(\S+)", rb"rev: \1", content)
    return [
        Hook(text_of(hook.get("id")), text_of(repository.get("rev")).removeprefix("v"), text_of(hook.get("entry")))
        for repository in map(mapping, listed(read_yaml(content).get("repos")))
        for hook in map(mapping, listed(repository.get("hooks")))
    ]
