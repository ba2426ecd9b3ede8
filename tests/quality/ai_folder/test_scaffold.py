import json
import os
import subprocess
import sys

import pytest
from django.conf import settings

from quad.core.errors import Conflict, NotFound
from quality.ai_folder.bridges import BRIDGES
from quality.ai_folder.layout import FILES


def test_the_folder_is_filled_from_the_code(scaffolded):
    assert set(FILES) <= set(scaffolded.contents())
    analysis = scaffolded.read(".ai/analysis.md")
    for line in (
        "Python (3 files), SQL (1 file)",
        "- Runtimes and compilers: Python >=3.11",
        "- `store/`: 4 files, mostly Python",
        "- Entry points: `store/__main__.py`",
        "  - To run: `flask>=3`, `sqlalchemy==2.0.1`",
        "  - Group dev: `pytest`",
        "- `tests/`: 1 file of test code",
        "- Run `pytest`, from `pyproject.toml`",
    ):
        assert line in analysis
    assert "Sells books by post." in scaffolded.read(".ai/overview.md")
    assert "- `store/`: The web shop" in scaffolded.read(".ai/overview.md")
    assert "`GET /v1/books`, in `store/web.py`" in scaffolded.read(".ai/contracts.md")
    assert "`book`, in `store/schema.sql`: id, title" in scaffolded.read(".ai/model.md")
    assert "Code must pass Ruff" in scaffolded.read(".ai/codegen.md")
    assert "/local.md" in scaffolded.read(".gitignore")


def test_a_javascript_package_is_described_by_what_it_declares(project):
    package = {
        "main": "./lib/main.js",
        "scripts": {"test": "mocha"},
        "dependencies": {"express": "^4.18.0"},
        "devDependencies": {"joi": "^17.0.0", "mocha": "10.2.0"},
    }
    files = {"package.json": json.dumps(package, indent=2), "lib/main.js": "", "lib/server.js": "", "yarn.lock": ""}
    app = project("app", files | {"node_modules/left-pad/index.js": "", "lib/main.test.js": ""})
    app.run("scaffold")
    analysis = app.read(".ai/analysis.md")
    assert "- Entry points: `lib/main.js`\n" in analysis
    assert "To run: `express ^4.18.0`\n  - To develop: `joi ^17.0.0`, `mocha 10.2.0`" in analysis
    assert "Joi ^17.0.0 (a development dependency)" in analysis
    assert "Run `yarn test`, which runs `mocha`" in analysis
    assert "node_modules" not in analysis
    assert "Joi" not in app.read(".ai/codegen.md")


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"package.json": "{broken", "pyproject.toml": "[", "setup.cfg": "=", "a.py": b"\xff\x00"},
        {"package.json": '{"scripts": 3, "bin": [1], "dependencies": "x", "description": "See [x](gone.md) <!--"}'},
        {"README.md": "Read `docs/gone.md` and [this](gone.md) first of all.", "we`ird <!-- dir/a.py": ""},
        {
            "package.json": '{"dependencies": {"x": "git+https://me:hunter2hunter2@host.test/x.git"}}',
            ".gitignore": "\\",
        },
    ],
)
def test_any_folder_passes_its_check_and_a_second_run_changes_nothing(project, files):
    folder = project("odd: name", files)
    folder.run("scaffold", "--tool", "all")
    first = folder.contents()
    assert folder.run("check").findings == []
    assert "Nothing was changed" in folder.run("scaffold", "--tool", "all").progress
    assert "up to date" in folder.run("refresh").progress
    assert folder.contents() == first
    assert "hunter2" not in folder.read(".ai/analysis.md")


