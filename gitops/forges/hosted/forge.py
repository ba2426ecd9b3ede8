"""What is done the same way on every forge with an API. `gitops.forges.base.Forge` says what each call does."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import ClassVar
from urllib.parse import quote

from gitops.forges.base import BaseMoved, Denied, MergeabilityUnknown, head_moved
from gitops.forges.hosted.client import TIMEOUT_SECONDS, ForgeClient
from gitops.forges.hosted.downloads import download, end_of_log, read_up_to
from gitops.forges.hosted.errors import Refusal
from gitops.forges.text import without_signature
from gitops.forges.values import ForgeFeedback, ForgeImage, ForgePullRequest, MissingPermission
from gitops.mirrors.mirror import Identity
from gitops.mirrors.remote import Remote
from gitops.models import PullRequest
from quad.core.errors import TooLarge
from quad.core.text import one_line
from quad.security.masking import mask

State = PullRequest.State

MAX_STATUS_LENGTH = 140
MERGEABILITY_PAUSES = (0, 0.25, 0.5, 1, 2)  # Seconds before each try.


def segment(name: str) -> str:
    """A name as one part of a path. Dots alone would climb out of it."""
    return quote(name, safe="") if name.strip(".") else "-"


def newest_first(found: Iterable[ForgePullRequest]) -> list[ForgePullRequest]:
    by_number = {one.number: one for one in found}  # Pages overlap if one is opened meanwhile.
    return [by_number[number] for number in sorted(by_number, reverse=True)]


def first_open(found: Iterable[ForgePullRequest]) -> ForgePullRequest | None:
    return next((pull_request for pull_request in found if pull_request.state == State.OPEN), None)


def merge_note(merged_by: Identity) -> str:
    """The forge credits the token's owner with the merge."""
    return f"Merged-by: {merged_by.name} <{merged_by.email}>"


def status_text(description: str) -> str:
    return mask(one_line(description)).encode("utf-16-le")[: 2 * MAX_STATUS_LENGTH].decode("utf-16-le", "ignore")


class HostedForge(ForgeClient):
    status_joins_pipeline: ClassVar[bool] = False

    def git_token(self) -> str:
        with self.asking("get a token for git"):
            return self.token

    def _probes(self) -> Mapping[MissingPermission, Callable[[], object]]:
        raise NotImplementedError

    def shortcomings(self) -> list[MissingPermission]:
        with self.asking("check the token's permissions"):
            return [shortcoming for shortcoming, probe in self._probes().items() if not self.is_permitted(probe)]

    def lists_queued_runs(self) -> bool:
        return True

    # Merging

    def get_pull_request(self, number: int) -> ForgePullRequest:
        raise NotImplementedError

    def _merge_methods(self) -> list[str]:
        """Those that the repository allows, the preferred one first."""
        raise NotImplementedError

    def _is_undecided(self, found: ForgePullRequest) -> bool:
        """Whether the forge has yet to look at the branch's rules."""
        return found.state == State.OPEN and found.mergeable is None

    def _try_merge(self, found: ForgePullRequest, methods: list[str], merged_by: Identity) -> ForgePullRequest | None:
        """None if the forge asks for patience."""
        raise NotImplementedError

    def merge(self, number: int, head_commit: str, merged_by: Identity, *, onto: str) -> ForgePullRequest:
        name = self.reference(number)
        with self.asking(f"merge {name}"):
            methods = self._merge_methods()
            for pause in MERGEABILITY_PAUSES:
                time.sleep(pause)
                found = self.get_pull_request(number)  # Asking also starts a check that the forge had put off.
                if found.head_commit != head_commit:
                    raise head_moved(name)
                if found.state == State.MERGED:
                    return found
                if self._is_undecided(found):
                    continue
                if found.obstacle or not methods:
                    raise self.merge_refused(number, found.obstacle or "the repository allows no merge method")
                if Remote(self.repository).list_branches().branches.get(found.base_branch) != onto:
                    raise BaseMoved(name, found.base_branch)
                if merged := self._try_merge(found, methods, merged_by):
                    return merged
        if found.obstacle:
            raise self.merge_refused(number, found.obstacle)
        raise MergeabilityUnknown(f"{self.title} is still checking whether {name} can be merged. Merge again later.")

    # People and what they write

    def own_account(self) -> str:
        raise NotImplementedError

    @cached_property
    def _own_account_if_known(self) -> str:
        try:
            return self.own_account()
        except Denied:
            return ""

    def _has_write_permission(self, account: str) -> bool:
        raise NotImplementedError

    def can_write(self, account: str) -> bool | None:
        with self.asking(f"read what {account} may do"):
            try:
                return bool(account) and self._has_write_permission(account)
            except Refusal as refusal:
                if not refusal.is_denial:
                    raise
                return None if refusal.status == 403 else False  # Otherwise there is no such account.

    def _in_order(self, feedback: Iterable[ForgeFeedback]) -> list[ForgeFeedback]:
        """Oldest first and once each, with QUAD's own marked."""
        found = {}
        for item in feedback:
            body = without_signature(item.body)
            is_own = body is not None and self._own_account_if_known.lower() in ("", item.author.lower())
            found[item.kind, item.forge_id] = replace(item, body=body or "", is_own=True) if is_own else item
        return sorted(found.values(), key=lambda item: item.created_at)

    # Downloads

    def _credentials(self) -> dict[str, str]:
        raise NotImplementedError

    def _may_have_token(self, url: str) -> bool:
        return url.startswith(f"{self.address.api}/")

    def _download(self, url: str) -> AbstractContextManager[Iterator[bytes]]:
        headers = self._credentials() if self._may_have_token(url) else {}
        return download(url, headers, timeout=TIMEOUT_SECONDS, may_be_private=self.repository.operator_approved)

    def _log_at(self, path: str) -> str:
        try:
            with self._download(f"{self.address.api}{self.root}{path}") as pieces:
                return end_of_log(pieces)
        except Refusal as refusal:
            if refusal.status not in (404, 410):  # It was never written, or has expired.
                raise
            return ""

    def download_image(self, image: ForgeImage, max_bytes: int) -> bytes:
        with self.asking(f"download {image.name}"), self._download(image.url) as pieces:
            content = read_up_to(pieces, max_bytes)
        if content is None:
            raise TooLarge(f"{image.name} is over {max_bytes:,} bytes.")
        return content
