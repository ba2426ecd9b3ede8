"""Installs a suite's runtimes: from conda-forge outside the sandbox, and its tools from PyPI and npm inside."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from quad.core.errors import QuadError
from quality.environments.python_builds import UV
from quality.runners.programs import PROGRAMS, Channel, Runtime
from quality.sandbox.toolchains import ensure_toolchain


def _spec(runtime: Runtime, version: str) -> str:
    return (
        f"{runtime.program.package or runtime.name} {version}.*" if version else runtime.program.package or runtime.name
    )


def _series(runtime: Runtime) -> str:
    length = runtime.program.default.count(".") + 1 if runtime.program.default else 2
    return ".".join(runtime.version.split(".")[:length])


def conda_packages(runtimes: Sequence[Runtime]) -> list[str]:
    """Installs them. conda-forge lacks some patch releases, for which the newest of the series stands in."""
    wanted = [runtime for runtime in runtimes if runtime.program.channel is Channel.CONDA]
    exact, loose = [_spec(one, one.version) for one in wanted], [_spec(one, _series(one)) for one in wanted]
    try:
        ensure_toolchain(exact)
    except QuadError:
        if loose == exact:
            raise
        ensure_toolchain(loose)
        return loose
    return exact


def with_needs(runtimes: Sequence[Runtime]) -> list[Runtime]:
    needs = (name for runtime in runtimes if runtime.name in PROGRAMS for name in runtime.program.needs)
    return [*runtimes, *map(Runtime, needs)]


def tool_installs(runtimes: Sequence[Runtime], tools: Path) -> Iterator[str]:
    """Each goes apart from the project's dependencies, whose versions it must not change."""
    folder = shlex.quote(str(tools))
    for runtime in runtimes:
        name, version = runtime.program.package or runtime.name, runtime.version
        if runtime.program.channel is Channel.PYPI:
            places = f"UV_TOOL_DIR={folder}/python UV_TOOL_BIN_DIR={folder}/bin"
            requirement = shlex.quote(f"{name}=={version}.*" if version else name)
            yield f"{places} {UV} tool install --quiet --no-config --no-cache --python python {requirement}"
        elif runtime.program.channel is Channel.NPM:
            name = "@yarnpkg/cli-dist" if name == "yarn" and version.split(".")[0] not in ("", "1") else name
            package = shlex.quote(f"{name}@{version or 'latest'}")
            yield f"(cd && npm install --global --loglevel error --no-fund --prefix {folder} {package})"
