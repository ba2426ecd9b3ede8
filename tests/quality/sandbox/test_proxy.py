"""The set-up's way out, tried against loopback servers that these tests start."""

import base64
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quality.sandbox.certificates import Authority
from quality.sandbox.mirrors import Origin, find_mirrors
from tests.quality.sandbox.commands import python, registry_proxy

TOKEN = "tweet-tweet-tweet"


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.command, self.path, self.headers["Authorization"]))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Set-Cookie", "session=chirp")
        self.end_headers()
        self.wfile.write(b"a package")

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(authority):
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        if authority:
            server.socket = authority.server_context("127.0.0.1").wrap_socket(server.socket, server_side=True)
        server.seen, server.place = [], f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if authority else 'http'}://{server.place}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("urllib.request.getproxies", dict)
    return tmp_path


@pytest.fixture
def registry(monkeypatch, home):
    authority = Authority()
    (home / "authority.pem").write_bytes(authority.certificate)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(home / "authority.pem"))
    with ExitStack() as stack:
        yield lambda scheme="https": stack.enter_context(serving(authority if scheme == "https" else None))


def fetch(url, method="GET"):
    request = f"urllib.request.Request({url!r}, method={method!r})"
    return python(f"import urllib.request; a = urllib.request.urlopen({request}); print(a.read().decode(), a.headers)")


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_only_a_configured_mirror_is_reached(run, registry, settings, scheme, sandbox):
    mirror, other = registry(scheme), registry(scheme)
    settings.PACKAGE_MIRRORS, settings.SANDBOX = [mirror.url], sandbox
    assert run(fetch(f"{mirror.url}/a?b"), proxy=registry_proxy()).output.startswith("a package")
    assert mirror.seen == [("GET", "/a?b", None)]
    refused = run(fetch(other.url), proxy=registry_proxy())
    assert ("403" in refused.output, refused.refused_hosts, other.seen) == (True, (other.place,), [])


def test_a_host_that_a_repository_allows_must_still_be_public(run, registry, monkeypatch):
    server = registry("http")
    monkeypatch.setattr("quality.sandbox.proxy.WEB_PORTS", (server.server_port,))
    assert run(fetch(server.url), proxy=registry_proxy("127.0.0.1")).refused_hosts == ("127.0.0.1",)
    assert server.seen == []
    monkeypatch.setattr("quality.sandbox.proxy.require_public_address", lambda url: ["127.0.0.1"])
    assert run(fetch(server.url), proxy=registry_proxy("127.0.0.1")).exit_code == 0


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_proxy_adds_the_token_and_the_set_up_never_sees_it(run, registry, home, scheme):
    mirror = registry(scheme)
    (home / ".npmrc").write_text(f"registry={mirror.url}/npm/\n//{mirror.place}/npm/:_authToken={TOKEN}\n")
    look = f"{fetch(f'{mirror.url}/npm/left-pad')}; env; cat ~/.npmrc ~/.m2/settings.xml {home}/.npmrc"
    output = run(f"{{ {look}; }} 2>&1 | tr a-z A-Z", proxy=registry_proxy()).output  # So that no mask can hide it.
    assert mirror.seen == [("GET", "/npm/left-pad", f"Bearer {TOKEN}")]
    assert "A PACKAGE" in output
    assert f"REGISTRY={mirror.url.upper()}/NPM/" in output
    assert "TWEET" not in output
    assert "CHIRP" not in output


def test_the_token_publishes_nothing_and_is_never_sent_in_the_clear(run, registry, settings):
    secure, plain = registry(), registry("http")
    settings.PACKAGE_MIRRORS = [f"https://me:{TOKEN}@{server.place}" for server in (secure, plain)]
    for command in (fetch(secure.url, "POST"), fetch(secure.url, "PUT"), fetch(plain.url)):
        run(command, proxy=registry_proxy())
    assert (secure.seen, plain.seen) == ([("POST", "/", None)], [("GET", "/", None)])


def test_a_mirror_whose_certificate_is_not_trusted_gets_no_token(run, home, settings):
    with serving(Authority()) as mirror:
        settings.PACKAGE_MIRRORS = [f"https://me:{TOKEN}@{mirror.place}"]
        assert "502" in run(fetch(mirror.url), proxy=registry_proxy()).output
        assert mirror.seen == []


MAVEN = f"""<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
<servers><server><id>own</id><username>me</username><password>{TOKEN}</password></server></servers>
<mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>https://127.0.0.1:9/maven</url></mirror></mirrors></settings>"""
CARGO = '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+https://me:{}@127.0.0.1:9/"\n'
LOGIN = base64.b64encode(f"me:{TOKEN}".encode()).decode()


@pytest.mark.parametrize(
    "files",
    [
        {".config/pip/pip.conf": f"[global]\nindex-url = https://me:{TOKEN}@127.0.0.1:9/simple\n"},
        {
            ".pip/pip.conf": "[install]\nindex_url = https://127.0.0.1:9\n",
            ".netrc": f"machine 127.0.0.1 login me password {TOKEN}",
        },
        {".config/uv/uv.toml": f'[[index]]\nurl = "https://me:{TOKEN}@127.0.0.1:9/simple"\n'},
        {".npmrc": f'@acme:registry = "https://127.0.0.1:9/"\r\n//127.0.0.1:9/:_auth={LOGIN}\r\n'},
        {".config/go/env": f"GOPROXY=https://me:{TOKEN}@127.0.0.1:9,direct\n"},
        {".cargo/config.toml": CARGO.format(TOKEN)},
        {".m2/settings.xml": MAVEN},
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_package_managers_mirror_is_passed_on_without_its_credentials(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        (home / name).chmod(0o600)
    mirrors = find_mirrors()
    given = repr([mirrors.variables, mirrors.home_files, mirrors.maven])
    assert mirrors.authorizations[Origin("127.0.0.1", 9)] == f"Basic {LOGIN}"
    assert "https://127.0.0.1:9" in given
    assert TOKEN not in given
    assert LOGIN not in given
