"""Turns a model's reply into exact file contents, or refuses it. Pure: no settings, disk or network."""

from gitops.edits.applying.tree import Applied, apply_diff, apply_reply
from gitops.edits.diff import Action, FileEdit, Hunk, StructuredDiff
from gitops.edits.errors import EditRefused, NoEditFound
from gitops.edits.parsing.reply import find_json_object, parse_reply
from gitops.edits.text import DecodedText, decode_text, indent_of, split_lines

__all__ = [
    "Action",
    "Applied",
    "DecodedText",
    "EditRefused",
    "FileEdit",
    "Hunk",
    "NoEditFound",
    "StructuredDiff",
    "apply_diff",
    "apply_reply",
    "decode_text",
    "find_json_object",
    "indent_of",
    "parse_reply",
    "split_lines",
]
