"""Sets a developer up in the repositories that they have chosen."""

import getpass
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quality.ai_folder.bridges import USUAL_TOOL, Tool, tool_called, tool_in_use, tools_in
from quality.ai_folder.contract_sync import NamedRepository
from quality.ai_folder.layout import LOCAL, MANIFEST
from quality.ai_folder.local import Local, manifest_of, read_local, read_manifest
from quality.ai_folder.markdown import is_blank
from quality.ai_folder.neighbours import folders_in
from quality.ai_folder.scaffolding import ignoring
from quality.ai_folder.sources import Folder


def repositories_in(folder: Folder) -> list[Folder]:
    """The folder itself, unless it is only a place where git repositories are kept."""
    if folder.type_of(".git") or folder.type_of(".ai"):
        return [folder]
    return [inside for inside in folders_in(folder.path) if inside.type_of(".git") or inside.type_of(".ai")] or [folder]


def developer_in(folder: Folder) -> str:
    if name := folder.git_answer("config", "user.name"):
        return name
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


def developers_tool(folders: Sequence[Folder]) -> Tool:
    """What they have said before, the terminal that this runs in, or what their repositories use."""
    said = (tool_called(read_local(folder).ide) for folder in folders)
    used = (tool for folder in folders for tool in tools_in(folder) if tool is not USUAL_TOOL)
    return next(filter(None, (*said, tool_in_use(os.environ), *used)), USUAL_TOOL)


def _way(start: Path, end: Path) -> str:
    return Path(os.path.relpath(end, start)).as_posix()


def _by_name(folders: Sequence[Folder]) -> dict[str, Folder]:
    return {NamedRepository(folder.name, folder).name: folder for folder in folders}


def local_file(
    folder: Folder, chosen: Sequence[Folder], *, hub: Folder, developer: str, tool: Tool
) -> dict[str, bytes]:
    """One that exists is the developer's own, and stays as it is."""
    if not is_blank(folder, LOCAL):
        return {}
    peers = {name: _way(folder.path, other.path) for name, other in _by_name(chosen).items() if other is not folder}
    return {LOCAL: Local(developer, tool.name, _way(folder.path, hub.path), peers).as_file()}


def hub_files(hub: Folder, chosen: Sequence[Folder]) -> dict[str, bytes]:
    """The manifest keeps the repositories that it had."""
    before = read_manifest(hub.path)
    listed = before | {name: _way(hub.path, folder.path) for name, folder in _by_name(chosen).items()}
    files = {MANIFEST: manifest_of(listed)} if listed != before else {}
    return files | (ignoring(hub, MANIFEST) if hub.type_of(".ai") else {})
