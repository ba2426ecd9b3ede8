"""Downloading and uploading LFS contents: by the batch API, or in the folder of a remote on this machine."""

import functools
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

import httpx
from django.conf import settings
from pydantic import BaseModel

from gitops.git.commands import GitError, basic_credentials
from gitops.git.lfs import Pointer, save
from gitops.git.trees import Tree
from gitops.mirrors.remote import Remote, as_url, is_local, is_web_url
from gitops.models import Repository
from quad.core.errors import Forbidden, InvalidInput
from quad.security.http_clients import new_client

BATCH_SIZE = 100
MAX_REDIRECTS = 5
MAX_ANSWER_BYTES = 4 * 1024 * 1024
TIMEOUT_SECONDS = 60

CONFIG_FILE = ".lfsconfig"
_JSON = dict.fromkeys(("Accept", "Content-Type"), "application/vnd.git-lfs+json")
_MISSING = "its content is not in the remote's LFS storage"
_DAMAGED = "the remote's LFS storage gave other content than its pointer names"


class _Failed(Exception):
    """The argument is a clause for people. It never has an address, because a link may be signed."""


class _Action(BaseModel):
    href: str
    header: dict[str, str] | None = None


class _Object(BaseModel):
    oid: str
    actions: dict[str, _Action] | None = None
    error: dict[str, object] | None = None


class _Batch(BaseModel):
    objects: list[_Object]


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as opened:
        yield from iter(functools.partial(opened.read, 1024 * 1024), b"")


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _default_endpoint(address: str) -> httpx.URL:
    """Beside the repository. That of an ssh address is on the same host, over https."""
    url = httpx.URL(as_url(address))
    if not is_web_url(address):
        url = httpx.URL(scheme="https", host=url.host, path=url.path)
    return url.copy_with(path=url.path.rstrip("/").removesuffix(".git") + ".git/info/lfs")


class _Server:
    def __init__(self, repository: Repository, configured: str, clients: ExitStack) -> None:
        self.repository = repository
        self._home = None if is_local(repository.url) else _default_endpoint(repository.url)
        self._endpoint = httpx.URL(configured or self._home or "")
        # The operator answers for the remote and for the links that it gives, but not for what .lfsconfig names.
        may_be_private = repository.operator_approved and self._is_home(self._endpoint)
        self._client = clients.enter_context(new_client(TIMEOUT_SECONDS, may_be_private=may_be_private))
        self._deadline = time.monotonic() + settings.GIT_TIMEOUT_SECONDS

    def _is_home(self, url: httpx.URL) -> bool:
        return self._home is not None and _origin(url) == _origin(self._home)

    @functools.cached_property
    def _token(self) -> str:
        return Remote(self.repository).token()

    @contextmanager
    def _request(
        self, verb: str, url: httpx.URL, headers: Mapping[str, str] | None, **body: object
    ) -> Iterator[Iterator[bytes]]:
        for _ in range(MAX_REDIRECTS + 1):
            sent = httpx.Headers(headers)
            # Only the remote itself is given the token, and only on its own word: not by a link from elsewhere.
            if self._is_home(url) and self._is_home(self._endpoint) and self._token:
                sent.setdefault(
                    "Authorization", f"Basic {basic_credentials(self._token, Remote(self.repository).user())}"
                )
            with self._client.stream(verb, url, headers=sent, **body) as response:  # type: ignore[arg-type]
                if response.is_success:
                    yield self._in_time(response)
                    return
                if verb != "GET" or not response.has_redirect_location:
                    refused = response.status_code in (401, 403)
                    cause = "refused the credentials" if refused else f"answered with status {response.status_code}"
                    raise _Failed(f"the LFS server {cause}")
                target = url.join(response.headers["Location"])
            url, headers = target, headers if _origin(target) == _origin(url) else None
        raise _Failed("the LFS server redirected too often")

    def _in_time(self, response: httpx.Response) -> Iterator[bytes]:
        for piece in response.iter_bytes():
            if time.monotonic() > self._deadline:
                raise _Failed(f"the LFS server took more than {settings.GIT_TIMEOUT_SECONDS} s")
            yield piece

    def _batch(self, operation: str, pointers: Collection[Pointer]) -> Iterator[tuple[Pointer, _Object]]:
        url, wanted = self._endpoint.copy_with(path=self._endpoint.path.rstrip("/") + "/objects/batch"), list(pointers)
        for start in range(0, len(wanted), BATCH_SIZE):
            some, answer = wanted[start : start + BATCH_SIZE], bytearray()
            body = {"operation": operation, "transfers": ["basic"], "objects": [one._asdict() for one in some]}
            with self._request("POST", url, _JSON, json=body) as pieces:
                for piece in pieces:
                    answer += piece
                    if len(answer) > MAX_ANSWER_BYTES:
                        raise _Failed("the LFS server's answer is too long")
            found = {one.oid: one for one in _Batch.model_validate_json(answer).objects}
            yield from ((pointer, found.get(pointer.oid) or _Object(oid=pointer.oid, error={})) for pointer in some)

    def download(self, pointers: Collection[Pointer], folder: Path, fail: Callable[[Pointer, str], None]) -> None:
        for pointer, found in self._batch("download", pointers):
            try:
                if not (action := (found.actions or {}).get("download")):
                    raise _Failed(_MISSING)
                with self._request("GET", httpx.URL(action.href), action.header) as pieces:
                    if not save(pieces, pointer, folder / pointer.oid):
                        raise _Failed(_DAMAGED)
            except _Failed as cause:
                fail(pointer, str(cause))

    def upload(self, files: Mapping[Pointer, Path]) -> None:
        for pointer, found in self._batch("upload", files):
            if found.error is not None:
                raise _Failed(f"the LFS server refused a file of {pointer.size:,} bytes")
            actions = found.actions or {}  # None for content that it has already.
            if action := actions.get("upload"):
                headers = httpx.Headers({"Content-Type": "application/octet-stream"})
                headers.update(action.header)
                headers.pop("Transfer-Encoding", None)  # The length is sent instead.
                with self._request("PUT", httpx.URL(action.href), headers, content=files[pointer].read_bytes()):
                    pass
            if action := actions.get("verify"):
                with self._request(
                    "POST", httpx.URL(action.href), _JSON | (action.header or {}), json=pointer._asdict()
                ):
                    pass


