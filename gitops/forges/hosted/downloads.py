"""Downloads a job's log, or an issue's image."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import httpx

from gitops.forges.hosted.errors import Refusal
from quad.core.text import storable
from quad.security.http_clients import new_client
from quad.security.masking import mask

KEPT_LOG_BYTES = 256 * 1024
MAX_DOWNLOAD_SECONDS = 120

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)


def _pieces(response: httpx.Response) -> Iterator[bytes]:
    if response.status_code != httpx.codes.OK:
        raise Refusal(response.status_code, response.headers, next(response.iter_text(), ""))
    deadline = time.monotonic() + MAX_DOWNLOAD_SECONDS
    for piece in response.iter_bytes():
        yield piece
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("The download took too long.")


@contextmanager
def download(
    url: str, headers: Mapping[str, str], *, timeout: float, may_be_private: bool
) -> Iterator[Iterator[bytes]]:
    """A forge may redirect to its storage, which must not be given the token."""
    with new_client(timeout, may_be_private=may_be_private) as client:
        with client.stream("GET", url, headers=headers) as response:
            if response.next_request is None or response.status_code not in (302, 303, 307):
                yield _pieces(response)
                return
            storage = str(response.next_request.url)
        with client.stream("GET", storage) as response:
            yield _pieces(response)


def read_up_to(pieces: Iterator[bytes], max_bytes: int) -> bytes | None:
    """None if there is more."""
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > max_bytes:
            return None
    return bytes(content)


def end_of_log(pieces: Iterator[bytes]) -> str:
    kept, is_cut = bytearray(), False
    for piece in pieces:
        kept += piece
        is_cut = is_cut or len(kept) > KEPT_LOG_BYTES
        del kept[:-KEPT_LOG_BYTES]
    text = kept.decode(errors="replace")
    if is_cut:  # Half a secret would not be recognized.
        text = re.sub(r"\A(.*\n|\S*)", "", text, count=1)
    return mask(storable(_TIMESTAMP.sub("", _TERMINAL_CODE.sub("", text))))
