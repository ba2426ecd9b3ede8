"""Reads what a project's manifests declare. Nothing in them is run."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree


class Declared(NamedTuple):
    name: str
    version: str = ""
    is_script: bool = False  # Then `version` is its command.


Reader = Callable[[str], Iterator[Declared]]


def _requirements(lines: Iterable[Any]) -> Iterator[Declared]:
    for line in lines:
        found = re.match(r"\s*([A-Za-z][\w.-]*)(?:\[.*?])?\s*\(?([<>=~!][^;#\\)]*|(?=[;#@]|$))", str(line))
        if found:
            yield Declared(found[1].lower().replace("_", "-"), found[2].replace(" ", "").removeprefix("=="))


def _versions(table: Mapping[str, Any]) -> Iterator[Declared]:
    for name, value in table.items():
        version = str(value.get("version", "") if isinstance(value, dict) else value)
        yield Declared(name.lower(), version if re.match(r"[\^~<>=v ]*\d", version) else "")


def _pyproject(text: str) -> Iterator[Declared]:
    data = tomllib.loads(text)
    project, tools = data.get("project", {}), data.get("tool", {})
    if "requires-python" in project:
        yield Declared("python", project["requires-python"])
    yield from _requirements(project.get("dependencies", []))
    for group in (*project.get("optional-dependencies", {}).values(), *data.get("dependency-groups", {}).values()):
        yield from _requirements(group)
    yield from _requirements(data.get("build-system", {}).get("requires", []))
    poetry = tools.get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _versions(group.get("dependencies", {}) | group.get("dev-dependencies", {}))
    yield from (
        Declared(name) for name in tools if name in ("poetry", "uv", "ruff", "mypy", "pytest", "black", "isort")
    )


def _setup_cfg(text: str) -> Iterator[Declared]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    if python := parser.get("options", "python_requires", fallback=""):
        yield Declared("python", python)
    yield from _requirements(parser.get("options", "install_requires", fallback="").splitlines())
    sections = (section.removeprefix("tool:") for section in parser.sections())
    yield from (Declared(name) for name in sections if name in ("flake8", "isort", "mypy", "pytest"))


def _setup_py(text: str) -> Iterator[Declared]:
    yield from (Declared("python", found) for found in re.findall(r"""python_requires\s*=\s*["']([^"']+)""", text))
    for listed in re.findall(r"""(?:install_requires|tests_require)\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)""", text):
        yield from _requirements(found[1] for found in re.findall(r"""(["'])(.+?)\1""", re.sub("#.*", "", listed)))
    yield Declared("setuptools")


def _toml_tables(*keys: str) -> Reader:
    def read(text: str) -> Iterator[Declared]:
        data = tomllib.loads(text)
        for scope in (data, data.get("workspace", {})):
            for key in keys:
                yield from _versions(scope.get(key, {}))

    return read


def _package_json(text: str) -> Iterator[Declared]:
    data = json.loads(text)
    for key in ("engines", "dependencies", "peerDependencies", "devDependencies", "require", "require-dev"):
        if isinstance(data.get(key), dict):
            yield from _versions(data[key])
    for name, command in data.get("scripts", {}).items():
        if name in ("build", "test", "lint", "typecheck", "dev", "start") and isinstance(command, str):
            yield Declared(name, command, is_script=True)


def _pom(text: str) -> Iterator[Declared]:
    project = ElementTree.fromstring(text)
    properties = {each.tag.rpartition("}")[2]: each.text or "" for each in project.iterfind("{*}properties/*")}
    for key in ("java.version", "maven.compiler.release", "maven.compiler.source"):
        if properties.get(key, "")[:1].isdigit():
            yield Declared("java", properties[key])
    for each in (*project.iterfind("{*}parent"), *project.iterfind(".//{*}dependency")):
        version = each.findtext("{*}version", "").strip()
        version = properties.get(version[2:-1], "") if version.startswith("${") else version
        yield Declared(each.findtext("{*}artifactId", "").strip(), version)


def _gradle(text: str) -> Iterator[Declared]:
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)
    for version in re.findall(r"(?:JavaLanguageVersion\.of\(|sourceCompatibility\s*=\s*\D{0,22})([\d._]+)", text):
        yield Declared("java", version.replace("_", "."))
    for plugin, version in re.findall(r"""\bid[ (]["']([\w.-]+)["']\)? version ["']([\w.-]+)""", text):
        yield Declared(plugin, version)
    yield from (Declared("kotlin", version) for version in re.findall(r'kotlin\("jvm"\) version "([\w.-]+)', text))
    for name, version in re.findall(r"""["'][\w.-]+:([\w.-]+)(?::(\d[\w.-]*)|:\$[^"']*)?["']""", text):
        yield Declared(name, version)


def _matches(pattern: str) -> Reader:
    return lambda text: (Declared(*found) for found in re.findall(pattern, text, re.MULTILINE))


_READERS: dict[str, Reader] = {
    r"pyproject\.toml": _pyproject,
    r"setup\.cfg": _setup_cfg,
    r"setup\.py": _setup_py,
    r"requirements[\w.-]*\.(?:txt|in)|requirements/[\w.-]+\.(?:txt|in)": lambda text: _requirements(text.splitlines()),
    r"Pipfile": _toml_tables("packages", "dev-packages"),
    r"(?:package|composer)\.json": _package_json,
    r"pom\.xml": _pom,
    r"build\.gradle(?:\.kts)?": _gradle,
    r"go\.mod": _matches(r"^(?:require |\t)?(go|[\w-]+\.[\w./-]+) v?(\d\S*)\s*$"),
    r"Cargo\.toml": _toml_tables("dependencies", "dev-dependencies"),
    r"Gemfile": _matches(r"""^[ \t]*gem ["']([\w-]+)["'](?:, *["']([^"']+))?"""),
    r"[^/]+\.csproj": _matches(r'<PackageReference Include="([^"]+)"(?: Version="([^"]+)")?'),
}
_MANIFEST = re.compile(r"(?:^|/)(?:{})$".format("|".join(f"({pattern})" for pattern in _READERS)))


def reader_for(path: str) -> Reader | None:
    found = _MANIFEST.search(path)
    return list(_READERS.values())[found.lastindex - 1] if found and found.lastindex else None
