"""Reads source code with tree-sitter. Nothing here needs Django or a database."""

from indexing.languages.grammars import LANGUAGES, SCRIPTS, Language, language_for, language_title, parse
from indexing.languages.imports import PathIndex, resolve_import
from indexing.languages.outlines import Import, Outline, Symbol, outline

__all__ = [
    "LANGUAGES",
    "SCRIPTS",
    "Import",
    "Language",
    "Outline",
    "PathIndex",
    "Symbol",
    "language_for",
    "language_title",
    "outline",
    "parse",
    "resolve_import",
]
