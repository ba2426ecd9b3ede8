"""HTTP clients that connect to the very IP addresses that they checked, and verify TLS against the name.

A proxy from the server's environment is the operator's own. It is given the name, and looks that up itself.
"""

import functools
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx
import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy
from urllib3.exceptions import ConnectTimeoutError

from quad.core.errors import InvalidInput
from quad.security.addresses import require_public_address


@functools.cache  # Loading the certificates takes longer than a request.
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _checked_urls(url: httpx.URL, unreachable: type[Exception]) -> list[httpx.URL]:
    try:
        return [url.copy_with(host=address) for address in require_public_address(str(url))]
    except InvalidInput as error:  # The name server may only be down for a moment.
        raise unreachable(error.message) from None


class _PublicTransport(httpx.HTTPTransport):
    def __init__(self) -> None:
        # Connections are pooled by IP address, so a kept one could serve a name that it was not verified for.
        super().__init__(verify=tls_context(), limits=httpx.Limits(max_keepalive_connections=0))

    def _send_to(self, url: httpx.URL, request: httpx.Request) -> httpx.Response:
        extensions = {**request.extensions, "sni_hostname": request.url.raw_host.decode().rstrip(".")}
        return super().handle_request(
            httpx.Request(request.method, url, headers=request.headers, stream=request.stream, extensions=extensions)
        )

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = _checked_urls(request.url, httpx.ConnectError)
        if proxy := select_proxy(str(request.url), get_environ_proxies(str(request.url))):
            limits = httpx.Limits(max_keepalive_connections=0)
            return httpx.HTTPTransport(verify=tls_context(), proxy=proxy, limits=limits).handle_request(request)
        for url in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):  # Nothing has been sent.
                return self._send_to(url, request)
        return self._send_to(last, request)


def web_client(*, may_be_private: bool, **options: Any) -> httpx.Client:
    """Unless the operator chose the address, a request to a private one raises Forbidden before it connects."""
    return httpx.Client(verify=tls_context(), transport=None if may_be_private else _PublicTransport(), **options)


class PublicAdapter(HTTPAdapter):
    """The same, for libraries that use requests."""

    def send(  # type: ignore[override]
        self, request: requests.PreparedRequest, *, proxies: Mapping[str, str] | None = None, **options: Any
    ) -> requests.Response:
        if select_proxy(str(request.url), dict(proxies or {})):
            return super().send(request, proxies=dict(proxies or {}), **options)
        named, pinned = httpx.URL(str(request.url)), request.copy()
        pinned.headers["Host"] = named.netloc.decode()
        self.poolmanager.connection_pool_kw["server_hostname"] = named.raw_host.decode()
        *others, last = map(str, _checked_urls(named, requests.ConnectionError))
        for url in others:
            pinned.url = url
            try:
                return super().send(pinned, **options)
            except requests.ConnectionError as error:
                # urllib3 counts a refused connection as one of these. After any other, the request may have arrived.
                if not isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError):
                    raise
        pinned.url = last
        return super().send(pinned, **options)


def new_client(timeout: float, *, may_be_private: bool) -> httpx.Client:
    return web_client(may_be_private=may_be_private, headers={"User-Agent": "QUAD"}, timeout=timeout)
