"""Reads if/else chains from source code, and rewrites those that can be shorter."""

from quality.simplifier.errors import Refused
from quality.simplifier.source.files import is_supported, simplify_source
from quality.simplifier.source.results import Finding, Rewrite, SimplifiedSource

__all__ = ["Finding", "Refused", "Rewrite", "SimplifiedSource", "is_supported", "simplify_source"]
