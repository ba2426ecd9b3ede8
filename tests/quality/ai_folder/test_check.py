import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

DECISION = "\n## 2030-01-05: Store money in cents\n\nParticipants: Ada\n\nFloats drift, so we keep 2 places.\n"


def only_finding(project):
    outcome = project.run("check")
    assert (outcome.code, len(outcome.findings)) == (1, 1), outcome.findings
    return outcome.findings[0]


def test_a_fresh_scaffold_passes_before_and_after_it_is_committed(scaffolded):
    assert scaffolded.run("check").code == 0
    scaffolded.commit()
    assert scaffolded.run("check").code == 0


def test_a_missing_file_is_found_and_scaffolding_restores_it(scaffolded):
    (scaffolded.path / ".ai/rules.md").unlink()
    assert only_finding(scaffolded).startswith(".ai/rules.md: missing")
    scaffolded.run("scaffold")
    assert scaffolded.run("check").code == 0


@pytest.mark.parametrize("content", ["", " \n", "# Model\n\n## Entities\n"])
def test_an_empty_file(scaffolded, content):
    scaffolded.write({".ai/model.md": content})
    assert only_finding(scaffolded).startswith(".ai/model.md: empty")


def test_the_analysis_is_stale_when_it_no_longer_holds_and_not_at_every_commit(project):
    app = project("app", {f"app/m{number}.py": "" for number in range(5)})
    app.run("scaffold")
    app.write({"app/m5.py": "", "app/m6.py": "", "app/m0.py": "x = 1\n"})
    assert app.run("check").code == 0
    app.write({"app/m7.py": ""})
    assert "counts 5, and there are 8 now" in only_finding(app)
    app.run("refresh")
    app.write({"requirements.txt": "httpx\n"})
    assert only_finding(app).startswith(".ai/analysis.md: stale: It does not say “`requirements.txt`”")


@pytest.mark.parametrize("text", ["See `store/gone.py`.", "[x](../store/gone.py#L3)", "`gone/`", "[x](<no such.md>)"])
def test_a_broken_reference_is_named_with_its_line(scaffolded, text):
    scaffolded.write({".ai/codegen.md": f"# Code\n<!-- a\nb -->\n{text}\n"})
    assert only_finding(scaffolded).startswith(".ai/codegen.md, line 4: broken reference")


def test_what_only_looks_like_a_reference_is_let_be(scaffolded):
    scaffolded.append(".gitignore", "dist/\n")
    scaffolded.append(
        ".ai/codegen.md",
        "`store/web.py:books` `store/` [rules](rules.md#top) [web](/store/web.py) [s](https://a.test/b.md) [u](#u)\n"
        "`application/json` `feature/x.y` `github.com/a/b.go` `@scope/pkg/` `store/*.py` `dist/app.js` `../peer/a.py`\n"
        "`sessions/YYYY-MM-DD.md` `handlers[0](event)`\n```\n`in/a/fence.py`\n```\n",
    )
    scaffolded.append(".ai/decisions.md", "\n## Drop it\n\nWe deleted `store/old.py`.\n")
    assert scaffolded.run("check").findings == []


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("edit", [("2 places", "20 places"), (DECISION, "")])
def test_a_rewritten_decision_is_found_until_it_is_amended(scaffolded, edit, is_committed):
    scaffolded.append(".ai/decisions.md", DECISION)
    scaffolded.commit()
    scaffolded.write({".ai/decisions.md": scaffolded.read(".ai/decisions.md").replace(*edit)})
    if is_committed:
        scaffolded.commit()
    assert "rewritten: “2030-01-05: Store money in cents” has been changed or removed" in only_finding(scaffolded)
    scaffolded.append(".ai/decisions.md", "\n## 2030-02-01: More places\n\nAmends: Store money in cents\n")
    assert scaffolded.run("check").code == 0


def test_appending_and_reformatting_rewrite_nothing(scaffolded):
    scaffolded.append(".ai/decisions.md", DECISION)
    scaffolded.commit()
    text = scaffolded.read(".ai/decisions.md").replace("drift, so", "drift,\nso") + "\n## Another\n\nText.\n"
    scaffolded.write({".ai/decisions.md": text.replace("\n", "\r\n")})
    assert scaffolded.run("check").findings == []


def test_history_is_read_for_a_folder_inside_a_repository(project):
    monorepo = project("mono", {"README.md": ""})
    inner = project("mono/api", {"api.py": ""})
    inner.run("scaffold")
    inner.append(".ai/decisions.md", DECISION)
    monorepo.commit()
    inner.write({".ai/decisions.md": "# Decisions\n\nNone.\n"})
    assert "rewritten" in only_finding(inner)


def test_absent_logs(scaffolded):
    for days, code in ((6, 0), (9, 1)):
        scaffolded.append("store/web.py", "\n")
        scaffolded.commit("--date", (timezone.now() + timedelta(days=days)).isoformat(timespec="seconds"))
        assert scaffolded.run("check").code == code
    assert ".ai/sessions/: no log: The code changed on" in only_finding(scaffolded)
    shutil.rmtree(scaffolded.path / ".ai/sessions")
    assert ".ai/sessions/: no log: No file here" in only_finding(scaffolded)


def test_broken_settings_are_findings(scaffolded):
    scaffolded.write({".ai/workspace.yaml": "name: a\npeers: b\n", "local.md": "ide: a\n\tpeers:\n"})
    places = [finding.partition(": invalid")[0] for finding in scaffolded.run("check").findings]
    assert places == [".ai/workspace.yaml, line 2", "local.md, line 2"]