class _Folder:
    """Where git-lfs keeps the contents of a repository on this machine."""

    def __init__(self, repository: Repository) -> None:
        path = Path(repository.url.removeprefix("file://"))
        self._objects = (path / ".git" if (path / ".git").is_dir() else path) / "lfs/objects"

    def _file(self, pointer: Pointer) -> Path:
        return self._objects / pointer.oid[:2] / pointer.oid[2:4] / pointer.oid

    def download(self, pointers: Collection[Pointer], folder: Path, fail: Callable[[Pointer, str], None]) -> None:
        for pointer in pointers:
            if not self._file(pointer).is_file():
                fail(pointer, _MISSING)
            elif not save(_pieces(self._file(pointer)), pointer, folder / pointer.oid):
                fail(pointer, _DAMAGED)

    def upload(self, files: Mapping[Pointer, Path]) -> None:
        for pointer, file in files.items():
            save(_pieces(file), pointer, self._file(pointer))


@contextmanager
def _storage(
    repository: Repository, accepted: Tree, key: Literal["lfs.url", "lfs.pushurl"]
) -> Iterator[_Server | _Folder]:
    config = accepted.read_config(CONFIG_FILE)
    configured = config.get(key) or config.get("lfs.url") or config.get("remote.origin.lfsurl", "")
    try:
        with ExitStack() as clients:
            if configured and not is_web_url(configured):
                raise _Failed(f"the address in {CONFIG_FILE} is not an https URL")
            is_folder = is_local(repository.url) and repository.operator_approved and not configured
            yield _Folder(repository) if is_folder else _Server(repository, configured, clients)
    except Forbidden:
        raise _Failed("its LFS address is private") from None
    except (httpx.HTTPError, httpx.InvalidURL, InvalidInput):
        raise _Failed("the LFS server could not be reached") from None
    except ValueError:
        raise _Failed("the remote did not answer as an LFS server does") from None
    except OSError as error:
        raise _Failed(f"an LFS file could not be copied ({error.strerror})") from None


def download(repository: Repository, accepted: Tree, pointers: Collection[Pointer], folder: Path) -> dict[Pointer, str]:
    """Put each content in the folder, under its oid. Gives a clause for each that could not be had.

    The server's address comes from the `accepted` tree, so that a change cannot name a new one.
    """
    missing = {pointer for pointer in pointers if not (folder / pointer.oid).exists()}
    failures: dict[Pointer, str] = {}
    try:
        if missing:
            with _storage(repository, accepted, "lfs.url") as storage:
                storage.download(missing, folder, failures.__setitem__)
    except _Failed as cause:
        failures = {pointer: str(cause) for pointer in missing if not (folder / pointer.oid).exists()} | failures
    return failures


def upload(repository: Repository, accepted: Tree, files: Mapping[Pointer, Path]) -> None:
    try:
        with _storage(repository, accepted, "lfs.pushurl") as storage:
            storage.upload(files)
    except _Failed as cause:
        raise GitError(
            f"Could not push to {repository.name}, because {cause}. Check that the remote has Git LFS turned on, "
            "and that the token may write.",
            code="push_failed",
        ) from None
