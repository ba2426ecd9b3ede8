"""Reads the files that mix dependencies, runner settings and other things, so that each part is compared alone."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree import ElementTree

UNREADABLE = (ValueError, TypeError, AttributeError, RecursionError, configparser.Error, ElementTree.ParseError)


class Parts(NamedTuple):
    dependencies: Any
    runner: Any


def dig(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _pick(data: Any, paths: str) -> dict[str, Any]:
    return {path: value for path in paths.split() if (value := dig(data, path))}


def _pyproject(text: str) -> Parts:
    data = tomllib.loads(text)
    dependencies = (
        "project.dependencies project.optional-dependencies project.entry-points dependency-groups build-system "
        "tool.uv tool.pdm tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.source"
    )
    runner = "tool.pytest tool.tox tool.coverage tool.hatch.envs project.entry-points.pytest11"
    # An empty table counts, because it makes pytest prefer this file to another.
    present = {"pytest": True} if dig(data, "tool.pytest") is not None else {}
    return Parts(_pick(data, dependencies), _pick(data, runner) | present)


def _ini(text: str) -> Parts:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)

    def sections(pattern: str) -> dict[str, dict[str, str]]:
        return {name: dict(parser[name]) for name in parser.sections() if re.match(pattern, name)}

    return Parts(sections("options"), sections("(tool:)?pytest|coverage|testenv|tox"))


def _package_json(text: str) -> Parts:
    data = json.loads(text)
    dependencies = (
        "dependencies devDependencies optionalDependencies peerDependencies overrides resolutions workspaces pnpm "
        "packageManager scripts.preinstall scripts.install scripts.postinstall scripts.prepare"
    )
    scripts: dict[str, str] = dig(data, "scripts") or {}
    called = " ".join(command for name, command in scripts.items() if "test" in name).split()
    used = {
        name: command for name, command in scripts.items() if re.fullmatch("(pre|post)?test.*", name) or name in called
    }
    return Parts(_pick(data, dependencies), _pick(data, "jest vitest mocha ava babel") | used)


def _pom(text: str) -> Parts:
    project = ElementTree.fromstring(text)

    def found(*paths: str) -> list[Any]:
        elements = (element for path in paths for element in project.iterfind(path))
        return [[(node.tag, (node.text or "").strip()) for node in element.iter()] for element in elements]

    properties = [(node.tag, node.text) for node in project.iterfind("{*}properties/*")]
    versions = [row for row in properties if "version" in row[0].lower()]
    plugins = (f".//{{*}}plugin/{{*}}{name}" for name in ("artifactId", "version"))
    return Parts(
        found("{*}parent", ".//{*}dependency", ".//{*}repository", *plugins) + versions,
        found("{*}build", "{*}profiles", "{*}modules") + [row for row in properties if row not in versions],
    )


def _gradle(text: str) -> Parts:
    lines = [line for row in text.splitlines() if (line := row.strip()) and not line.startswith("//")]
    dependency = re.compile(r"(\w*(implementation|api|only|processor)|classpath|id|kapt|maven\w*|url)\b", re.IGNORECASE)
    rest = [line for line in lines if not dependency.match(line) and not re.match(r"version\b", line)]
    return Parts([line for line in lines if dependency.match(line)], rest)


def _cargo(text: str) -> Parts:
    data = tomllib.loads(text)
    dependencies = "dependencies dev-dependencies build-dependencies target patch workspace"
    return Parts(_pick(data, dependencies), _pick(data, "lib test profile features.default package.autotests"))


def _requirements(text: str) -> Parts:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return Parts(sorted(filter(None, lines)), None)


_READERS: dict[str, Callable[[str], Parts]] = {
    r"pyproject\.toml": _pyproject,
    r"setup\.cfg|tox\.ini": _ini,
    r"package\.json": _package_json,
    r"pom\.xml": _pom,
    r".*\.gradle(\.kts)?": _gradle,
    r"Cargo\.toml": _cargo,
}


def _reader(path: str) -> Callable[[str], Parts] | None:
    name = posixpath.basename(path)
    return next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)


def is_manifest(path: str) -> bool:
    return _reader(path) is not None


def parts_of(path: str, content: bytes | None) -> Parts:
    """A part that is absent or empty is None. A file that cannot be read counts in full."""
    if content is None:
        return Parts(None, None)
    reader, text = _reader(path) or (_requirements if path.endswith(".txt") else None), content.decode(errors="replace")
    try:
        parts = reader(text) if reader else Parts(text, None)
    except UNREADABLE:
        return Parts(text, text)
    return Parts(parts.dependencies or None, parts.runner or None)
