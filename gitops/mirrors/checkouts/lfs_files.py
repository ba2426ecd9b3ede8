"""Puts contents in the place of a checkout's LFS pointers."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from django.conf import settings
from pathspec import GitIgnoreSpec

from gitops.git.attributes import is_lfs
from gitops.git.lfs import MAX_POINTER_BYTES, Pointer, authored_folder, downloads_folder
from gitops.git.trees import Entry, Tree
from gitops.mirrors.lfs_transfer import CONFIG_FILE, download
from gitops.mirrors.mirror import Mirror


def _patterns(text: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(pattern.strip() for pattern in text.split(","))
    except ValueError:
        return GitIgnoreSpec.from_lines([])


def find_pointers(mirror: Mirror, tree: Tree, files: Mapping[str, Entry]) -> dict[str, Pointer]:
    """Those that a clone would replace."""
    small = [path for path, entry in files.items() if entry.is_file and 0 < entry.size < MAX_POINTER_BYTES]
    paths = [path for path, attributes in tree.attributes(small).items() if is_lfs(attributes)]
    if not paths:
        return {}
    config = tree.read_config(CONFIG_FILE)
    wanted, unwanted = _patterns(config.get("lfs.fetchinclude") or "*"), _patterns(config.get("lfs.fetchexclude", ""))
    paths = [path for path in paths if wanted.match_file(path) and not unwanted.match_file(path)]
    blobs = dict(mirror.read_blobs({files[path].sha for path in paths}))
    return {path: pointer for path in paths if (pointer := Pointer.parse(blobs[files[path].sha]))}


class LfsWriter:
    """Serves a checkout and its submodules, which share one limit."""

    def __init__(self) -> None:
        self._remaining = settings.MAX_LFS_BYTES

    def write(
        self, mirror: Mirror, tree: Tree, accepted: Callable[[], Tree], pointers: Mapping[str, Pointer], folder: Path
    ) -> dict[str, str]:
        """Gives a clause for each file that could not be had. Its pointer is still there."""
        downloads, omitted, sources = downloads_folder(mirror.folder), {}, {}
        for path, pointer in sorted(pointers.items(), key=lambda item: item[1].size):
            if pointer.size > self._remaining:
                omitted[path] = "the LFS files are larger than QUAD_MAX_LFS_BYTES allows"
                continue
            self._remaining -= pointer.size
            authored = authored_folder(mirror.folder) / tree.all_entries[path].sha
            sources[path] = authored if authored.exists() else downloads / pointer.oid
        missing = {pointers[path] for path, source in sources.items() if not source.exists()}
        failures = download(mirror.repository, accepted(), missing, downloads) if missing else {}
        for path, source in sources.items():
            if pointers[path] in failures:
                omitted[path] = failures[pointers[path]]
            elif source.stat().st_size != pointers[path].size:
                omitted[path] = "its pointer gives the wrong size"
            else:
                os.utime(source)  # Pruning goes by the last use.
                shutil.copyfile(source, folder / path)
        return omitted
