"""The map of a connected repository. It is derived data, so it is kept as a file in the cache."""

import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from pydantic import TypeAdapter

from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.codemap.build import VERSION, build_map
from indexing.codemap.maps import CodeMap

_STORED = TypeAdapter(CodeMap)


def map_for(repository: Repository) -> CodeMap:
    """For the head commit; empty until the repository has been fetched."""
    if not repository.head_commit:
        return CodeMap()
    tree = Mirror(repository).tree(repository.head_commit)
    file = settings.CACHE_FOLDER / "codemaps" / str(repository.cache_key) / f"{tree.sha}-{VERSION}.json"
    with suppress(OSError, ValueError):
        return _STORED.validate_json(file.read_bytes())
    codemap = build_map(tree)
    with suppress(OSError):  # A full disk costs only the next caller's time.
        _store(codemap, file)
    return codemap


def _store(codemap: CodeMap, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    for older in file.parent.glob("*.json"):
        older.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        draft = Path(scratch) / file.name
        draft.write_bytes(_STORED.dump_json(codemap, exclude_defaults=True))
        draft.replace(file)