def test_no_existing_text_is_lost(store):
    before = {
        "CLAUDE.md": "Réponds en français.\r\nBe brief.".encode("cp1252"),
        "AGENTS.md": "Use tabs.\n".encode("utf-16"),
        ".gitignore": b"CLAUDE.md\n*.pyc",
        ".ai/overview.md": b"Ours.\n",
        ".ai/analysis.md": b"By hand.\n",
    }
    store.write(before)
    store.commit()
    store.run("scaffold")
    after = store.contents()
    assert all(after[path].startswith(content) for path, content in before.items())
    assert after[".ai/overview.md"] == b"Ours.\n"
    assert b"Be brief.\r\n\r\n<!-- quad:begin -->\r\n" in after["CLAUDE.md"]
    assert ".ai/codegen.md" in after["AGENTS.md"].decode("utf-16")
    assert store.git("check-ignore", "local.md", "a.pyc").split() == ["local.md", "a.pyc"]


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({}, [], {"AGENTS.md"}),
        ({".claude/settings.json": "{}"}, [], {"CLAUDE.md"}),
        ({".cursorrules": ""}, ["--tool", "windsurf"], {".cursor/rules/ai-workspace.mdc", ".windsurfrules"}),
        ({"local.md": "ide: VS Code"}, [], {".github/copilot-instructions.md"}),
        ({"local.md": "Only some prose."}, [], {"AGENTS.md"}),
        ({}, ["--tool", "all"], set(BRIDGES)),
    ],
)
def test_bridges_are_for_the_tools_detected_or_chosen(store, files, options, expected):
    store.write(files)
    store.run("scaffold", *options)
    assert set(BRIDGES) & set(store.contents()) == expected
    for path in expected:
        assert all(name in store.read(path) for name in ("agents.md", "codegen.md", "decisions.md", "sessions/"))
        assert store.read(path).startswith("---\n") == path.endswith(".mdc")


def test_nothing_is_written_through_a_link(store, tmp_path):
    (tmp_path / "elsewhere").write_text("Mine.")
    (store.path / "CLAUDE.md").symlink_to(tmp_path / "elsewhere")
    store.write({".cursor/rules": "An old-style file."})
    progress = store.run("scaffold").progress
    assert "Left CLAUDE.md alone, because CLAUDE.md is a link" in progress
    assert ".cursor/rules is a file, not a folder" in progress
    assert (tmp_path / "elsewhere").read_text() == "Mine."


def test_refresh_replaces_only_the_generated_part(scaffolded):
    scaffolded.append(".ai/analysis.md", "\nOur own note.\n")
    scaffolded.write({"worker/jobs.go": "package worker\n"})
    others = {path: content for path, content in scaffolded.contents().items() if path != ".ai/analysis.md"}
    scaffolded.run("refresh")
    analysis = scaffolded.read(".ai/analysis.md")
    assert "- `worker/`: 1 file, Go" in analysis
    assert (analysis.count("# Analysis"), analysis.endswith("Our own note.\n")) == (1, True)
    assert others.items() <= scaffolded.contents().items()


def test_a_lost_end_marker_costs_no_text(scaffolded):
    scaffolded.write({".ai/analysis.md": "<!-- quad:begin -->\nOur own note.\n"})
    for _ in range(2):
        scaffolded.run("refresh")
    assert "Our own note." in scaffolded.read(".ai/analysis.md")


def test_refusals_name_the_cause(store):
    with pytest.raises(Conflict, match="Scaffold it first"):
        store.run("refresh")
    store.write({".ai": "a file"})
    with pytest.raises(Conflict, match=r"\.ai is a file, not a folder"):
        store.run("scaffold")
    store.path /= "nowhere"
    with pytest.raises(NotFound, match="nowhere is not a folder"):
        store.run("check")


def test_the_real_command_needs_no_database_and_no_state_folder(store, tmp_path):
    home = tmp_path / "home"
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | {"QUAD_HOME": str(home)}

    def quad(*arguments):
        command = [sys.executable, settings.ASSETS_FOLDER / "manage.py", "workspace", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    missing = quad("check", store.path)
    assert (missing.returncode, missing.stdout) == (1, ".ai/: missing: There is no such folder. Scaffold it.\n")
    done = quad("onboard", "--yes", store.path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert not home.exists()
