"""What a run may see of this machine: an allow-list of programs, and for the set-up step, its package settings."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not the whole of /etc: under root, a run could read every key in it.
_SYSTEM_SETTINGS = (
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone os-release mime.types protocols services "
    "fonts java* maven/m2.conf maven/logging python3* ssl/certs ssl/openssl.cnf pki/tls/certs pki/ca-trust "
    "ca-certificates crypto-policies"
)
_NETWORK_SETTINGS = "resolv.conf hosts nsswitch.conf gai.conf pip.conf xdg/pip npmrc uv maven/settings.xml"
_PROGRAMS = ("node", "npm", "pnpm", "yarn", "java", "mvn", "gradle", "go", "cargo", "ruby", "php", "dotnet", "uv")
_PACKAGE_FILES = (
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/uv/uv.toml",
    ".npmrc",
    ".m2/settings.xml",
    ".cargo/config.toml",
    ".config/go/env",
)
_PACKAGE_VARIABLES = re.compile(
    r"(?!.*CACHE)(?:(?:https?|all|no)_proxy|(?:PIP|NPM_CONFIG|COREPACK)_\w+|UV_\w*(?:INDEX|TLS|LINKS)\w*"
    r"|GO(?:PROXY|PRIVATE|NOSUMDB|SUMDB)|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
    r"|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO)",
    re.IGNORECASE,
)
_SETTING_WITH_PATHS = re.compile(
    r"^.*(?:links|index|cert|ca_?(?:file|info|bundle)|constraint)[\w-]*\s*=(.*)", re.I | re.M
)


@dataclass(frozen=True)
class Toolchains:
    readable: list[Path]
    programs: list[Path]
    variables: dict[str, str]


@dataclass(frozen=True)
class PackageSettings:
    readable: list[Path]
    home_files: dict[str, bytes]
    variables: dict[str, str]


def _in_etc(patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in Path("/etc").glob(pattern)]


def _installation(program: Path) -> Path:
    """The folder that holds a program and its libraries, unless a person keeps other things there too."""
    prefix = program.parent.parent
    is_shared = Path.home().is_relative_to(prefix) or prefix.parent == Path.home() or len(prefix.parts) <= 2
    return program if is_shared or program.parent.name != "bin" else prefix


def base_python() -> Path:
    return Path(sys.executable).resolve()


def find_toolchains() -> Toolchains:
    extra = [Path(path) for path in settings.SANDBOX_EXTRA_PATHS]
    readable = [
        *_in_etc(_SYSTEM_SETTINGS),
        Path(sys.base_prefix),
        _installation(base_python()),
        Path(sys.prefix),
        *extra,
    ]
    programs = [*(path / "bin" for path in extra), base_python().parent]
    for name in _PROGRAMS:
        if found := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent):
            program = Path(found).resolve()
            installation = _installation(program)
            # rustup's programs are links to one file, in a folder that holds nothing but programs.
            readable.append(program.parent if name == "cargo" else installation)
            if not Path(found).is_relative_to("/usr") and not program.is_relative_to(sys.prefix):
                programs.append(program.parent)
    homes = {"JAVA_HOME": "", "GOROOT": "", "RUSTUP_HOME": str(Path.home() / ".rustup")}
    variables = {name: path for name, usual in homes.items() if os.path.isdir(path := os.environ.get(name, usual))}  # noqa: PTH112
    programs += map(Path, ("/usr/local/bin", "/usr/bin", "/bin"))
    return Toolchains([*readable, *map(Path, variables.values())], list(dict.fromkeys(programs)), variables)


def _paths_named_in(text: str) -> Iterator[Path]:
    """Certificates and local folders of packages."""
    for value in _SETTING_WITH_PATHS.findall(text):
        for word in value.split():
            # A local index's pages link to files in a folder beside it.
            path = Path(word.removeprefix("file://").rstrip("/").removesuffix("/simple"))
            if path.is_absolute() and len(path.parts) > 2 and not Path.home().is_relative_to(path):
                yield path


def find_package_settings() -> PackageSettings:
    variables = {name: value for name, value in os.environ.items() if _PACKAGE_VARIABLES.fullmatch(name)}
    files, texts = {}, [f"{name}={value}" for name, value in variables.items()]
    for name in _PACKAGE_FILES:
        with suppress(OSError):
            files[name] = (Path.home() / name).read_bytes()
            texts.append(files[name].decode(errors="replace"))
    with suppress(OSError):
        texts.append(Path("/etc/pip.conf").read_text(errors="replace"))
    return PackageSettings([*_in_etc(_NETWORK_SETTINGS), *_paths_named_in("\n".join(texts))], files, variables)
