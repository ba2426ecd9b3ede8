"""Reads one file's part of a unified diff: its headers here, its hunks in `unified_hunks`."""

import codecs
import re

from gitops.edits.diff import Action, FileEdit, Hunk
from gitops.edits.errors import EditRefused, cut_off, excerpt
from gitops.edits.parsing.cursor import Cursor
from gitops.edits.parsing.unified_hunks import at_file_names, read_hunks
from gitops.edits.paths import clean_path

_NO_FILE = "/dev/null"
_GIT_HEADER = re.compile(
    r"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index|(?:rename|copy) (?:from|to)"
    r"|Binary files|GIT binary) (.*)"
)
_TIMESTAMP = re.compile(r" \d{4}-\d\d-\d\d[ T]\d\d:\d\d")
_QUOTED = re.compile(r'"((?>[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*+)"')
_OTHER_PREFIXES = {("c", "i"), ("c", "w"), ("i", "w"), ("old", "new"), ("original", "modified")}
_LINK_MODES = ("120000", "160000")


def starts_diff(cursor: Cursor) -> bool:
    return cursor.peek().startswith("diff --git ") or at_file_names(cursor)


def read_diff(cursor: Cursor, *, fenced: bool) -> FileEdit:
    git_line = cursor.take() if cursor.peek().startswith("diff --git ") else ""
    headers = {}
    while git_line and (header := _GIT_HEADER.fullmatch(cursor.peek().rstrip())):
        headers[header[1]] = header[2]
        cursor.take()
    _refuse_unsupported(headers, git_line)

    has_names = at_file_names(cursor)
    if not has_names and not fenced and cursor.position > len(cursor.text):
        raise cut_off("in a diff's header")
    names = (_name(cursor.take()[4:]), _name(cursor.take()[4:])) if has_names else _git_names(git_line)
    old, new = _without_prefixes(*names)
    if "rename from" in headers and "rename to" in headers:
        old, new = _name(headers["rename from"]), _name(headers["rename to"])
    created = old == _NO_FILE or "new file mode" in headers
    deleted = new == _NO_FILE or "deleted file mode" in headers
    path = clean_path(new if created else old)
    hunks = read_hunks(cursor, path, fenced=fenced)

    if not hunks and not deleted and _promises_hunks(headers, has_names=has_names):
        raise EditRefused(f"{path}: the diff has no hunk. Follow its header with @@ and the changed lines.")
    if created:
        return FileEdit(path, Action.CREATE, content=_new_content(hunks, path))
    if deleted:
        return FileEdit(path, Action.DELETE, hunks)
    if clean_path(new) == path:
        return FileEdit(path, Action.MODIFY, hunks)
    return FileEdit(path, Action.RENAME, hunks, new_path=clean_path(new))


def _refuse_unsupported(headers: dict[str, str], git_line: str) -> None:
    if "GIT binary" in headers or ("Binary files" in headers and "deleted file mode" not in headers):
        fault = "binary files cannot be edited"
    elif "copy from" in headers:
        fault = "a file cannot be copied; create the new one with its whole content"
    elif any(value.endswith(_LINK_MODES) for key, value in headers.items() if key.endswith("mode")):
        fault = "symbolic links and submodules cannot be edited"
    elif "new mode" in headers:
        fault = "a file's mode cannot be changed; leave out the mode lines"
    else:
        return
    raise EditRefused(f"{excerpt(git_line)}: {fault}.")


def _promises_hunks(headers: dict[str, str], *, has_names: bool) -> bool:
    """Only a pure rename and a new empty file come without hunks."""
    if "rename to" in headers:
        return headers.get("similarity index", "100%") != "100%"
    if "new file mode" in headers:
        return has_names or "..e69de29" not in headers.get("index", "..e69de29")  # git's name for an empty file
    return True


def _git_names(git_line: str) -> tuple[str, str]:
    names = git_line.removeprefix("diff --git ").rstrip()
    middle = len(names) // 2  # Names may hold spaces, but are of one length unless other headers repeat them.
    if names[middle : middle + 1] != " ":
        middle = names.rfind(" ")
    return _name(names[:middle]), _name(names[middle + 1 :])


def _name(written: str) -> str:
    written = written.strip()
    if quoted := _QUOTED.match(written):
        escaped = codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1")
        try:
            return escaped.decode()
        except UnicodeDecodeError:
            raise EditRefused(f"The path {excerpt(written)} is not UTF-8.") from None
    name = _TIMESTAMP.split(written.partition("\t")[0])[0].strip().replace("\\", "/").removeprefix("./")
    return _NO_FILE if name in ("a/dev/null", "b/dev/null", "dev/null") else name


def _without_prefixes(old: str, new: str) -> tuple[str, str]:
    """Drops git's a/ and b/, but not a real folder of that name, which would stand on both sides."""
    if old in (f"{new}.orig", f"{new}.old", f"{new}.bak", f"{new}~", f"a/{new}") and not new.startswith("b/"):
        return new, new
    if new in (f"b/{old}", f"{old}.new") and not old.startswith("a/"):
        return old, old
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    if (old_top, new_top) in _OTHER_PREFIXES and old_rest == new_rest:
        return old_rest, new_rest
    if old.startswith(("a/", _NO_FILE)) and new.startswith(("b/", _NO_FILE)):
        return old.removeprefix("a/"), new.removeprefix("b/")
    return old, new


def _new_content(hunks: tuple[Hunk, ...], path: str) -> str:
    if len(hunks) > 1 or any(hunk.old.strip("\r\n") for hunk in hunks):
        raise EditRefused(f"{path}: a new file is one hunk in which every line starts with +.")
    if not hunks:
        return ""
    return hunks[0].new.removesuffix("\n") if hunks[0].final_newline is False else hunks[0].new
