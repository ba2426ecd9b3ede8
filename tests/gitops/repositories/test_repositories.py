import os
import socket

import pytest

from gitops.models import Repository
from gitops.repositories.services import set_url, sync_repository
from gitops.signals import branch_moved
from quad.core.errors import InvalidInput, QuadError, TooLarge
from tests.support.jobs import run_jobs
from tests.support.remotes import Remote, git


@pytest.fixture
def connect_page(client_as, owner):
    owner.user.is_superuser = True
    owner.user.save()

    def submit(url, member=owner, **more):
        form = {"name": "shop", "project_key": "shop", "forge": "git", "url": url}
        return client_as(member).post("/o/acme/connect", form | more)

    return submit


def test_connecting_fetches_and_finds_the_default_branch(connect_page, remote):
    remote.git("branch", "--move", "main", "trunk")
    assert connect_page(remote.url).url == "/o/acme/code/shop"
    run_jobs()
    repository = Repository.objects.get()
    assert (repository.status, repository.branch, repository.project.key) == ("ready", "trunk", "SHOP")
    assert repository.head_commit == remote.branches()["trunk"]


def test_each_bad_repository_is_explained_and_nothing_is_saved(connect_page, remote, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "could not be reached" in connect_page(f"http://127.0.0.1:{unused.getsockname()[1]}/a.git").text
    assert "is empty. Push a first commit" in connect_page(Remote(tmp_path / "empty").url).text
    assert "no git repository at that address" in connect_page(str(tmp_path / "nowhere")).text
    assert "has no branch develop. Choose one that it has: main" in connect_page(remote.url, branch="develop").text
    assert not Repository.objects.exists()


def test_only_the_operator_connects_what_is_local(connect_page, remote, maintainer):
    for url in (remote.url, f"file://{remote.url}", "git@localhost:a.git", "http://127.0.0.1:1/a.git"):
        assert "operator" in connect_page(url, maintainer).context["form"].errors.as_text()


def test_a_maintainer_cannot_turn_the_operators_approval_on_another_folder(repository, maintainer, client_as, tmp_path):
    other = Remote(tmp_path / "other", {"secret.txt": "x\n"})
    client_as(maintainer).post("/o/acme/code/shop/settings", {"url": other.url, "forge": "git"})
    assert Repository.objects.get().url == repository.url


@pytest.mark.parametrize(
    "url", ["--upload-pack=touch x", "ext::sh -c x", "-oProxyCommand=x:a", "relative/path", "a\nb"]
)
def test_what_is_not_an_address_never_reaches_git(url):
    with pytest.raises(InvalidInput, match="not a git address"):
        set_url(Repository(), url)


@pytest.mark.parametrize(("credentials", "token"), [("me:s%40cret", "s@cret"), ("f" * 40, "f" * 40), ("me", "")])
def test_a_secret_in_the_url_becomes_the_token(db, credentials, token):
    repository = Repository()
    set_url(repository, f"https://{credentials}@example.com/a/b.git")
    assert (repository.url, repository.token.reveal()) == ("https://example.com/a/b.git", token)


def test_a_moved_branch_is_announced_once(repository, remote):
    heard = []

    def listen(commit, **_):
        heard.append(commit)

    branch_moved.connect(listen)
    commit = remote.commit({"new.txt": "x\n"})
    sync_repository(repository)
    sync_repository(repository)
    assert heard == [commit]


def test_a_lost_remote_is_reported_and_recovers(repository, remote):
    away = remote.bare.rename(remote.bare.with_name("away"))
    with pytest.raises(QuadError, match="no git repository"):
        sync_repository(repository)
    assert "no git repository" in Repository.objects.get(status="failed").problem
    away.rename(remote.bare)
    sync_repository(repository)
    assert Repository.objects.get().status == "ready"


def test_too_many_files_are_refused_by_the_limits_name(connect, settings):
    settings.MAX_REPOSITORY_FILES = 1
    with pytest.raises(TooLarge, match="QUAD_MAX_REPOSITORY_FILES"):
        connect({"a": "", "b": ""})


def test_the_code_view_copes_with_every_kind_of_file(connect, remote, viewer, client_as):
    (remote.clone / "link").symlink_to("/etc/hostname")
    odd = {
        "<b>#?.py": "x = '<i>'\n",
        "logo.png": b"\x89PNG\0\0\1",
        "big.txt": "x" * 1_100_000,
        os.fsdecode(b"\xff"): "",
    }
    remote.commit(odd)
    connect(remote)

    def show(path):
        return client_as(viewer).get(f"/o/acme/code/shop{path}")

    assert "&lt;b&gt;#?.py" in show("").text
    assert "&lt;i&gt;" in show("/files/%3Cb%3E%23%3F.py").text
    assert "binary file" in show("/files/logo.png").text
    assert "too large" in show("/files/big.txt").text
    assert "symbolic link to /etc/hostname" in show("/files/link").text
    assert show("/files/missing").status_code == show("?ref=--all").status_code == 404
    assert "logo.png" not in show(f"?ref={git(remote.clone, 'rev-parse', 'HEAD~').decode().strip()}").text


def test_saving_one_path_rule_keeps_a_colleagues_change_to_the_other(repository, maintainer, client_as):
    client, page = client_as(maintainer), "/o/acme/code/shop/settings"
    opened = {field.name: field.value() for field in client.get(page).context["rules_form"]}
    Repository.objects.update(never_send="payroll/")
    client.post(page, opened | {"local_only": "billing/", "save_rules": ""})
    assert Repository.objects.values_list("never_send", "local_only").get() == ("payroll/", "billing/")
