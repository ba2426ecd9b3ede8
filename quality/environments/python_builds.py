"""Finds the Python packages that a set-up installed from the repository's own folders, and builds them again."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from uv import find_uv_bin

from indexing.manifests import dig
from indexing.manifests.manifest import table
from quality.sandbox import Sandbox, files

UV_PROGRAM = Path(find_uv_bin())
UV = shlex.quote(str(UV_PROGRAM))
MAX_METADATA_BYTES = 1024 * 1024
_LINKING_BACKENDS = ("flit_core.buildapi", "poetry.core.masonry.api", "hatchling.build", "uv_build")
_USUAL_REQUIREMENTS, _USUAL_BACKEND = ["setuptools", "wheel"], "setuptools.build_meta:__legacy__"
# A backend may ask for more than pyproject.toml lists (PEP 517). This runs in the sandbox, on the project's Python.
_ASK_THE_BACKEND = """\
import functools, importlib, sys
backend, hook, answer, *folders = sys.argv[1:]
sys.path[:1] = folders
module, _, inside = backend.partition(":")
backend = functools.reduce(getattr, filter(None, inside.split(".")), importlib.import_module(module))
wanted = getattr(backend, hook, list)()
with open(answer, "w") as file:
    file.write("\\n".join(wanted))
"""


@dataclass(frozen=True)
class LocalPackage:
    """Its paths are as a run sees them."""

    title: str
    python: Path
    source: Path
    is_editable: bool
    tools: Path  # Holds the build's own requirements, apart from the project's.
    build_system: dict[str, object]
    manifest: str  # The path of its pyproject.toml in the repository.
    is_link: bool  # The install only puts its source on the path, and all else that it holds is in the manifest.

    @property
    def _with_tools(self) -> str:
        tools = shlex.quote(str(self.tools))
        return f'PYTHONPATH={tools} PATH={tools}/bin:"$PATH"'

    def _listed(self, key: str) -> list[str]:
        value = self.build_system.get(key)
        return list(map(str, value)) if isinstance(value, list) else []

    @property
    def install_tools(self) -> str:
        """Needs the network."""
        python, target = shlex.quote(str(self.python)), f"--quiet --target {shlex.quote(str(self.tools))}"
        hook = f"get_requires_for_build_{'editable' if self.is_editable else 'wheel'}"
        backend, more = str(self.build_system.get("build-backend", _USUAL_BACKEND)), f"{self.tools}.txt"
        question = shlex.join(["-c", _ASK_THE_BACKEND, backend, hook, more, *self._listed("backend-path")])
        requirements = self._listed("requires") if "requires" in self.build_system else _USUAL_REQUIREMENTS
        return "\n".join(
            [
                f"cd {shlex.quote(str(self.source))} && mkdir -p {shlex.quote(str(self.tools))} || exit",
                f"if {python} -m pip --version >/dev/null 2>&1",
                f'then add() {{ {python} -m pip install {target} "$@"; }}',
                f'else add() {{ {UV} pip install --python {python} {target} "$@"; }}; fi',
                f"add {shlex.join(requirements)} || exit" if requirements else "",
                f"{self._with_tools} {python} {question} || exit",
                f"[ ! -s {shlex.quote(more)} ] || add -r {shlex.quote(more)} || exit",
            ]
        )

    @property
    def build(self) -> str:
        """uv starts in a tenth of pip's time, and this runs before every test run."""
        options = "--quiet --offline --no-cache --no-config --no-deps --no-build-isolation --reinstall"
        what = shlex.join(["--python", str(self.python), *["--editable"] * self.is_editable, str(self.source)])
        return f"{self._with_tools} {UV} pip install {options} {what}"


def _text(path: Path) -> str:
    return (files.read(path, MAX_METADATA_BYTES) or b"").decode(errors="replace")


def _environments(sandbox: Sandbox) -> Iterator[Path]:
    for folder, inner, names in os.walk(sandbox.folder):
        if "pyvenv.cfg" in names:
            yield Path(folder)
        inner[:] = [] if "pyvenv.cfg" in names else [name for name in inner if name not in ("node_modules", ".git")]


def _installed_from(environment: Path) -> Iterator[tuple[Path, bool]]:
    """Each source folder, and whether the install is editable."""
    for record in environment.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            origin = json.loads(_text(record))
            yield Path(unquote(origin["url"].removeprefix("file://"))), bool(origin["dir_info"].get("editable"))
    for link in environment.glob("lib/*/site-packages/*.egg-link"):  # From `setup.py develop`.
        yield Path(*_text(link).splitlines()), True


def _only_links(pyproject: Any) -> bool:
    builds = (dig(pyproject, key) for key in ("project.dynamic", "tool.poetry.build", "tool.poetry-dynamic-versioning"))
    is_custom = any(builds) or re.search("hooks|force-include|dev-mode", str(dig(pyproject, "tool.hatch.build")))
    return dig(pyproject, "build-system.build-backend") in _LINKING_BACKENDS and not is_custom


def local_packages(sandbox: Sandbox) -> list[LocalPackage]:
    found = []
    for environment in _environments(sandbox):
        python = sandbox.inside / environment.relative_to(sandbox.folder) / "bin" / "python"
        for source, is_editable in sorted(_installed_from(environment)):
            source = Path(os.path.normpath(source))
            if not source.is_relative_to(sandbox.inside / "work"):
                continue
            relative, data = source.relative_to(sandbox.inside), {}
            with suppress(ValueError):
                data = tomllib.loads(_text(sandbox.folder / relative / "pyproject.toml"))
            tools = sandbox.inside / "build-tools" / re.sub(r"\W", "-", str(relative))
            title = f"pip install {'-e ' * is_editable}{str(relative).replace('work', '.', 1)}"
            manifest, is_link = str(relative.relative_to("work") / "pyproject.toml"), is_editable and _only_links(data)
            found.append(
                LocalPackage(title, python, source, is_editable, tools, table(data, "build-system"), manifest, is_link)
            )
    return found
