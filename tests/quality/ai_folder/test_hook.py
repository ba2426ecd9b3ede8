import sys

import pytest

from quad.core.errors import Conflict


@pytest.fixture
def repo(scaffolded):
    scaffolded.commit()
    return scaffolded


def todays_log(project):
    [log] = (project.path / ".ai/sessions").glob("????-??-??.md")
    return log.read_text()


def give_hook(repo, script):
    repo.write({".git/hooks/pre-commit": script})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


def test_each_commit_carries_a_summary_of_itself(repo):
    repo.run("scaffold", "--hook")
    assert "is in place" in repo.run("scaffold", "--hook").progress
    repo.write({"store/né w.py": "x = 1\n"})
    repo.commit()
    repo.git("mv", "store/web.py", "store/site.py")
    repo.git("rm", "--quiet", "README.md")
    repo.commit()
    log = todays_log(repo)
    assert log.count(", Colleague, on main") == 2
    for line in ("Added `store/né w.py`", "Renamed `store/web.py` to `store/site.py`", "Deleted `README.md`"):
        assert f"- {line}\n" in log
    assert repo.git("status", "--porcelain") == ""


def test_a_commit_of_named_paths_holds_only_those(repo):
    repo.run("scaffold", "--hook")
    repo.append("README.md", "More.\n")
    repo.git("commit", "--quiet", "--message", "Only this", "README.md")
    assert repo.git("show", "--format=", "--name-only").split() == ["README.md"]
    assert "Changed `README.md`" in todays_log(repo)


@pytest.mark.parametrize(
    "script",
    [
        '#!/usr/bin/env bash\nset -e\n[ "$(basename "$0")" = pre-commit ]\ntest ! -e .git/refuse\nexit 0\n',
        f"#!{sys.executable}\nimport os, sys\nsys.exit(os.path.exists('.git/refuse'))\n",
    ],
    ids=["shell", "python"],
)
def test_an_existing_hook_still_decides(repo, script):
    give_hook(repo, script)
    for _ in range(2):
        repo.run("scaffold", "--hook")
    repo.write({"new.py": "", ".git/refuse": ""})
    with pytest.raises(AssertionError):
        repo.commit()
    (repo.path / ".git/refuse").unlink()
    repo.commit()
    assert todays_log(repo).count("Added `new.py`") == 1


@pytest.mark.parametrize("damage", ["script", "folder"])
def test_it_never_blocks_a_commit(repo, damage):
    give_hook(repo, "#!/bin/sh -e\ntrue\n")
    repo.run("scaffold", "--hook")
    if damage == "script":
        (repo.path / ".git/quad-session-log").unlink()
    else:
        repo.git("rm", "-r", "--quiet", ".ai/sessions")
        repo.write({".ai/sessions": "A file is in the way."})
    repo.write({"new.py": ""})
    repo.commit()
    assert "new.py" in repo.git("show", "--name-only")


def test_in_a_monorepo_it_logs_the_folders_own_changes(project):
    monorepo, inner = project("mono", {"README.md": ""}), project("mono/the api", {"api.py": ""})
    monorepo.commit()
    inner.run("scaffold", "--hook")
    monorepo.write({"other.py": ""})
    monorepo.commit()
    assert "Added `AGENTS.md`" in todays_log(inner)
    assert "other.py" not in todays_log(inner)


def test_no_hook_without_git_or_in_a_shared_folder(store, tmp_path):
    with pytest.raises(Conflict, match="not in a git repository"):
        store.run("scaffold", "--hook")
    store.commit()
    store.git("config", "core.hooksPath", str(tmp_path / "hooks"))
    with pytest.raises(Conflict, match="other repositories may share"):
        store.run("scaffold", "--hook")
