import io

import pytest
import yaml

from quad.core.errors import InvalidInput
from quality.ai_folder.bridges import tool_in_use


@pytest.fixture
def hub(project):
    hub = project("hub", {"notes/todo.txt": ""})
    for name in ("api", "old", "web"):
        project(f"hub/{name}", {"main.py": ""}).commit()
    return hub


def test_each_repository_is_confirmed(hub, monkeypatch):
    monkeypatch.setenv("CURSOR_TRACE_ID", "1")
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\n\ny\nperhaps\nno\n\nyes\n"))
    outcome = hub.run("onboard")
    assert (outcome.code, outcome.progress.count("is in order")) == (0, 2)
    local = {"developer": "Ada", "ide": "cursor", "hub_path": "..", "peers": {"web": "../web"}}
    assert yaml.safe_load(hub.read("api/local.md")) == local
    assert yaml.safe_load(hub.read("workspace-manifest.yaml")) == {"repositories": {"api": "api", "web": "web"}}
    assert {"web/.cursor/rules/ai-workspace.mdc", "web/.git/hooks/pre-commit"} <= set(hub.contents())
    assert not (hub.path / "old/.ai").exists()
    assert not (hub.path / "notes/.ai").exists()


def test_with_no_answer_nothing_is_written(hub, monkeypatch):
    before = hub.contents()
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\nclaude\ny\n"))
    with pytest.raises(InvalidInput, match="Pass --yes"):
        hub.run("onboard")
    assert hub.contents() == before


def test_in_one_repository_ones_own_files_stay_out_of_git_and_a_second_run_changes_nothing(store, project):
    sibling = project("sibling", {"main.py": ""})
    store.commit()
    store.git("config", "user.name", "Grace")
    assert store.run("onboard", "--yes").code == 0
    assert yaml.safe_load(store.read("local.md"))["developer"] == "Grace"
    assert store.git("check-ignore", "local.md", "workspace-manifest.yaml").count("\n") == 2
    store.append("local.md", "# My note\n")
    first = store.contents()
    assert store.run("onboard", "--yes").code == 0
    assert store.contents() == first
    assert list(sibling.contents()) == ["main.py"]


def test_the_manifest_leads_sync_to_peers_that_were_onboarded_later(project, tmp_path):
    shop, billing = project("a/shop", {}), project("b/billing", {})
    for each in (shop, billing):
        each.run("onboard", "--yes", "--hub", str(tmp_path / "hub"))
    shop.write({".ai/workspace.yaml": "name: shop\npeers:\n- name: billing\n"})
    assert "Compared with billing" in shop.run("sync").progress


@pytest.mark.parametrize(
    ("environment", "name"),
    [
        ({"CLAUDECODE": "1", "TERM_PROGRAM": "vscode"}, "claude"),
        ({"TERM_PROGRAM": "vscode", "VSCODE_GIT_ASKPASS_NODE": "/opt/Windsurf/windsurf"}, "windsurf"),
        ({"TERM_PROGRAM": "vscode"}, "copilot"),
        ({"TERM_PROGRAM": "tmux"}, None),
    ],
)
def test_the_tool_is_known_by_its_terminal(environment, name):
    assert getattr(tool_in_use(environment), "name", None) == name
