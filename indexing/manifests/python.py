import configparser
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from indexing.manifests.manifest import DEVELOPING, LISTED, RUNNING, Declared, Manifest, dig, pick, table, versions

_INSTALL_SETTINGS = (
    "project.name project.requires-python "
    "project.dependencies project.optional-dependencies project.entry-points dependency-groups build-system "
    "tool.uv tool.pdm tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.source"
)
_RUNNER_SETTINGS = "tool.pytest tool.tox tool.coverage tool.hatch.envs project.entry-points.pytest11"
_CHECK_SETTINGS = "tool.ruff tool.black tool.isort tool.flake8 tool.pylint tool.mypy tool.pyright tool.ty"
_TOOLS = ("poetry", "uv", "ruff", "mypy", "pytest", "black", "isort", "flake8")


def _requirements(lines: Any, group: str) -> Iterator[Declared]:
    for line in lines if isinstance(lines, list) else ():
        if found := re.match(r"\s*([A-Za-z][\w.-]*)(?:\[.*?])?\s*\(?([<>=~!][^;#\\)]*|(?=[;#@]|$))", str(line)):
            name, version = found[1].lower().replace("_", "-"), found[2].replace(" ", "").removeprefix("==")
            text = line.partition(" #")[0].strip(" \t\\")
            yield Declared(name, version, group, name if "://" in text else text)  # An address may hold a password.


def requirements_file(text: str) -> Manifest:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return Manifest(list(_requirements(text.splitlines(), LISTED)), sorted(filter(None, lines)))


def pyproject(text: str) -> Manifest:
    data = tomllib.loads(text)
    declared = [Declared("python", python)] if (python := dig(data, "project.requires-python")) else []
    declared += _requirements(dig(data, "project.dependencies"), RUNNING)
    declared += versions(data, "tool.poetry.dependencies", RUNNING)
    for title, place in (("Extra", "project.optional-dependencies"), ("Group", "dependency-groups")):
        for name, lines in table(data, place).items():
            declared += _requirements(lines, f"{title} {name}")
    for name, group in table(data, "tool.poetry.group").items():
        declared += versions(group, "dependencies", f"Group {name}")
    declared += versions(data, "tool.poetry.dev-dependencies", DEVELOPING)
    declared += _requirements(dig(data, "build-system.requires"), "To build")
    declared += [Declared(name) for name in table(data, "tool") if name in _TOOLS]
    # An empty table counts, because it makes pytest prefer this file to another.
    present = {"pytest": True} if dig(data, "tool.pytest") is not None else {}
    return Manifest(
        declared, pick(data, _INSTALL_SETTINGS), pick(data, _RUNNER_SETTINGS) | present, pick(data, _CHECK_SETTINGS)
    )


def ini(text: str) -> Manifest:
    """setup.cfg and tox.ini."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)

    def sections(pattern: str) -> dict[str, dict[str, str]]:
        return {name: dict(parser[name]) for name in parser.sections() if re.match(pattern, name)}

    options = sections("options")
    declared = [Declared("python", python)] if (python := dig(options, "options.python_requires")) else []
    declared += _requirements(parser.get("options", "install_requires", fallback="").splitlines(), RUNNING)
    for name, lines in options.get("options.extras_require", {}).items():
        declared += _requirements(lines.splitlines(), f"Extra {name}")
    declared += [Declared(name) for section in parser.sections() if (name := section.removeprefix("tool:")) in _TOOLS]
    return Manifest(
        declared,
        options,
        sections("(tool:)?pytest|coverage|testenv|tox"),
        sections("(tool:)?(flake8|mypy|isort|pycodestyle|pylint)"),
    )


def setup_py(text: str) -> Manifest:
    declared = [Declared("python", found) for found in re.findall(r"""python_requires\s*=\s*["']([^"']+)""", text)]
    for listed in re.findall(r"""(?:install_requires|tests_require)\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)""", text):
        lines = [found[1] for found in re.findall(r"""(["'])(.+?)\1""", re.sub("#.*", "", listed))]
        declared += _requirements(lines, LISTED)
    return Manifest([*declared, Declared("setuptools")], text)


def pipfile(text: str) -> Manifest:
    data = tomllib.loads(text)
    return Manifest([*versions(data, "packages", RUNNING), *versions(data, "dev-packages", DEVELOPING)], text)
