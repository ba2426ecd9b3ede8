import io
import os
from dataclasses import dataclass

import pytest
from django.core.management import call_command

from quality.ai_folder.bridges import TOOLS
from tests.support.remotes import git

STORE = {
    "README.md": "# Store\n\n[![CI](https://ci.test/b.svg)](https://ci.test)\n\nSells [books](docs/gone.md) by post.\n",
    "pyproject.toml": (
        '[project]\nname = "store"\nrequires-python = ">=3.11"\ndependencies = ["flask>=3", "sqlalchemy==2.0.1"]\n'
        '[dependency-groups]\ndev = ["pytest"]\n[tool.pytest.ini_options]\n[tool.ruff]\n'
    ),
    "store/__init__.py": '"""The web shop."""\n',
    "store/__main__.py": "from store.web import app\n\napp.run()\n",
    "store/web.py": 'from flask import Flask\n\napp = Flask("x")\n@app.get("/v1/books")\ndef books(): ...\n',
    "store/schema.sql": "CREATE TABLE book (id integer, title text);\n",
    "tests/test_web.py": "def test_it():\n    assert True\n",
}


@dataclass
class Outcome:
    code: int
    findings: list[str]
    progress: str


class Project:
    def __init__(self, path, files):
        self.path = path
        path.mkdir(parents=True)
        self.write(files)

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def append(self, name, text):
        self.write({name: self.read(name) + text})

    def contents(self):
        files = {file.relative_to(self.path): file for file in self.path.rglob("*") if file.is_file()}
        return {str(name): file.read_bytes() for name, file in files.items() if name.parts[0] != ".git"}

    def git(self, *arguments):
        return git(self.path, *arguments).decode()

    def commit(self, *options):
        if not (self.path / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Work", *options)

    def run(self, action, *options):
        out, err, code = io.StringIO(), io.StringIO(), 0
        try:
            call_command("workspace", action, str(self.path), *options, stdout=out, stderr=err)
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, out.getvalue().splitlines(), err.getvalue())


@pytest.fixture(autouse=True)
def _nobodys_terminal(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in (
        "TERM_PROGRAM",
        "VSCODE_GIT_ASKPASS_NODE",
        *(each for tool in TOOLS.values() for each in tool.variables),
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    """Make a folder of these files. All of a test's folders are siblings."""
    return lambda name, files: Project(tmp_path / "code" / name, files)


@pytest.fixture
def store(project):
    return project("store", STORE)


@pytest.fixture
def scaffolded(store):
    store.run("scaffold")
    return store
