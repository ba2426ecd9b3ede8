"""Reads what a project's manifests declare. Nothing in them is run."""

import configparser
import re
from collections.abc import Callable
from xml.etree import ElementTree

from indexing.manifests import jvm, others, python
from indexing.manifests.manifest import Declared, Manifest, dig

__all__ = ["Declared", "Manifest", "dig", "has_runner_settings", "reader_for", "settings_in"]

Reader = Callable[[str], Manifest]

_UNREADABLE = (ValueError, TypeError, AttributeError, RecursionError, configparser.Error, ElementTree.ParseError)
_WITH_RUNNER_SETTINGS: dict[str, Reader] = {
    r"pyproject\.toml": python.pyproject,
    r"setup\.cfg|tox\.ini": python.ini,
    r"package\.json": others.package_json,
    r"pom\.xml": jvm.pom,
    r"[^/]*\.gradle(?:\.kts)?": jvm.gradle,
    r"Cargo\.toml": others.cargo,
}
_READERS: dict[str, Reader] = _WITH_RUNNER_SETTINGS | {
    r"setup\.py": python.setup_py,
    r"requirements[\w.-]*\.(?:txt|in)|requirements/[\w.-]+\.(?:txt|in)": python.requirements_file,
    r"Pipfile": python.pipfile,
    r"composer\.json": lambda text: Manifest(others.package_json(text).declared, text),
    r"go\.mod": others.go_mod,
    r"Gemfile": others.gemfile,
    r"[^/]+\.csproj": others.csproj,
}
_MANIFEST = re.compile(r"(?:^|/)(?:{})$".format("|".join(f"({pattern})" for pattern in _READERS)))


def reader_for(path: str) -> Reader | None:
    found = _MANIFEST.search(path)
    return list(_READERS.values())[found.lastindex - 1] if found and found.lastindex else None


def has_runner_settings(path: str) -> bool:
    return reader_for(path) in _WITH_RUNNER_SETTINGS.values()


def settings_in(path: str, content: bytes | None) -> Manifest:
    """For comparing two versions of any file that an install reads. One that cannot be parsed counts in full."""
    if content is None:
        return Manifest()
    text = content.decode(errors="replace")
    reader = reader_for(path) or (python.requirements_file if path.endswith(".txt") else None)
    try:
        found = reader(text) if reader else Manifest([], text)
    except _UNREADABLE:
        return Manifest([], text, text)
    return Manifest([], found.install_settings or None, found.runner_settings or None, found.check_settings or None)
