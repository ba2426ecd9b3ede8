"""The operator's package mirrors, read from this machine's own settings for each package manager.

A set-up gets their addresses in files and variables that are written afresh. Their credentials stay with the proxy.
"""

import base64
import configparser
import netrc
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from django.conf import settings

from indexing.manifests import dig

_PIP_FILES = ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")
_PIP_KEYS = ("index-url", "extra-index-url", "find-links", "trusted-host")
_VARIABLES = re.compile(r"UV_(?:DEFAULT_INDEX|INDEX|(?:EXTRA_)?INDEX_URL)|GO(?:PROXY|NOSUMDB|SUMDB)|BUNDLE_MIRROR__ALL")
_ADDRESS = re.compile(r"https?://[^\s,|\"']+")


class Origin(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Origin":
        parts = urlsplit(url)
        return cls((parts.hostname or "").rstrip("."), parts.port or (80 if parts.scheme == "http" else 443))


def _basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


@dataclass
class Mirrors:
    origins: set[Origin] = field(default_factory=set)
    unencrypted: set[Origin] = field(default_factory=set)
    authorizations: dict[Origin, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)
    maven: str = ""  # The <mirror> elements.

    def admit(self, text: str, authorization: str = "") -> str:
        """Take in every address in the text, and return the text without their credentials."""

        def take(found: re.Match[str]) -> str:
            parts, origin = urlsplit(found[0]), Origin.of(found[0])
            self.origins.add(origin)
            self.unencrypted |= {origin} if parts.scheme == "http" else set()
            if parts.username or parts.password:
                self.authorizations[origin] = _basic(unquote(parts.username or ""), unquote(parts.password or ""))
            elif authorization:
                self.authorizations[origin] = authorization
            return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

        return _ADDRESS.sub(take, text)

    @property
    def local_folders(self) -> Iterator[Path]:
        for word in " ".join(value for name, value in self.variables.items() if name.startswith("PIP_")).split():
            # A local index's pages link to files in a folder beside it.
            path = Path(word.removeprefix("file://").rstrip("/").removesuffix("/simple"))
            if path.is_absolute() and len(path.parts) > 2 and not Path.home().is_relative_to(path):
                yield path


def _text(name: str) -> str:
    with suppress(OSError):
        return Path(name).expanduser().read_text(errors="replace")
    return ""


def _read_pip(mirrors: Mirrors) -> None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    for name in (*_PIP_FILES, os.environ.get("PIP_CONFIG_FILE", os.devnull)):
        parser.read_string(_text(name))
    sections = (parser[name] for name in ("global", "install") if name in parser)
    stored = {key.replace("_", "-"): value for section in sections for key, value in section.items()}
    for key in _PIP_KEYS:
        variable = f"PIP_{key.upper().replace('-', '_')}"
        if value := os.environ.get(variable) or stored.get(key):
            mirrors.variables[variable] = mirrors.admit(" ".join(value.split()))
    if index := mirrors.variables.get("PIP_INDEX_URL"):
        mirrors.variables |= {"UV_DEFAULT_INDEX": index, "PDM_PYPI_URL": index}


def _read_uv(mirrors: Mirrors) -> None:
    for name in ("/etc/uv/uv.toml", "~/.config/uv/uv.toml"):
        data = tomllib.loads(_text(name))
        rows = [{"url": data["index-url"], "default": True}] if "index-url" in data else []
        for row in (*rows, *data.get("index", [])):
            mirrors.variables["UV_DEFAULT_INDEX" if row.get("default") else "UV_INDEX"] = mirrors.admit(row["url"])


def _read_npm(mirrors: Mirrors) -> None:
    text = os.path.expandvars("\n".join(map(_text, ("/etc/npmrc", "~/.npmrc"))))
    stored = {key: value.strip("\"'") for key, value in re.findall(r"^\s*([^\s;#=]+)\s*=\s*(.*?)\s*$", text, re.M)}
    if registry := os.environ.get("NPM_CONFIG_REGISTRY") or os.environ.get("npm_config_registry"):  # noqa: SIM112
        stored["registry"] = registry

    def authorization(url: str) -> str:
        for key, value in stored.items():
            place, _, kind = key.rpartition(":")
            if place.startswith("//") and Origin.of(f"{urlsplit(url).scheme}:{place}") == Origin.of(url):
                if kind == "_password":
                    return _basic(stored.get(f"{place}:username", ""), base64.b64decode(value).decode())
                if kind in ("_authToken", "_auth"):
                    return f"{'Bearer' if kind == '_authToken' else 'Basic'} {value}"
        return ""

    places = {key: url for key, url in stored.items() if re.fullmatch(r"(?:@[\w.-]+:)?registry", key)}
    places = {key: mirrors.admit(url, authorization(url)) for key, url in places.items()}
    mirrors.home_files[".npmrc"] = "".join(f"{key}={url}\n" for key, url in places.items())
    if "registry" in places:
        mirrors.variables["YARN_NPM_REGISTRY_SERVER"] = places["registry"]


def _read_maven(mirrors: Mirrors) -> None:
    root = ElementTree.fromstring(_text("~/.m2/settings.xml") or _text("/etc/maven/settings.xml") or "<settings/>")
    logins = {
        server.findtext("{*}id"): _basic(server.findtext("{*}username", ""), server.findtext("{*}password", ""))
        for server in root.iterfind(".//{*}server")
    }
    for mirror in root.iterfind(".//{*}mirror"):
        if mirror.findtext("{*}blocked") != "true":
            name, covered = mirror.findtext("{*}id", ""), mirror.findtext("{*}mirrorOf", "")
            url = mirrors.admit(mirror.findtext("{*}url", "").strip(), logins.get(name, ""))
            fields = f"<id>{escape(name)}</id><mirrorOf>{escape(covered)}</mirrorOf><url>{escape(url)}</url>"
            mirrors.maven += f"<mirror>{fields}</mirror>"


def _read_cargo(mirrors: Mirrors) -> None:
    data = tomllib.loads(_text("~/.cargo/config.toml"))
    name = dig(data, "source.crates-io.replace-with")
    if url := dig(data, f"source.{name}.registry") or dig(data, f"registries.{name}.index"):
        source = f'[source.mirror]\nregistry = "{mirrors.admit(url, dig(data, f"registries.{name}.token") or "")}"\n'
        mirrors.home_files[".cargo/config.toml"] = f'[source.crates-io]\nreplace-with = "mirror"\n{source}'


def _read_variables(mirrors: Mirrors) -> None:
    stored = dict(re.findall(r"^(\w+)=(.*)$", _text("~/.config/go/env"), re.M)) | dict(os.environ)
    mirrors.variables |= {name: mirrors.admit(value) for name, value in stored.items() if _VARIABLES.fullmatch(name)}
    for url in settings.PACKAGE_MIRRORS:
        mirrors.admit(url if "://" in url else f"https://{url}")


def _read_netrc(mirrors: Mirrors) -> None:
    logins = netrc.netrc(os.environ.get("NETRC")).hosts
    for origin in mirrors.origins - mirrors.authorizations.keys():
        if login := logins.get(origin.host):
            mirrors.authorizations[origin] = _basic(login[0], login[2])


def find_mirrors() -> Mirrors:
    """A file that its own tool could not read is passed over."""
    mirrors = Mirrors()
    for read in (_read_pip, _read_uv, _read_npm, _read_maven, _read_cargo, _read_variables, _read_netrc):
        with suppress(OSError, ValueError, KeyError, configparser.Error, ElementTree.ParseError, netrc.NetrcParseError):
            read(mirrors)
    return mirrors
