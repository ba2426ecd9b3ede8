"""Where a repository's API is, worked out from its clone URL."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from gitops.mirrors.remote import is_local, is_web_url
from gitops.models import Repository
from quad.core.errors import InvalidInput
from quad.security.addresses import require_web_address

_SSH = re.compile(r"(?:ssh|git)://(?:[^@/]+@)?(\[[^]]+]|[^:/]+)(?::\d*)?/(.*)|(?:[^@/]+@)?([^:/]+):(.*)")
_NAME = re.compile(r"(?!(\.+|-)\Z)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Address:
    site: str  # Where its pages are.
    api: str
    owner: str  # On GitLab, the whole path of its group.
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
    sub_path = repository.forge_class.sub_path_of(segments, repository.api_url)
    names = segments[len(sub_path) :]
    api = repository.api_url or repository.forge_class.default_api(site, sub_path)
    if len(names) < 2 or not all(map(_NAME.fullmatch, names)) or not api:
        raise InvalidInput(
            f"That is not the address of a {repository.get_forge_display()} repository. Give its clone URL, such as "
            "https://example.com/owner/name.git, or choose plain git.",
            field="url",
        )
    api = _given_api(api) if repository.api_url else api
    return Address("/".join([site, *sub_path]), api, "/".join(names[:-1]), names[-1])
