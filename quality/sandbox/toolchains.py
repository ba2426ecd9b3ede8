"""The programs that a run gets: runtimes, compilers and libraries from conda-forge, in one prefix for each set."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from quad.runtime.conda import Tool, ensure_installed

INSIDE = Path("/toolchain")
# What a conda shell's activation scripts would set, by the file that shows a package to be there.
_VARIABLES = {
    "lib/jvm": {"JAVA_HOME": "{}/lib/jvm"},
    "lib/dotnet": {"DOTNET_ROOT": "{}/lib/dotnet", "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1"},
    "bin/node": {"npm_config_nodedir": "{}", "npm_config_update_notifier": "false"},
    "bin/go": {"GOTOOLCHAIN": "local"},
    "bin/gcc": {"PKG_CONFIG_PATH": "{}/lib/pkgconfig:{}/share/pkgconfig"},
}


def is_sandboxed() -> bool:
    return settings.SANDBOX != "none"


def toolchains_folder() -> Path:
    return settings.CACHE_FOLDER / "toolchains"


@dataclass(frozen=True)
class Toolchain:
    prefix: Path

    @property
    def inside(self) -> Path:
        """Compilers and scripts cannot take a path with a space, which QUAD's own may have."""
        return INSIDE if is_sandboxed() else self.prefix

    def has(self, path: str) -> bool:
        return os.path.lexists(self.prefix / path)

    @property
    def programs(self) -> list[Path]:
        return [self.inside / name for name in ("bin", "lib/dotnet") if self.has(name)]

    @property
    def variables(self) -> dict[str, str]:
        tables = (table for mark, table in _VARIABLES.items() if self.has(mark))
        return {name: value.replace("{}", str(self.inside)) for table in tables for name, value in table.items()}


def ensure_toolchain(packages: Sequence[str]) -> Toolchain | None:
    """`packages` are conda's match specs. Raises QuadError."""
    if not (packages := sorted(set(packages))):
        return None
    name = hashlib.sha256(repr((packages, is_sandboxed())).encode()).hexdigest()[:16]
    tool = Tool(name, ", ".join(packages), tuple(packages), seen_at=INSIDE if is_sandboxed() else None)
    prefix = ensure_installed(tool, toolchains_folder())
    os.utime(prefix)  # What has not been used for long is pruned.
    return Toolchain(prefix)
