"""Where a repository's API is, worked out from its clone URL."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from gitops.models import Repository
from gitops.remote import is_local, is_web_url
from quad.errors import InvalidInput
from quad.network import require_web_address

_SSH = re.compile(r"(?:ssh|git)://(?:[^@/]+@)?(\[[^]]+]|[^:/]+)(?::\d*)?/(.*)|(?:[^@/]+@)?([^:/]+):(.*)")
_NAME = re.compile(r"(?!\.+\Z)[\w.-]+", re.ASCII)
_GITHUB_HOSTS = ("github.com", "www.github.com", "ssh.github.com")


@dataclass(frozen=True)
class Address:
    api: str
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"


def _site_and_path(url: str) -> tuple[str, str]:
    if is_web_url(url):
        parts = urlsplit(url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}", parts.path
    if not is_local(url) and (ssh := _SSH.fullmatch(url)):
        return f"https://{(ssh[1] or ssh[3]).lower()}", ssh[2] or ssh[4] or ""
    return "", ""


def _github_api(site: str) -> str:
    host = urlsplit(site).hostname or ""
    if host in _GITHUB_HOSTS:
        return "https://api.github.com"
    return f"https://api.{host}" if host.endswith(".ghe.com") else f"{site}/api/v3"


def _given_api(url: str) -> str:
    try:
        require_web_address(url)
    except InvalidInput as error:
        raise InvalidInput(error.message, field="api_url") from None
    if re.search(r"[@?#\s]", url):
        raise InvalidInput("Give the API URL with no user, query or spaces.", field="api_url")
    return url.rstrip("/")


def address_of(repository: Repository) -> Address:
    site, path = _site_and_path(repository.url)
    segments = path.strip("/").removesuffix(".git").split("/")
    sub_path, names = segments[:-2], segments[-2:]
    on_github = repository.forge == Repository.Forge.GITHUB
    if len(names) < 2 or not all(map(_NAME.fullmatch, names)) or (on_github and sub_path and not repository.api_url):
        raise InvalidInput(
            f"That is not the address of a {repository.get_forge_display()} repository. Give its clone URL, such as "
            "https://example.com/owner/name.git, or choose plain git.",
            field="url",
        )
    if repository.api_url:
        return Address(_given_api(repository.api_url), *names)
    return Address(_github_api(site) if on_github else "/".join([site, *sub_path, "api/v1"]), *names)
