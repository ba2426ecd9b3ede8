"""Finds a repository's custom actions, in the admin and in .ai/prompts/, and renders them."""

import difflib
import json
import os
import posixpath
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from django.db.models import F, Q

from agents.editor.actions.models import Destination
from gitops.drafts.text import editor_text
from gitops.edits import decode_text
from gitops.git.trees import Tree
from gitops.models import Repository
from quad.core.errors import InvalidInput, NotFound
from quad.core.text import one_line

FOLDER = ".ai/prompts/"
EXTENSIONS = (".md", ".txt", ".j2", ".jinja")
VARIABLES = ("selection", "file", "path", "folder", "stem", "symbol", "language", "toolchain")
MAX_FILES = 100
MAX_BYTES = 64_000

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_KEYS = ("title", "destination", "path")
_NEEDED_TO_START = ("HOME", "LD_LIBRARY_PATH", "PYTHONPATH")
_RENDERER = Path(__file__).with_name("renderer.py")


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    text: str = ""
    destination: str = Destination.CHAT
    new_path: str = ""
    path: str = ""  # Of its file. Empty for one from the admin.
    problem: str = ""  # A file that cannot be read is still listed, so that its author learns why.

    def render(self, variables: dict[str, str]) -> tuple[str, str]:
        """The prompt, and the path of any new file."""
        problem = self.problem
        if not problem:
            asked = json.dumps({"templates": [self.text, self.new_path], "variables": variables}).encode()
            env = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
            command = [sys.executable, "-P", str(_RENDERER)]
            done = subprocess.run(command, input=asked, capture_output=True, env=env, check=False)
            answer = {"problem": "it takes too long"} if done.returncode else json.loads(done.stdout)
            if "texts" in answer:
                return answer["texts"][0], answer["texts"][1]
            problem = answer["problem"]
        raise InvalidInput(f"{self.path or self.title} cannot be used: {problem.rstrip('.')}.", code="bad_template")


def _settings_in(front_matter: str) -> dict[str, str]:
    """Raises ValueError."""
    try:
        found = yaml.load(front_matter, yaml.BaseLoader) or {}  # Every value stays text, so "title: No" is not False.
    except (yaml.YAMLError, RecursionError):
        raise ValueError("its front matter is not YAML. Put quotes around a value with {{ or a colon") from None
    if not isinstance(found, dict):
        raise ValueError("its front matter must be lines of the form key: value")
    settings = {str(key).lower(): value for key, value in found.items()}
    for key in settings.keys() - _KEYS:  # Other tools keep keys of their own in such files.
        if meant := difflib.get_close_matches(key, _KEYS, cutoff=0.8):
            raise ValueError(f"its front matter has {key}; did you mean {meant[0]}")
    used = {key: settings[key] for key in _KEYS if key in settings}
    if wrong := [key for key, value in used.items() if not isinstance(value, str)]:
        raise ValueError(f"its {wrong[0]} must be text. Put quotes around it")
    return used


def read_template(path: str, content: bytes) -> Template:
    name = posixpath.splitext(posixpath.basename(path))[0]
    title = one_line(re.sub("[-_]", " ", name)).capitalize()
    try:
        decoded = decode_text(content)
        if decoded is None:
            raise ValueError("it is not text")
        text = editor_text(decoded)
        front = _FRONT_MATTER.match(text)
        if not front and re.match(r"\s*---[ \t]*\n", text):
            raise ValueError("its front matter has no closing ---")
        settings, text = (_settings_in(front[1]), text[front.end() :]) if front else ({}, text)
        destination = re.sub("[- ]", "_", settings.get("destination", "chat").strip().lower())
        if destination not in Destination.values:
            raise ValueError(f"its destination must be one of {', '.join(Destination.values)}")
        if destination == Destination.NEW_FILE and not settings.get("path"):
            raise ValueError("its front matter needs a path for the new file")
        if not text.strip():
            raise ValueError("it has no prompt")
    except ValueError as problem:
        return Template(name, title, path=path, problem=str(problem))
    return Template(
        name, one_line(settings.get("title", title))[:80], text, destination, settings.get("path", ""), path
    )


def _in_files(tree: Tree) -> list[Template]:
    paths = [path for path in tree if path.startswith(FOLDER) and path.lower().endswith(EXTENSIONS)]
    paths = [path for path in paths if not posixpath.basename(path).lower().startswith("readme.")][:MAX_FILES]
    small = dict(tree.read_many(path for path in paths if tree.entries[path].size <= MAX_BYTES)) if paths else {}
    too_large = f"it is over {MAX_BYTES:,} bytes"
    return [
        read_template(path, small[path]) if path in small else replace(read_template(path, b""), problem=too_large)
        for path in paths
    ]


def templates_of(repository: Repository, tree: Tree) -> list[Template]:
    """Of those with one name, a file's wins, and then the one that the admin has for this repository alone."""
    rows = repository.organization.custom_actions.filter(Q(repository=None) | Q(repository=repository))
    stored = [
        Template(row.name, row.title, row.template.replace("\r\n", "\n"), row.destination, row.new_path)
        for row in rows.order_by(F("repository").asc(nulls_first=True))
    ]
    by_name = {template.name: template for template in (*stored, *_in_files(tree))}
    return sorted(by_name.values(), key=lambda template: template.title.casefold())


def template_named(repository: Repository, tree: Tree, name: str) -> Template:
    found = next((template for template in templates_of(repository, tree) if template.name == name), None)
    if found is None:
        raise NotFound(f"{repository} has no custom action named {name}, in the admin or in {FOLDER}.")
    return found
