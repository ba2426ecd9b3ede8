"""Finds the other repositories on a developer's machine."""

import os
from contextlib import suppress
from pathlib import Path

from quad.core.errors import NotFound
from quality.ai_folder.contract_sync import NamedRepository
from quality.ai_folder.layout import LOCAL
from quality.ai_folder.local import path_from, read_local, read_manifest
from quality.ai_folder.sources import Folder


def folders_in(parent: Path) -> list[Folder]:
    """Those that can be read."""
    with suppress(OSError):
        paths = sorted(path for path in parent.iterdir() if not path.name.startswith("."))
        return [Folder(path) for path in paths if os.access(path, os.R_OK | os.X_OK) and path.is_dir()]
    return []


def neighbours_of(folder: Folder) -> list[NamedRepository]:
    """First those that local.md names, then those in the hub's manifest, then the sibling folders."""
    local, found = read_local(folder), []
    for name, path in local.peers.items():
        try:
            found.append(NamedRepository(name, Folder(path_from(folder.path, path))))
        except (NotFound, OSError):
            raise NotFound(f"{LOCAL} puts the peer {name} at {path}, which is not a folder. Correct it.") from None
    if local.hub_path:
        hub = path_from(folder.path, local.hub_path)
        places = {name: path_from(hub, path) for name, path in read_manifest(hub).items()}
        found += [NamedRepository(name, Folder(place)) for name, place in places.items() if place.is_dir()]
    return found + [
        NamedRepository(other.name, other) for other in folders_in(folder.path.parent) if other.path != folder.path
    ]
