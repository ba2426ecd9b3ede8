"""The git objects that a checkout may read: the mirror's, less every blob that was ever at a withheld path.

Most are in a store that checkouts share. A store never changes once it is written, so a run cannot be shown more than
it was given. Whatever is newer than the store is packed into the checkout itself.
"""

import hashlib
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from gitops.git.commands import GitError
from gitops.git.trees import Entry
from gitops.mirrors.mirror import Mirror

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
# A snapshot is taken again once this many file versions are newer, or a fiftieth of a longer history.
MAX_NEWER_VERSIONS = 300

Versions = dict[str, list[str]]  # The blobs that each path has held.


@dataclass(frozen=True)
class Snapshot:
    tips: list[str]
    shallow: str
    versions: Versions


@dataclass(frozen=True)
class History:
    store: Path
    absent: set[str]  # Blobs that trees name, and that neither the store nor the checkout has.


def histories_folder() -> Path:
    return settings.CACHE_FOLDER / "histories"


def _span(tips: Iterable[str], since: Iterable[str]) -> bytes:
    return "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in since)]).encode()


def _versions(mirror: Mirror, tips: Iterable[str], since: Iterable[str] = ()) -> Versions:
    # rev-list would name only one of a blob's paths. With -c, a merge lists what none of its parents has.
    options = ["--format=", "--raw", "-z", "-c", "--root", "--no-abbrev", "--no-renames", "--stdin"]
    fields = iter(mirror.git("log", *options, stdin=_span(tips, since)).stdout.split(b"\0"))
    versions = defaultdict(set)
    for details in fields:
        if details.strip():
            versions[os.fsdecode(next(fields))].add(details.split()[-2].decode())
    return {path: [blob for blob in blobs if blob.strip("0")] for path, blobs in versions.items()}


def _count(versions: Versions) -> int:
    return sum(map(len, versions.values()))


def _objects(mirror: Mirror, tips: Iterable[str], since: Iterable[str], without: Collection[str]) -> list[bytes]:
    rows = mirror.git("rev-list", "--objects", "--stdin", stdin=_span(tips, since)).stdout.split(b"\n")[:-1]
    return [row for row in rows if row.partition(b" ")[0].decode() not in without]


def _pack(mirror: Mirror, rows: list[bytes], objects: Path) -> None:
    (objects / "pack").mkdir(parents=True)
    if rows:
        # git writes a pack in its own object folder first, and the mirror's may be on another file system.
        source = json.dumps(str(mirror.folder / "objects"), ensure_ascii=False)
        env = {"GIT_OBJECT_DIRECTORY": str(objects), "GIT_ALTERNATE_OBJECT_DIRECTORIES": source}
        options = ["--quiet", "--delta-base-offset", "--window=0"]
        mirror.git("pack-objects", *options, f"{objects}/pack/pack", stdin=b"\n".join(rows) + b"\n", env=env)


def _snapshot(mirror: Mirror, folder: Path, tips: list[str], head: str, *, is_past: bool) -> tuple[Snapshot, Versions]:
    """Also gives the versions that are newer than the snapshot."""
    shallow, file = mirror.shallow_commits(), folder / ("past.json" if is_past else "snapshot.json")
    try:
        kept = Snapshot(**json.loads(file.read_bytes()))
        newer = _versions(mirror, [*tips, head], kept.tips)
        is_recent = kept.tips == tips or _count(newer) <= max(MAX_NEWER_VERSIONS, _count(kept.versions) // 50)
        has_more = is_past and mirror.git("rev-list", "-1", "--stdin", stdin=_span(kept.tips, tips)).stdout
        if is_recent and kept.shallow == shallow and not has_more:
            return kept, newer
    except (FileNotFoundError, ValueError, GitError):
        pass  # There is none, its writer was killed, or the mirror has dropped its commits.
    taken = Snapshot(tips, shallow, _versions(mirror, tips))
    file.write_text(json.dumps(asdict(taken)))
    return taken, _versions(mirror, [head], tips)


def _store(mirror: Mirror, folder: Path, snapshot: Snapshot, hidden: set[str]) -> Path:
    left_out = {blob for blobs in snapshot.versions.values() for blob in blobs if blob in hidden}
    store = folder / hashlib.sha256(repr((snapshot.tips, snapshot.shallow, sorted(left_out))).encode()).hexdigest()
    if not store.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _pack(mirror, _objects(mirror, snapshot.tips, (), left_out), Path(scratch, "objects"))
            Path(scratch, "objects").rename(store)
    os.utime(store)  # Pruning goes by the last use.
    return store


def write_history(
    mirror: Mirror,
    objects: Path,
    *,
    tips: Iterable[str],
    head: str,
    files: Mapping[str, Entry],
    withheld: Callable[[str], bool],
    is_past: bool,
) -> History:
    """Make the object folder `objects`. `files` are those that the checkout shows.

    With `is_past`, it has no object but those that `tips` and `head` reach.
    """
    folder, tips = histories_folder() / str(mirror.repository.cache_key), sorted(set(tips))
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    with FileLock(folder / "lock"):
        snapshot, newer = _snapshot(mirror, folder, tips, head, is_past=is_past)
        versions = [*snapshot.versions.items(), *newer.items()]
        hidden = {blob for path, blobs in versions if withheld(path) for blob in blobs} - {EMPTY_BLOB}
        store = _store(mirror, folder, snapshot, hidden)
    # A file that is shown, such as .env.example, may have the very content of a withheld one.
    shown = hidden & {entry.sha for entry in files.values()}
    rows = _objects(mirror, [*tips, head], snapshot.tips, hidden)
    _pack(mirror, [*rows, *(blob.encode() for blob in shown)], objects)
    (objects / "info").mkdir()
    (objects / "info/alternates").write_text(f"{store}\n")
    return History(store, hidden - shown)
