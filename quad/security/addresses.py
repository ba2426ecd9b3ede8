"""Only the operator may point QUAD at this machine or at its private network."""

import ipaddress
import socket
from urllib.parse import urlsplit

from quad.core.errors import Forbidden, InvalidInput


class UnknownHost(InvalidInput):
    """The name is wrong, or the name server is down."""


def require_web_address(url: str) -> str:
    """Return the host of an http or https address."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "\\" not in url:
            return parts.hostname
    except ValueError:
        pass
    raise InvalidInput("That is not a web address. It should look like https://example.com/path.")


def require_public_address(url: str) -> list[str]:
    """Return the host's IP addresses. Connect to these, not to the name, whose next answer may be another."""
    host = require_web_address(url)
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UnknownHost(f"The host name {host} could not be found. Check the address.") from None
    addresses = list(dict.fromkeys(str(address[0]).partition("%")[0] for *_, address in found))
    if not all(ipaddress.ip_address(address).is_global for address in addresses):
        raise Forbidden(
            f"{host} is a loopback or private address. Ask the operator of this QUAD to connect it.",
            code="private_address",
        )
    return addresses
