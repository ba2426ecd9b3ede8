"""A new file should follow the newest ones beside it: a migration needs the next number, and a test the same style."""

import re
from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename, commonpath, dirname

from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror

MAX_FOLDERS = 4
MAX_NAMES = 5

_PATH = re.compile(r"(?<![\w./-])[\w.-]+(?:/[\w.*<>{}-]*)+")
_NUMBERED = re.compile(r"[A-Za-z]?\d")
_MIGRATIONS = re.compile(r"(^|/)(migrations?|migrate|versions|changelog)(/|$)")


def _natural_order(path: str) -> list[tuple[int, str]]:
    return [(int(number or 0), text) for number, text in re.findall(r"(\d{0,18})(\D*)", basename(path))]


def _is_numbered(paths: list[str]) -> bool:
    return 2 * sum(bool(_NUMBERED.match(basename(path))) for path in paths) >= len(paths)


def _newest_first(base: Base, folder: str, paths: list[str]) -> list[str]:
    if _is_numbered(paths):
        numbered = [path for path in paths if _NUMBERED.match(basename(path))]
        return sorted(numbered, key=_natural_order, reverse=True)
    options = ["-z", "--max-count=20", "--diff-filter=A", "--no-renames", "--name-only", "--format="]
    added = Mirror(base.repository).git("log", *options, base.commit, "--", folder).stdout.decode(errors="replace")
    here = {path for path in paths if not basename(path).startswith((".", "_"))}
    return [path for path in dict.fromkeys([*added.split("\0"), *paths]) if path in here]


def newest_siblings(
    base: Base, tree: Tree, request: str, named: Sequence[str], shown: Sequence[str]
) -> dict[str, list[str]]:
    """For each folder in which this work is likely to create a file, its newest files."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path in tree:
        folders[dirname(path)].append(path)
    mentioned = (path.rstrip("./") for path in (*named, *_PATH.findall(request)))
    wanted = [path if path in folders else dirname(path) for path in mentioned if path not in tree]
    if shown and re.search(r"\bmigration", request, re.IGNORECASE) and not any(map(_MIGRATIONS.search, wanted)):
        candidates = [folder for folder in folders if _MIGRATIONS.search(folder) and _is_numbered(folders[folder])]
        # An app's migrations lie beside its code, and a project's near the top.
        near = [folder for folder in candidates if shown[0].startswith(dirname(folder)) or folder.count("/") < 2]
        wanted += sorted(
            candidates if len(candidates) == 1 else near, key=lambda folder: -len(commonpath([folder, shown[0]]))
        )[:1]
    chosen = [folder for folder in dict.fromkeys(wanted) if folder and folder in folders][:MAX_FOLDERS]
    return {folder: _newest_first(base, folder, folders[folder])[:MAX_NAMES] for folder in chosen}
