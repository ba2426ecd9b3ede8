"""Reads source code with tree-sitter. Nothing here needs Django or a database."""

from indexing.languages.grammars import LANGUAGES, Language, language_for, parse
from indexing.languages.imports import PathIndex, resolve_import
from indexing.languages.outlines import Import, Outline, Symbol, outline

__all__ = [
    "LANGUAGES",
    "Import",
    "Language",
    "Outline",
    "PathIndex",
    "Symbol",
    "language_for",
    "outline",
    "parse",
    "resolve_import",
]
