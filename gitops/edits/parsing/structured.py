"""Reads the structured diff out of its JSON object."""

import re
from typing import Any

from gitops.edits.diff import Action, FileEdit, Hunk, StructuredDiff
from gitops.edits.errors import EditRefused
from gitops.edits.paths import clean_path

_OWN_KEYS = ("files", "explanation", "validation_steps")
_SYNONYMS = {"ADD": "CREATE", "EDIT": "MODIFY", "UPDATE": "MODIFY", "REMOVE": "DELETE", "MOVE": "RENAME"}


def read_structured(answer: dict[str, Any]) -> StructuredDiff:
    explanation, steps = answer.get("explanation"), answer.get("validation_steps")
    entries = _objects(answer["files"], '"files"')
    return StructuredDiff(
        files=tuple(_file_edit(entry, number) for number, entry in enumerate(entries, 1)),
        explanation=explanation if isinstance(explanation, str) else "",
        validation_steps=tuple(
            step for step in (steps if isinstance(steps, list) else [steps]) if isinstance(step, str)
        ),
        extras={key: value for key, value in answer.items() if key not in _OWN_KEYS},
    )


def _file_edit(entry: dict[str, Any], number: int) -> FileEdit:
    path = clean_path(_text(entry, "path", f'Entry {number} of "files"'))
    listed = _objects(_get(entry, "hunks") or [], f'{path}: "hunks"')
    hunks = tuple(_hunk(hunk, f"{path}, hunk {number}") for number, hunk in enumerate(listed, 1))
    action = _action(_get(entry, "action") or (Action.MODIFY if hunks else ""), path)
    content = None if _get(entry, "content") is None else _text(entry, "content", path)
    new_path = clean_path(_text(entry, "newPath", path)) if action is Action.RENAME or _get(entry, "newPath") else None

    if action is Action.CREATE and not content and len(hunks) == 1 and not hunks[0].old:
        content, hunks = hunks[0].new, ()
    if action is not Action.CREATE:
        content = content or None  # Models fill an unused field with "", which must not empty the file.
    if action is not Action.RENAME and new_path not in (None, path):
        raise EditRefused(f'{path}: "newPath" goes only with the action RENAME.')
    language = entry.get("language")
    return FileEdit(
        path=path,
        action=action,
        hunks=hunks,
        content=content,
        new_path=new_path if action is Action.RENAME else None,
        language=language if isinstance(language, str) else None,
    )


def _action(written: object, path: str) -> Action:
    name = str(written).strip().upper()
    try:
        return Action(_SYNONYMS.get(name, name))
    except ValueError:
        raise EditRefused(f'{path}: "action" must be CREATE, MODIFY, DELETE or RENAME.') from None


def _hunk(entry: dict[str, Any], where: str) -> Hunk:
    final_newline = entry.get("finalNewline")
    return Hunk(
        old=_text(entry, "oldContent", where),
        new=_text(entry, "newContent", where),
        start_line=_line_number(entry, "startLine"),
        end_line=_line_number(entry, "endLine"),
        insert_after=_line_number(entry, "insertAfterLine"),
        final_newline=final_newline if isinstance(final_newline, bool) else None,
        divider_in_doubt=entry.get("dividerInDoubt") is True,
    )


def _objects(value: object, what: str) -> list[dict[str, Any]]:
    if isinstance(value, dict) and value:
        return [value]
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise EditRefused(f"{what} must be a list of objects.")


def _text(entry: dict[str, Any], key: str, where: str) -> str:
    value = _get(entry, key)
    if not isinstance(value, str):
        raise EditRefused(f'{where} needs "{key}", as a string.')
    return value


def _line_number(entry: dict[str, Any], key: str) -> int | None:
    written = str(_get(entry, key))
    return int(written) if re.fullmatch(r"[0-9]{1,12}", written) else None


def _get(entry: dict[str, Any], key: str) -> Any:
    """The value under a camelCase key or under its snake_case spelling."""
    return entry[key] if key in entry else entry.get(re.sub("[A-Z]", r"_\g<0>", key).lower())
