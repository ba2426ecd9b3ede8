"""What each manifest asks for, in its own words and groups. The map merges these, and so cannot tell them apart."""

import configparser
import json
import posixpath
import tomllib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from indexing.codemap.extractors.manifests import reader_for
from quality.suites.manifests import dig

Groups = dict[str, list[str]]

RUNNING, DEVELOPING = "To run", "To develop"
_NOT_PACKAGES = ("python", "java", "go", "php")


def _lines(text: str) -> list[str]:
    lines = (line.partition(" #")[0].strip(" \t\\") for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(("#", "--"))]


def _listed(value: Any) -> list[str]:
    """From a list of requirements, or a table of names and versions."""
    if isinstance(value, dict):
        versions = {name: each.get("version", "") if isinstance(each, dict) else each for name, each in value.items()}
        return [f"{name} {version}".strip() for name, version in versions.items() if name not in _NOT_PACKAGES]
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _tables(data: Any, titles: Mapping[str, str]) -> Groups:
    return {title: _listed(dig(data, place)) for title, place in titles.items()}


def _pyproject(text: str) -> Groups:
    data = tomllib.loads(text)
    groups = {RUNNING: _listed(dig(data, "project.dependencies") or dig(data, "tool.poetry.dependencies"))}
    for title, place in (("Extra", "project.optional-dependencies"), ("Group", "dependency-groups")):
        groups |= {f"{title} {name}": _listed(each) for name, each in (dig(data, place) or {}).items()}
    for name, group in (dig(data, "tool.poetry.group") or {}).items():
        groups[f"Group {name}"] = _listed(group.get("dependencies"))
    return groups | _tables(data, {DEVELOPING: "tool.poetry.dev-dependencies", "To build": "build-system.requires"})


def _setup_cfg(text: str) -> Groups:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    extras = parser["options.extras_require"] if parser.has_section("options.extras_require") else {}
    running = _lines(parser.get("options", "install_requires", fallback=""))
    return {RUNNING: running} | {f"Extra {name}": _lines(listed) for name, listed in extras.items()}


def _reader(parse: Callable[[str], Any], running: str, developing: str, **others: str) -> Callable[[str], Groups]:
    return lambda text: _tables(parse(text), {RUNNING: running, **others, DEVELOPING: developing})


_READERS: dict[str, Callable[[str], Groups]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "package.json": _reader(
        json.loads, "dependencies", "devDependencies", Peer="peerDependencies", Optional="optionalDependencies"
    ),
    "composer.json": _reader(json.loads, "require", "require-dev"),
    "Cargo.toml": _reader(tomllib.loads, "dependencies", "dev-dependencies", Shared="workspace.dependencies"),
    "Pipfile": _reader(tomllib.loads, "packages", "dev-packages"),
}


def _ungrouped(path: str, text: str) -> Iterable[str]:
    if path.endswith((".txt", ".in")):
        return [line for line in _lines(text) if "://" not in line]  # An address may have a password in it.
    read = reader_for(path)
    # For the map, any setup.py declares setuptools.
    declared = (each for each in (read(text) if read else ()) if each.name not in (*_NOT_PACKAGES, "setuptools"))
    return (f"{each.name} {each.version}".strip() for each in declared)


def dependencies_in(path: str, text: str) -> Groups:
    read = _READERS.get(posixpath.basename(path))
    groups = read(text) if read else {"Listed": list(dict.fromkeys(_ungrouped(path, text)))}
    return {title: listed for title, listed in groups.items() if listed}
