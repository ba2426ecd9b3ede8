"""Checks a change without running it."""

from gitops.git.trees import Tree
from quality.validation.changed_files import changed_texts
from quality.validation.cycles import find_new_cycles
from quality.validation.dangerous_code import find_dangers
from quality.validation.findings import Finding, Kind
from quality.validation.removals import find_removed_but_used
from quality.validation.secrets import find_added_secrets
from quality.validation.syntax import find_syntax_errors

__all__ = ["Finding", "Kind", "validate_change"]


def validate_change(base: Tree, tree: Tree) -> list[Finding]:
    """What `tree` gets wrong that `base` did not, in the order of the diff."""
    files = changed_texts(base, tree)
    findings = find_new_cycles(base, tree, files) + find_removed_but_used(base, tree, files)
    for file in files:
        findings += [*find_syntax_errors(file), *find_added_secrets(file), *find_dangers(file)]
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.kind))
