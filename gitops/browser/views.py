"""The code view: a repository's folders and files at one commit."""

import re
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.edits import decode_text, split_lines
from gitops.git.trees import SYMLINK, Tree
from gitops.mirrors.mirror import Mirror
from gitops.repositories.access import access_repository
from gitops.repositories.jobs import SYNC
from quad.core.errors import NotFound
from quad.core.highlighting import highlight_lines
from quad.jobs.services import jobs_about
from quad.models import Membership
from quad.web.pages import page


def _folder(tree: Tree, path: str) -> dict[str, Any]:
    prefix = f"{path}/" if path else ""
    children = {}
    for inside, entry in tree.entries.items():
        if inside.startswith(prefix):
            name, is_folder, _ = inside.removeprefix(prefix).partition("/")
            children[name] = {"name": name, "path": prefix + name, "is_folder": bool(is_folder), "size": entry.size}
    if path and not children:
        raise NotFound(f"There is no {path} on this branch.")
    shown: dict[str, Any] = {"children": sorted(children.values(), key=lambda c: (not c["is_folder"], c["name"]))}
    readme = f"{prefix}README.md"
    if readme in tree and tree.entries[readme].size < settings.MAX_TEXT_BYTES and (text := decode_text(tree[readme])):
        shown["readme"] = text.text
    return shown


def _file(tree: Tree, path: str) -> dict[str, Any]:
    entry = tree.entries[path]
    if entry.mode == SYMLINK:
        return {"not_shown": f"This is a symbolic link to {tree.read_blob(entry.sha).decode(errors='replace')}."}
    if not entry.is_file:
        return {"not_shown": f"This is a submodule, at commit {entry.sha[:10]}."}
    if entry.size > settings.MAX_INDEXED_FILE_BYTES:
        return {"not_shown": "This file is too large to show.", "size": entry.size}
    decoded = decode_text(tree[path])
    if decoded is None or not decoded.text:
        return {"not_shown": "This file is empty." if decoded else "This is a binary file.", "size": entry.size}
    return {"lines": highlight_lines(path, split_lines(decoded.text)), "size": entry.size}


@page
def browse(request: HttpRequest, member: Membership, repository: str, path: str = "") -> HttpResponse:
    found = access_repository(member, repository)
    fetching = jobs_about(member.organization, found.job_subject).filter(kind=SYNC).first()
    context: dict[str, Any] = {"repository": found, "path": path, "fetching": fetching}
    if found.head_commit:
        mirror, ref = Mirror(found), request.GET.get("ref") or found.branch
        branches = mirror.branches()
        tree = (
            mirror.find_tree(branches.get(ref, ref)) if ref in branches or re.fullmatch("[0-9a-f]{7,64}", ref) else None
        )
        if tree is None:
            raise NotFound(f"{found} has no branch or commit {ref}.")
        here = PurePosixPath(path)
        context |= _file(tree, path) if path in tree.entries else _folder(tree, path)
        context |= {"ref": ref, "branches": list(branches), "trail": [*reversed(here.parents), here][1:]}
    return render(request, "gitops/browse.html", context)
