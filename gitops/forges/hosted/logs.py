"""Downloads the log of a workflow's job."""

import re
import time
from collections.abc import Mapping

import httpx

from gitops.forges.hosted.errors import Refusal
from quad.core.text import storable
from quad.security.http_clients import new_client
from quad.security.masking import mask

KEPT_LOG_BYTES = 256 * 1024
MAX_DOWNLOAD_SECONDS = 120

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)


def _end_of(response: httpx.Response) -> str:
    if response.status_code != httpx.codes.OK:
        raise Refusal(response.status_code, response.headers, next(response.iter_text(), ""))
    kept, is_cut, deadline = bytearray(), False, time.monotonic() + MAX_DOWNLOAD_SECONDS
    for piece in response.iter_bytes():
        kept += piece
        is_cut = is_cut or len(kept) > KEPT_LOG_BYTES
        del kept[:-KEPT_LOG_BYTES]
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("The log is too long to read.")
    text = kept.decode(errors="replace")
    if is_cut:  # Half a secret would not be recognized.
        text = re.sub(r"\A(.*\n|\S*)", "", text, count=1)
    return mask(storable(_TIMESTAMP.sub("", _TERMINAL_CODE.sub("", text))))


def download_log(url: str, headers: Mapping[str, str], *, timeout: float, may_be_private: bool) -> str:
    """The log's end. A forge may redirect to its storage, which must not be given the token."""
    with new_client(timeout, may_be_private=may_be_private) as client:
        with client.stream("GET", url, headers=headers) as response:
            if response.status_code != httpx.codes.FOUND or response.next_request is None:
                return _end_of(response)
            storage = str(response.next_request.url)
        with client.stream("GET", storage) as response:
            return _end_of(response)
