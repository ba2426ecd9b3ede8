"""Points every package manager in a sandbox at the registry proxy."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from quad.runtime.conda import SOCAT, ensure_installed
from quality.sandbox.certificates import as_java_truststore
from quality.sandbox.proxy import RegistryProxy
from quality.sandbox.toolchains import is_sandboxed

PORT_INSIDE = 3128
MAVEN_FILE = ".m2/settings.xml"
_PROXY_VARIABLES = "HTTP_PROXY HTTPS_PROXY http_proxy https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY"
_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE PIP_CERT REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO CARGO_HTTP_CAINFO"
)
_RELAY = """\
{socat} TCP-LISTEN:{port},bind=127.0.0.1,fork,backlog=256 UNIX-CONNECT:{socket} 2>/dev/null &
until {socat} -u /dev/null TCP:127.0.0.1:{port} 2>/dev/null; do sleep 0.02; done
"""
_TRUSTSTORE_PASSWORD = "changeit"  # Java's usual one. The store holds nothing secret.


@dataclass(frozen=True)
class Network:
    script: str = ""  # Starts the relay from a loopback port to the proxy's socket.
    variables: dict[str, str] = field(default_factory=dict)
    readable: list[Path] = field(default_factory=list)
    home_files: dict[str, str] = field(default_factory=dict)


def maven_settings(mirrors: str, proxy_port: int | None = None) -> str:
    """Offline too, Maven uses a download only under the name of the mirror that it came from."""
    proxy = "<proxy><id>{0}</id><protocol>{0}</protocol><host>127.0.0.1</host><port>{1}</port></proxy>"
    proxies = "".join(proxy.format(scheme, proxy_port) for scheme in ("https", "http") if proxy_port)
    return f"<settings><mirrors>{mirrors}</mirrors><proxies>{proxies}</proxies></settings>"


def _java_options(proxy: RegistryProxy, folder: Path, port: int) -> str:
    store = folder / "certificates.p12"
    store.write_bytes(as_java_truststore(proxy.trusted_certificates, _TRUSTSTORE_PASSWORD.encode()))
    options = [f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
    options += [f"-Djavax.net.ssl.trustStore={store}", f"-Djavax.net.ssl.trustStorePassword={_TRUSTSTORE_PASSWORD}"]
    return " ".join(options)


@contextmanager
def open_network(proxy: RegistryProxy | None, *, has_java: bool) -> Iterator[Network]:
    if proxy is None:
        yield Network()
        return
    with tempfile.TemporaryDirectory(prefix="quad-proxy-") as name:  # A socket's path must be short.
        folder, mirrors = Path(name), proxy.mirrors
        (folder / "certificates.pem").write_bytes(proxy.trusted_certificates)
        with proxy.serving(folder / "socket" if is_sandboxed() else None) as port:
            script, readable, port = "", [folder, *mirrors.local_folders], port or PORT_INSIDE
            if is_sandboxed():
                prefix = ensure_installed(SOCAT, settings.HOME.tools_folder)
                socat, socket = (shlex.quote(str(path)) for path in (prefix / "bin" / "socat", folder / "socket"))
                script, readable = _RELAY.format(socat=socat, port=port, socket=socket), [*readable, prefix]
            variables = dict.fromkeys(_PROXY_VARIABLES.split(), f"http://127.0.0.1:{port}")
            variables |= dict.fromkeys(_BUNDLE_VARIABLES.split(), str(folder / "certificates.pem"))
            variables |= {"JAVA_TOOL_OPTIONS": _java_options(proxy, folder, port)} if has_java else {}
            home_files = mirrors.home_files | ({MAVEN_FILE: maven_settings(mirrors.maven, port)} if has_java else {})
            yield Network(script, variables | mirrors.variables, readable, home_files)
