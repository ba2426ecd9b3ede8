"""Decides what a whole reply says: one answer, or a refusal."""

import re
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

from gitops.edits.diff import FileEdit, StructuredDiff
from gitops.edits.errors import EditRefused, NoEditFound, cut_off, excerpt
from gitops.edits.parsing.file_names import bare_name, is_plainly_a_file
from gitops.edits.parsing.scanner import Findings, scan
from gitops.edits.parsing.structured import read_structured

_STRAY_MARKER = re.compile(
    r"\s*+(?:<{3,9} ?SEARCH|>{3,9} ?REPLACE|@@ -\d|@@(?: \.\.\. @@| @@)?\s*$|\+\+\+ \S|\*\*\* Begin Patch)"
)
_STRAY_CHANGE = re.compile(r"\+|-(?![- >])|-  |-- \S|--- \S|Binary files |rename (?:from|to) ")
_STRAY_JSON = re.compile(
    r"""["'](?:files["']\s*+:\s*+\[\s*+\{|oldContent["']\s*+:|action["']\s*+:\s*+["'](?:CREATE|DELETE|RENAME))"""
)
_CUT_MARKER = re.compile(r"<{2,}[ A-Z]*|@|`{1,2}|diff(?: -[-a-z]*)?")
_ALTERNATIVE = re.compile(
    r"[\W_]*+(?:(?:option|approach|variant) (?:b|2|two)\b|alternative|or\W*$|or,? (?:if|instead))", re.I
)
_SEVERAL_ANSWERS = "The reply offers several different answers. Choose one, and send only that."


def parse_reply(reply: str) -> StructuredDiff:
    """The structured diff that a reply holds, in any of the three forms."""
    found = scan(reply, ["files"], edits=True)
    # A quoted package.json or tsconfig.json has "files" too, but lists names there.
    answers = [answer for answer in found.objects if not _lists_names(answer["files"])]
    _refuse_strays(found, beside_json=bool(answers) and not (found.blocks or found.diffs))
    if found.blocks or found.diffs:
        if any(answer["files"] for answer in answers):
            raise EditRefused("The reply mixes JSON with another form of edit. Send every change in the JSON.")
        return _from_plain_forms(found)
    if not found.objects:
        raise NoEditFound('The reply holds no edit. Answer with one JSON object that has a "files" list.')
    first, *others = map(read_structured, answers or found.objects)
    if any(other.files != first.files for other in others):
        raise EditRefused(_SEVERAL_ANSWERS)
    return first


def find_json_object(reply: str, *keys: str) -> dict[str, Any]:
    """The one JSON object in a reply that has any of these top-level keys."""
    found = scan(reply, keys, edits=False)
    wanted = " or ".join(f'"{key}"' for key in keys)
    if not found.objects:
        if found.has_broken_object:
            raise EditRefused(f"The JSON is malformed or cut off. Send one complete object with {wanted} at its top.")
        raise NoEditFound(f"The reply holds no JSON object with {wanted}. Answer with one.")
    first, *others = found.objects
    if any(other != first for other in others):
        raise EditRefused(_SEVERAL_ANSWERS)
    return first


def _lists_names(files: object) -> bool:
    return isinstance(files, list) and bool(files) and all(isinstance(item, str) for item in files)


def _refuse_strays(found: Findings, *, beside_json: bool) -> None:
    """A piece of an edit among the prose means that applying the rest would apply half."""
    for index, gap in enumerate(found.gaps):
        if _STRAY_JSON.search("\n".join(gap)):
            raise EditRefused(
                'Some edits are not in a well-formed JSON object with "files" at its top. '
                "Send one such object, with quotes inside strings escaped."
            )
        after_diff = bool(found.diffs) and index > 0
        for line in gap:
            if (_STRAY_MARKER.match(line) and not beside_json) or (after_diff and _STRAY_CHANGE.match(line)):
                raise EditRefused(
                    f"The line {excerpt(line)!r} belongs to no complete edit. A block needs a path and all three "
                    "markers; a diff needs ---, +++ and @@ lines, and then a space, + or - at the start of every line."
                )


def _from_plain_forms(found: Findings) -> StructuredDiff:
    last_line = next((line.strip() for line in reversed(found.gaps[-1]) if line.strip()), "")
    if found.open_fence:
        raise cut_off("before its closing fence")
    if _CUT_MARKER.fullmatch(last_line) or (found.blocks and is_plainly_a_file(bare_name(last_line) or "")):
        raise cut_off("at the start of another edit")
    if any(_ALTERNATIVE.match(line) for gap in found.gaps[1:-1] for line in gap):
        raise EditRefused(_SEVERAL_ANSWERS)
    if both := {edit.path for edit in found.blocks} & {edit.path for edit in found.diffs}:
        raise EditRefused(f"{min(both)} is edited by both a block and a diff. Use one form.")
    files = (*_joined(found.blocks), *found.diffs)
    return StructuredDiff(files, _explanation(found.gaps, {edit.path for edit in files}))


def _joined(blocks: list[FileEdit]) -> list[FileEdit]:
    runs = (list(run) for _, run in groupby(blocks, key=lambda block: block.path))
    return [replace(run[0], hunks=tuple(block.hunks[0] for block in run)) for run in runs]


def _explanation(gaps: list[list[str]], paths: set[str]) -> str:
    lines = (line.rstrip() for line in chain.from_iterable([*gap, ""] for gap in gaps))
    prose = (line for line in lines if not line.lstrip().startswith(("```", "~~~")) and bare_name(line) not in paths)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(prose)).strip()
