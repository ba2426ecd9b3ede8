"""Reads if/else chains from source code, and rewrites those that can be shorter."""

from quality.logic.errors import Refused
from quality.logic.source.files import is_supported, simplify_source
from quality.logic.source.results import Finding, Rewrite, SimplifiedSource

__all__ = ["Finding", "Refused", "Rewrite", "SimplifiedSource", "is_supported", "simplify_source"]
