"""Where QUAD connects. Names under .invalid stand for public hosts, and lead to this test's own servers."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from gitops.forges import forge_for
from gitops.git.commands import GitError, basic_credentials
from gitops.repositories.services import sync_repository
from quad.core.errors import QuadError
from quad.encryption import Secret
from quad.security.addresses import require_public_address
from tests.support.lfs import LFS_ATTRIBUTES, pointer_to
from tests.support.remotes import Remote
from tests.support.submodules import add_submodule

RATES, TOKEN = b"de,19\n", "the-repositorys-token"


class Handler(SimpleHTTPRequestHandler):
    """git's plain-file protocol, and an LFS server whose every link is `server.link`."""

    def log_request(self, *_):
        self.server.requests.append((self.headers["Host"].partition(":")[0], self.path, self.headers["Authorization"]))

    def log_error(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["objects"]
        actions = {"download": {"href": self.server.link}}
        self.answer(200, json.dumps({"objects": [one | {"actions": actions} for one in asked]}).encode())

    def do_GET(self):
        if self.path == "/content":
            self.answer(200, RATES)
        elif self.path.startswith("/redirect?"):
            self.answer(302, Location=self.path.partition("?")[2])
        else:
            super().do_GET()


class Server(ThreadingHTTPServer):
    def at(self, host, path):
        return f"http://{host}:{self.server_port}/{path}"

    @property
    def hosts(self):
        return {host for host, _, _ in self.requests}

    @property
    def hosts_given_the_token(self):
        return {host for host, _, sent in self.requests if sent == f"Basic {basic_credentials(TOKEN)}"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    def resolve(url):
        return ["127.0.0.1"] if urlsplit(url).hostname.rstrip(".").endswith(".invalid") else require_public_address(url)

    for module in ("gitops.mirrors.remote", "gitops.forges.hosted.client", "quad.security.http_clients"):
        monkeypatch.setattr(f"{module}.require_public_address", resolve)
    monkeypatch.setenv("no_proxy", "*")
    with Server(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def connect_public(connect, remote, server):
    def connect_public(host="forge.invalid"):
        remote.git("update-server-info")
        return connect(remote, url=server.at(host, "shop/remote.git"), token=Secret.of(TOKEN), operator_approved=False)

    return connect_public


@pytest.mark.parametrize("host", ["forge.invalid", "Forge.invalid.", "under_score.invalid"])
def test_git_connects_to_the_address_that_was_checked(connect_public, remote, host):
    assert connect_public(host).head_commit == remote.branches()["main"]


def test_a_git_that_cannot_keep_to_an_address_is_not_used_for_one(connect_public, server, monkeypatch):
    repository = connect_public()
    server.requests.clear()
    monkeypatch.setattr("gitops.mirrors.remote.git_version", lambda: (2, 34))
    with pytest.raises(GitError) as refusal:
        sync_repository(repository)
    assert (refusal.value.code, server.requests) == ("git_too_old", [])


def test_public_submodules_are_fetched_without_the_token_and_others_are_not_fetched(
    connect_public, remote, server, checked_out, tmp_path
):
    library = Remote(tmp_path / "library", {"money.py": "CENTS = 100\n"})
    library.git("update-server-info")
    addresses = {
        "beside": "../../library/remote.git",
        "elsewhere": server.at("other.invalid", "library/remote.git"),
        "missing": server.at("other.invalid", "library/missing.git"),
        "private": server.at("127.0.0.1", "library/remote.git"),
        "ssh": f"ssh://git@127.0.0.1:{server.server_port}/library/remote.git",
        "unreadable": "http://[/library",
    }
    for path, url in addresses.items():
        add_submodule(remote, path, url, library.branches()["main"])

    folder, omitted = checked_out(connect_public())

    assert sorted(file.parent.name for file in folder.glob("*/money.py")) == ["beside", "elsewhere"]
    assert list(omitted) == ["missing", "private", "ssh", "unreadable"]
    assert server.hosts == {"forge.invalid", "other.invalid"}
    assert not any(sent for _, path, sent in server.requests if path.startswith("/library"))


def test_an_ssh_address_finds_the_repository_that_is_connected_over_https(
    connect_public, remote, connect, checked_out, tmp_path
):
    connect_public()
    outer = Remote(tmp_path / "outer", {"a.py": ""})
    add_submodule(outer, "shop", "git@forge.invalid:shop/remote", remote.branches()["main"])
    assert (checked_out(connect(outer, "outer"))[0] / "shop/README.md").exists()


@pytest.mark.parametrize("is_redirected", [False, True])
@pytest.mark.parametrize(("host", "is_followed"), [("storage.invalid", True), ("127.0.0.1", False)])
def test_an_lfs_link_obeys_the_address_rules_and_gets_no_token(
    connect_public, remote, server, checked_out, host, is_followed, is_redirected
):
    remote.commit({".gitattributes": LFS_ATTRIBUTES, "rates.csv": pointer_to(RATES)})
    link = server.at(host, "content")
    server.link = server.at("forge.invalid", f"redirect?{link}") if is_redirected else link

    folder, omitted = checked_out(connect_public())

    assert (folder / "rates.csv").exists() == (host in server.hosts) == is_followed
    assert omitted == ({} if is_followed else {"rates.csv": "its LFS address is private"})
    assert server.hosts_given_the_token == {"forge.invalid"}


def test_lfsconfig_counts_only_as_committed_and_only_for_a_public_server(remote, connect, server, checked_out):
    def config(host):
        return {".lfsconfig": f"[lfs]\nurl = {server.at(host, 'lfs')}\n".encode()}

    remote.commit({".gitattributes": LFS_ATTRIBUTES, "rates.csv": pointer_to(RATES)} | config("127.0.0.1"))
    server.link = server.at("storage.invalid", "content")
    repository = connect(remote, token=Secret.of(TOKEN))
    assert checked_out(repository, config("storage.invalid"))[1] == {"rates.csv": "its LFS address is private"}
    assert not server.requests

    remote.commit(config("storage.invalid"))
    sync_repository(repository)
    assert (checked_out(repository)[0] / "rates.csv").read_bytes() == RATES
    assert not server.hosts_given_the_token


@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_a_forge_is_asked_at_the_address_that_was_checked(connect_public, server, forge):
    repository = connect_public()
    repository.forge, repository.api_url = forge, server.at("api.invalid", "api")
    with pytest.raises(QuadError):  # The server is no forge.
        forge_for(repository).check()
    assert "api.invalid" in server.hosts


@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_a_forges_name_that_turns_private_after_the_check_is_not_followed(connect_public, server, forge, monkeypatch):
    repository = connect_public()
    repository.forge, repository.api_url = forge, server.at("127.0.0.1", "api")
    for module in ("gitops.mirrors.remote", "gitops.forges.hosted.client"):
        monkeypatch.setattr(f"{module}.require_public_address", lambda url: [])
    with pytest.raises(QuadError) as refusal:
        forge_for(repository).check()
    assert (refusal.value.code, server.hosts) == ("private_address", {"forge.invalid"})
