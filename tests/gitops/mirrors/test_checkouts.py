import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gitops.git.commands import PathRefused, run_git
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pruning import prune_checkout_caches
from gitops.repositories.services import sync_repository
from tests.support.remotes import Remote, git
from tests.support.submodules import add_submodule, push

SECRET = "PASSWORD=correct-horse\n"


def said(folder, *arguments):
    return git(folder, *arguments).decode().strip()


def every_object(folder):
    return git(folder, "--no-replace-objects", "cat-file", "--batch-all-objects", "--batch")


def files_in(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def test_the_files_are_those_of_a_real_clone(connect, checked_out, tmp_path):
    attributes = "*.bat text eol=crlf\n*.c ident\n*.ps1 text working-tree-encoding=UTF-16LE\n*.md export-ignore\n"
    files = {"a.bat": "one\ntwo\n", "a.c": "$Id$\n", "a.ps1": "é\n".encode("utf-16-le"), "a.md": "", "bin/run": "x"}
    remote = Remote(tmp_path / "r", files | {".gitattributes": attributes, "caf\udce9": "x"}, executable=["bin/run"])
    (remote.clone / "link").symlink_to("bin/run")
    remote.commit({})
    git(tmp_path, "clone", "--quiet", remote.url, "real")

    folder, omitted = checked_out(connect(remote))

    assert files_in(folder) == files_in(tmp_path / "real")
    assert (folder / "a.bat").read_bytes() == b"one\r\ntwo\r\n"
    assert said(folder, "rev-parse", "HEAD") == remote.branches()["main"]
    assert not omitted


def test_a_change_is_one_repeatable_commit_above_the_history_and_its_tags(repository, remote, checked_out):
    git(remote.bare, "tag", "--annotate", "--message=One", "v1.0", "main")
    sync_repository(repository)

    first, second = (checked_out(repository, {"new.py": b"x = 1\n"})[0] for _ in range(2))

    assert said(first, "describe", "--dirty").startswith("v1.0-1-g")
    assert said(first, "rev-parse", "HEAD") == said(second, "rev-parse", "HEAD")
    assert said(first, "rev-parse", "HEAD~", "origin/main").split() == [repository.head_commit] * 2
    assert said(first, "branch", "--show-current") == "main"
    assert "new.py" in said(first, "ls-files").split()
    git(first, "fsck", "--strict")


def test_withheld_content_is_in_no_object_of_any_commit(connect, checked_out, tmp_path):
    remote = Remote(tmp_path / "r", {"a.py": "", "old/id_rsa": "deleted secret\n", "notes": "renamed secret\n"})
    remote.commit({"side.key": "branch secret\n"}, branch="side")
    remote.commit({"old/id_rsa": None, "notes": None, "x.pem": "renamed secret\n", ".env": SECRET})
    git(remote.clone, "fetch", "--quiet", remote.url, "side")
    git(remote.clone, "merge", "--no-commit", "--strategy=ours", "FETCH_HEAD")
    (remote.clone / "merged.key").write_text("merge secret\n")
    git(remote.clone, "add", "merged.key")
    push(remote)
    remote.git("tag", "loose", "main:.env")

    folder, omitted = checked_out(connect(remote), {"new.key": b"proposed secret\n"})

    assert list(omitted) == [".env", "merged.key", "new.key", "x.pem"]
    assert list(files_in(folder)) == ["a.py"]
    for output in (every_object(folder), git(folder, "log", "--all", "--patch"), git(folder, "archive", "HEAD")):
        assert b"secret" not in output
        assert SECRET.encode() not in output


def test_a_shown_file_may_have_the_content_of_a_withheld_one(connect, checked_out):
    folder, _ = checked_out(connect({".env": "A=1\n", ".env.example": "A=1\n"}))
    assert (folder / ".env.example").read_text() == "A=1\n"
    assert not (folder / ".env").exists()


def test_new_rules_and_new_commits_never_reach_an_earlier_checkout(repository, remote, checked_out):
    before, _ = checked_out(repository)
    remote.commit({".env": SECRET})
    sync_repository(repository)

    everything, _ = checked_out(repository, withheld=lambda path: False)
    stricter, _ = checked_out(repository, withheld=lambda path: path in (".env", "shop/tax.py"))

    assert SECRET.encode() in every_object(everything)
    assert SECRET.encode() not in every_object(before) + every_object(stricter)
    assert b"with_tax" not in every_object(stricter)


def test_the_store_is_shared_until_much_is_newer(repository, remote, checked_out, monkeypatch):
    def store_after(files):
        remote.commit(files)
        sync_repository(repository)
        folder, _ = checked_out(repository)
        git(folder, "fsck")
        return (folder / ".git/objects/info/alternates").read_text()

    monkeypatch.setattr("gitops.mirrors.checkouts.history.MAX_NEWER_VERSIONS", 2)
    assert store_after({"a": "1"}) == store_after({"a": "2"}) != store_after({"a": "3", "b": "4"})


def test_caches_are_rebuilt_after_pruning_or_a_rewritten_history(repository, remote, checked_out):
    first = repository.head_commit
    remote.commit({"gone": "x"})
    sync_repository(repository)
    store = (checked_out(repository)[0] / ".git/objects/info/alternates").read_text().strip()
    os.utime(store, (0, 0))
    prune_checkout_caches()
    assert not Path(store).exists()
    remote.git("update-ref", "refs/heads/main", first)
    shutil.rmtree(Mirror(repository).folder)
    sync_repository(repository)

    git(checked_out(repository)[0], "fsck")


def test_workers_may_check_out_at_once(repository, checked_out):
    with ThreadPoolExecutor(4) as pool:
        folders = list(pool.map(lambda number: checked_out(repository, {"n": b"%d" % number})[0], range(4)))
    assert [(folder / "n").read_text() for folder in folders] == ["0", "1", "2", "3"]


@pytest.mark.parametrize("name", [".git", ".GIT", "..", "x" * 300])
def test_a_tree_that_cannot_be_written_is_refused(repository, checked_out, tmp_path, name):
    mirror = Mirror(repository)
    inner = mirror.tree(repository.head_commit)
    made = run_git(mirror.folder, "mktree", stdin=f"040000 tree {inner.sha}\t{name}\n".encode())
    with pytest.raises(PathRefused):
        checked_out(repository, tree=Tree(mirror.folder, made.stdout.decode().strip()))
    assert not (tmp_path / "README.md").exists()


def test_the_servers_own_git_settings_play_no_part(connect, checked_out, tmp_path, monkeypatch):
    repository = connect({".gitattributes": "* filter=mark\n", "a.txt": "a\n"})
    home = tmp_path / "home"
    (home / ".config/git").mkdir(parents=True)
    (home / ".gitconfig").write_text(f'[filter "mark"]\nsmudge = touch {tmp_path}/ran\n')
    (home / ".config/git/attributes").write_text("a.txt text eol=crlf\n")
    monkeypatch.setenv("HOME", str(home))
    assert (checked_out(repository)[0] / "a.txt").read_bytes() == b"a\n"
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def library(tmp_path):
    return Remote(tmp_path / "library", {"money.py": "CENTS = 100\n", ".env": SECRET, "rates.csv": "internal\n"})


def test_connected_submodules_are_there_nested_and_under_both_repositories_rules(
    connect, remote, library, checked_out, tmp_path
):
    inner = Remote(tmp_path / "inner", {"deep.py": "pinned\n"})
    add_submodule(library, "inner", "../../inner/remote.git", inner.branches()["main"])
    inner.commit({"deep.py": "newer\n"})
    add_submodule(remote, "third party/lib", f"file://{library.url}/", library.branches()["main"])
    connect(inner, "inner")
    connect(library, "library", never_send="/rates.csv")

    folder, omitted = checked_out(connect(remote))

    assert (folder / "third party/lib/inner/deep.py").read_text() == "pinned\n"
    assert list(omitted) == ["third party/lib/.env", "third party/lib/rates.csv"]
    assert SECRET.encode() not in every_object(folder / "third party/lib")
    assert [row[:1] for row in git(folder, "submodule", "status", "--recursive").splitlines()] == [b" ", b" "]
    git(folder, "submodule", "update", "--init", "--recursive")


def test_a_submodules_commit_is_fetched_even_from_no_branch(connect, remote, library, checked_out):
    connect(library, "library")
    commit = library.commit({"money.py": "CENTS = 1\n"}, branch="gone")
    library.git("update-ref", "refs/pull/1/head", commit)
    library.git("branch", "-D", "gone")
    add_submodule(remote, "vendor", library.url, commit)
    add_submodule(remote, "lost", library.url, "1" * 40)

    folder, omitted = checked_out(connect(remote))

    assert (folder / "vendor/money.py").read_text() == "CENTS = 1\n"
    assert "does not have commit" in omitted["lost"]


def test_another_organizations_repository_is_no_submodule(connect, remote, library, checked_out, outsider):
    connect(library, "library", organization=outsider.organization)
    add_submodule(remote, "vendor", library.url, library.branches()["main"])
    folder, omitted = checked_out(connect(remote))
    assert "a local path" in omitted["vendor"]
    assert not any((folder / "vendor").iterdir())


def test_a_change_cannot_give_a_submodule_a_new_address(connect, remote, library, checked_out, tmp_path):
    connect(library, "library")
    add_submodule(remote, "vendor", str(tmp_path / "elsewhere"), library.branches()["main"])
    edited = f'[submodule "vendor"]\npath = vendor\nurl = {library.url}\n'.encode()
    assert checked_out(connect(remote), {".gitmodules": edited})[1] == {"vendor": "its address is new in this change"}
