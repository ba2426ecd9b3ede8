"""One developer's own files: local.md in each repository, and the manifest in their hub."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from quality.ai_folder.findings import BrokenFile
from quality.ai_folder.layout import LOCAL, MANIFEST
from quality.ai_folder.markdown import text_of, without_comments
from quality.ai_folder.yaml_files import Value, as_yaml

# It is a Markdown file, so people also put the YAML in a fence or in front matter, with prose around it.
_FENCED = re.compile(r"(?ms)^```(?:ya?ml|md|markdown|text)?[ \t]*\n(.*?)^```|\A\s*---[ \t]*\n(.*?)^---")
_THE_FILE = "The file must be YAML with `developer`, `ide`, `hub_path` and `peers`."


@dataclass(frozen=True)
class Local:
    developer: str = ""
    ide: str = ""
    hub_path: str = ""
    peers: dict[str, str] = field(default_factory=dict)

    def as_file(self) -> bytes:
        return f"# Your own settings for this repository. git ignores this file.\n{as_yaml(asdict(self))}".encode()


def _paths(listed: Value, key: str) -> dict[str, str]:
    expected = f"Write `{key}` as one `NAME: PATH` to a line."
    paths: dict[str, str] = {}
    for item in listed.items(expected) if listed.is_list else [listed]:
        pairs = {name.text("A name"): path for name, path in item.pairs(expected)}
        if listed.is_list and {"name", "path"} <= pairs.keys():
            pairs = {pairs["name"].text("`name`", is_required=True): pairs["path"]}
        paths |= {name: path.text(f"The path of {name}", is_required=True) for name, path in pairs.items()}
    return paths


def read_local(files: Mapping[str, bytes]) -> Local:
    """Raises BrokenFile."""
    text = without_comments(text_of(files, LOCAL))
    if not text and b"\0" in files.get(LOCAL, b""):
        raise BrokenFile(LOCAL, 1, "This is not a text file. Save it as UTF-8.")
    if found := _FENCED.search(text):
        inside = 1 if found[1] is not None else 2
        text = "\n" * text.count("\n", 0, found.start(inside)) + found[inside]
    fields = Value.parse(LOCAL, text).fields("developer", "ide", "hub_path", "peers", expected=_THE_FILE)
    developer, ide, hub_path = (fields[name].text(f"`{name}`") for name in ("developer", "ide", "hub_path"))
    return Local(developer, ide, hub_path, _paths(fields["peers"], "peers"))


def read_manifest(hub: Path) -> dict[str, str]:
    """Each repository's path from the hub, by name. Raises BrokenFile."""
    file = hub / MANIFEST
    text = text_of({MANIFEST: file.read_bytes()}, MANIFEST) if file.is_file() else ""
    fields = Value.parse(str(file), text).fields("repositories", expected="The file must have `repositories`.")
    return _paths(fields["repositories"], "repositories")


def manifest_of(repositories: Mapping[str, str]) -> bytes:
    listed = as_yaml({"repositories": dict(sorted(repositories.items()))})
    return f"# The repositories that `quad workspace onboard` has set up, from this folder.\n{listed}".encode()


def path_from(start: Path, written: str) -> Path:
    """A path as a person wrote it: absolute, relative, from ~, or with Windows' separators."""
    path = written.replace("\\", "/")
    return start / (Path.home() / path[2:] if path == "~" or path.startswith("~/") else path)
