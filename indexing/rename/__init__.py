"""Renames a class, function, method or constant by syntax tree. Pure: no settings, disk, network or model."""

from indexing.rename.definitions import Candidate
from indexing.rename.matches import Match, Place
from indexing.rename.plans import Rename, RenamePlan, apply_rename, plan_rename
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.usage import Usage, find_usage

__all__ = [
    "Candidate",
    "Codebase",
    "Match",
    "Place",
    "Rename",
    "RenamePlan",
    "Usage",
    "apply_rename",
    "find_usage",
    "plan_rename",
]
