"""Writes one edit in each form of reply."""

import json

import pytest

from gitops.edits import EditRefused, apply_reply


def entries(*files):
    return json.dumps({"files": list(files)})


def hunk(old, new, line=None):
    return {"startLine": line, "oldContent": old, "newContent": new}


def modify(path, *hunks):
    return {"path": path, "action": "MODIFY", "hunks": list(hunks)}


def create(path, content="x\n"):
    return {"path": path, "action": "CREATE", "content": content}


def delete(path):
    return {"path": path, "action": "DELETE"}


def rename(path, new_path):
    return {"path": path, "action": "RENAME", "newPath": new_path}


def marked(mark, text):
    return "".join(f"{mark}{line}\n" for line in text.removesuffix("\n").split("\n")) if text else ""


def block(old, new):
    return f"<<<<<<< SEARCH\n{marked('', old)}=======\n{marked('', new)}>>>>>>> REPLACE\n"


def as_json(path, *hunks):
    return entries(modify(path, *(hunk(*parts) for parts in hunks)))


def as_blocks(path, *hunks):
    return f"```\n{path}\n" + "".join(block(old, new) for old, new, *_ in hunks) + "```\n"


def as_diff(path, *hunks):
    return f"```diff\n--- a/{path}\n+++ b/{path}\n" + "".join(_diff_hunk(*parts) for parts in hunks) + "```\n"


def _diff_hunk(old, new, line=None):
    removed, added = marked("-", old), marked("+", new)
    counts = removed.count("\n"), added.count("\n")
    header = "@@" if line is None else f"@@ -{line},{counts[0]} +{line},{counts[1]} @@"
    return f"{header}\n{removed}{added}"


FORMS = [as_json, as_blocks, as_diff]
in_every_form = pytest.mark.parametrize("form", FORMS)


def applied(files, reply):
    """The tree after a reply, with text in and text out."""
    tree = apply_reply({path: text.encode() for path, text in files.items()}, reply)
    return {path: data.decode() for path, data in tree.items()}


def refusal(files, reply):
    with pytest.raises(EditRefused) as caught:
        applied(files, reply)
    return caught.value
