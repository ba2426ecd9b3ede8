"""What is built from the repository's own source. It is built for each tree, with no network, and never cached."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from quality.runners.javascript import JAVASCRIPT
from quality.runners.javascript.scripts import npm_build_steps
from quality.runners.suite import Suite

_INSTALLER = (
    r"(?:python[\d.]* -m |npx (?:--yes |-y )?)?"
    r"(?:(?:pip[\d.]*|pipx|uv pip|poetry|pdm|pipenv|bundle|gem|composer|conda|micromamba|playwright) install"
    r"|tox --notest|(?:pdm|pipenv) sync|composer\.phar\S* install|php \S*composer\.phar\S* install"
    # Go and Cargo compile the dependencies with these, and know by themselves what to compile again.
    r"|go (?:vet|test)|cargo test"
    r"|uv (?:sync|venv)|venv|virtualenv|(?:npm|pnpm|bun)(?:@\S+)? (?:ci|install|i)"
    r"|yarn(?:@\S+)?(?: install|(?= -|\s*(?:$|[;&|])))"
    r"|corepack|go mod|cargo fetch|dotnet restore|curl|wget|git (?:clone|submodule)"
    r"|(?:sh )?(?:mvnw?|gradlew?)(?=[^;&|\n]*(?:\btest|dependency:)))"
)
_INSTALL_COMMAND = re.compile(
    rf"(^|[;&|(\n]|\{{ )[ \t]*(?:\w+=\S*[ \t]+)*(?:[^\s;&|]*/)?{_INSTALLER}(?![\w-])"
    r"""(?:'[^']*'|"[^"]*"|\\\n|>&|[^;&|\n)])*"""
)
_DOES_NOTHING = re.compile(r"(?:\s|[;&|(){}]|true\b|(?:cd|export|source|set|\.) [^;&|\n]*)*")
_BUILD_TOOL = re.compile(r"\b(?:make|cmake|meson|ninja|mvnw?|gradlew?|(?:go|cargo) (?:build|install))\b(?![^;&|\n]*@)")
_DEPENDENCY_FOLDERS = {".git", "node_modules", ".yarn", ".pnpm-store", ".bundle", ".gradle", ".tox"}
_DEPENDENCY_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}  # Cargo marks target/, and rebuilds in it whatever is older.


class BuildStep(NamedTuple):
    title: str
    script: str
    # A path and a blob's id. While the tree has that file, the step would only repeat what the set-up did.
    unless: tuple[str, str] = ("", "")


def without_installers(setup_command: str) -> str:
    """What else a set-up command does, such as generating code. Empty if it only installs."""
    rest = _INSTALL_COMMAND.sub(r"\1 true ", setup_command).strip()
    return "" if _DOES_NOTHING.fullmatch(rest) else rest


def uses_a_build_tool(command: str) -> bool:
    return bool(_BUILD_TOOL.search(command))


def snapshot(work: Path) -> dict[str, int]:
    """When each file of a work tree was written, leaving out installed dependencies."""
    found = {}
    for folder, inner, names in os.walk(work):
        if _DEPENDENCY_MARKS & set(names) and Path(folder) != work:
            inner.clear()
            continue
        links = [name for name in inner if Path(folder, name).is_symlink() and name not in _DEPENDENCY_FOLDERS]
        inner[:] = [name for name in inner if name not in _DEPENDENCY_FOLDERS]
        for file in (Path(folder, name) for name in (*names, *links)):
            found[str(file.relative_to(work))] = file.lstat().st_mtime_ns
    return found


def build_steps(
    suite: Suite, files: Mapping[str, bytes], packages: list[BuildStep], rest_of_setup: str
) -> list[BuildStep]:
    """`packages` and `rest_of_setup` are what the set-up was seen to build."""
    is_node = suite.ecosystems == (JAVASCRIPT,) or re.search(r"\b(?:npm|pnpm|yarn|bun)\b", suite.setup_command)
    scripts = npm_build_steps(suite, files) if is_node else []
    last = filter(None, [suite.build_command or rest_of_setup])
    return [*packages, *(BuildStep(script, script) for script in (*scripts, *last))]
