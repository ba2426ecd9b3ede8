import pytest
from django.core.management import call_command

from quad.core.errors import QuadError
from quad.management import checks
from quality.sandbox import bubblewrap, health


def test_a_working_installation_passes_with_a_word_on_missing_workers(db, capsys):
    call_command("doctor")
    printed = capsys.readouterr().out
    assert all(f"ok       {name}:" in printed for name in ("Database", "git", "Sandbox"))
    assert "Start QUAD with quad up." in printed


def test_a_problem_fails_the_command_and_names_its_remedy(db, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(checks, "CHECKS", {"git": checks.check_git, "Database": checks.check_database})
    with pytest.raises(QuadError, match=r"failed: git\.$"):
        call_command("doctor")
    assert "Install git" in capsys.readouterr().out


@pytest.fixture
def refused_program(monkeypatch, tmp_path):
    program = tmp_path / "bin" / "bwrap"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'bwrap: No permissions to create a new namespace.' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    monkeypatch.setattr(bubblewrap, "ensure_installed", lambda *_: tmp_path)
    monkeypatch.setattr(health, "find_bubblewrap", bubblewrap.find_bubblewrap.__wrapped__)
    monkeypatch.setattr(bubblewrap, "APPARMOR_SWITCH", tmp_path / "none")
    return program


def test_a_bubblewrap_that_the_system_refuses_is_explained(refused_program):
    finding = health.check_sandbox()
    assert "No permissions to create a new namespace" in finding.text
    assert "QUAD_SANDBOX=none" in finding.remedy


def test_where_apparmor_refuses_it_the_remedy_is_a_profile(monkeypatch, tmp_path, refused_program):
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setattr(bubblewrap, "APPARMOR_SWITCH", tmp_path / "switch")
    remedy = health.check_sandbox().remedy
    assert f'profile quad-bwrap "{refused_program}" flags=(unconfined) {{\n  userns,\n}}' in remedy
    assert "QUAD_SANDBOX" not in remedy
    assert "sysctl" not in remedy
