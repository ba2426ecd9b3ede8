"""Where a submodule's commits may come from."""

import os
import posixpath
import uuid
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from gitops.git.commands import GitError
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.remote import as_url, is_local, is_web_url
from gitops.models import Repository
from quad.core.errors import Forbidden, InvalidInput

_NOT_CONNECTED = "and no repository of this organization has it"


class Unavailable(Exception):
    """The argument is a clause for people."""


@dataclass(frozen=True)
class Submodule:
    url: str
    is_skipped: bool  # By a clone too.


class _Place(NamedTuple):
    host: str
    path: str
    web_port: int | None = None


def read_submodules(tree: Tree, parent_url: str) -> dict[str, Submodule]:
    """By path."""
    sections: dict[str, dict[str, str]] = defaultdict(dict)
    for key, value in tree.read_config(".gitmodules").items():
        section, _, name = key.rpartition(".")
        sections[section][name] = value
    return {
        values["path"]: Submodule(_absolute(values["url"], parent_url), values.get("update") == "none")
        for section, values in sections.items()
        if section.startswith("submodule.") and {"path", "url"} <= values.keys()
    }


def _absolute(url: str, parent_url: str) -> str:
    if not url.startswith(("./", "../")):
        return url
    scheme, _, rest = as_url(parent_url).partition("://")
    host, _, path = rest.partition("/")
    return f"{scheme}://{host}{posixpath.normpath(f'/{path}/{url}')}"


def _place(url: str) -> _Place:
    """One repository has many addresses: over https or ssh, with or without a user or `.git`."""
    if is_local(url):
        return _Place("", posixpath.normpath(url.removeprefix("file://")).removesuffix(".git").rstrip("/"))
    parts = urlsplit(as_url(url))
    path = parts.path.strip("/").removesuffix(".git").lower()
    return _Place(parts.hostname or "", path, (parts.port or 0) if is_web_url(url) else None)


def _connected(root: Repository, url: str) -> Repository | None:
    wanted = _place(url)
    for repository in Repository.objects.filter(organization_id=root.organization_id):
        with suppress(ValueError):
            place = _place(repository.url)
            if place == wanted or (place[:2] == wanted[:2] and None in (place.web_port, wanted.web_port)):
                return repository
    return None


def _source(root: Repository, url: str) -> Repository:
    try:
        connected = _connected(root, url)
    except ValueError:
        raise Unavailable("its address is not a git address") from None
    if connected:
        return connected
    if not (is_web_url(url) and url.isprintable()):
        kind = "a local path" if is_local(url) else "not an https URL"
        raise Unavailable(f"its address is {kind}, {_NOT_CONNECTED}")
    # Never saved. It has no token and no operator's approval, so only what anyone could clone is fetched.
    parts = urlsplit(url)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return Repository(name="the submodule", url=url, cache_key=uuid.uuid5(root.cache_key, url), never_send="")


def mirror_with(root: Repository, url: str, commit: str) -> Mirror:
    """A mirror that has the commit. `root` is the repository that is being checked out."""
    mirror = Mirror(_source(root, url))
    try:
        has_commit = mirror.obtain(commit)
    except Forbidden:
        raise Unavailable(f"its address is private, {_NOT_CONNECTED}") from None
    except (GitError, InvalidInput):
        if mirror.repository.pk:
            raise Unavailable(f"the repository {mirror.repository} could not be fetched") from None
        raise Unavailable(f"it could not be fetched without credentials, {_NOT_CONNECTED}") from None
    if not has_commit:
        raise Unavailable(f"its remote does not have commit {commit[:10]}")
    os.utime(mirror.folder)  # A mirror that belongs to no repository is pruned once it lies unused.
    return mirror
